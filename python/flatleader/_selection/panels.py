"""The three pictures of numbers and their fits."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flatleader._selection.distribution import Distribution, Tally
from flatleader._selection.empirical import Empirical

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Floats = NDArray[np.float64]
_MOST_BARS, _CURVE_POINTS = 80, 400
BAR: dict[str, Any] = {"color": "0.82", "label": "data", "zorder": 1}


class Curve(NamedTuple):
    """A fit, and the style of its line."""

    fit: Distribution
    style: dict[str, Any]

    @property
    def unit(self) -> float | None:
        """What one count is worth, if the fit is of counts."""
        return getattr(self.fit._native, "unit", None)

    @property
    def atoms(self) -> dict[float, float]:
        """The values that a density gives a probability of their own."""
        return {} if self.unit else dict(getattr(self.fit._native, "atoms", ()))


def density(ax: "Axes", data: Empirical, curves: list[Curve]) -> None:
    """A histogram under the densities. A spike at an end is a bar of its own, with its share."""
    is_log = data.is_long_tailed
    spikes = set(curves[0].atoms) | ({0.0} if is_log else set())
    is_spike = np.isin(data.values, list(spikes))
    is_spike &= not is_spike.all()
    low, high = data.quantiles([0.01, 0.99])
    is_wild = (abs(data.values - (low + high) / 2) > 5 * (high - low)) & (low < high and not is_log)
    # A thin tail must not squeeze the bulk into a few bars.
    first, third = data.quantiles([0.25, 0.75])
    if 0 < 40 * (third - first) < np.ptp(data.values[~is_wild]) and not is_log:
        margin = (high - low) / 10
        is_wild |= (data.values < low - margin) | (data.values > high + margin)
    values, shares = data.values[~(is_spike | is_wild)], data.shares[~(is_spike | is_wild)]
    if wild := round(data.n * data.shares[is_wild].sum()):
        ax.set_xlabel(f"{wild:,} far-out value{'s' * (wild > 1)} not shown")
    edges = _edges(values, data, is_log)
    heights = np.histogram(values, edges, weights=shares)[0] / np.diff(edges)
    # Where each bar is one recorded value, its height is a probability.
    per = data.step if data.step and np.allclose(np.diff(edges), data.step) else 1.0
    ax.bar(edges[:-1], heights * per, np.diff(edges), align="edge", edgecolor="white", **BAR)

    grid = (np.geomspace if is_log else np.linspace)(edges[0], edges[-1], _CURVE_POINTS)
    for curve in curves:
        if isinstance(tally := curve.fit._native, Tally):
            height = tally.shares * per / (data.step or 1.0)
            ax.plot(tally.values, height, marker="o", **curve.style)[0].set_linestyle("")
        elif unit := curve.unit:
            x = np.unique(np.round(grid[1:-1] / unit)) * unit
            marker = "o" if len(x) <= _MOST_BARS // 2 else None
            ax.plot(x, curve.fit.pmf(x) * per / unit, marker=marker, markersize=4, **curve.style)
        else:
            x = grid[(grid > min(curve.atoms, default=-np.inf)) | (values[0] < 0)]
            ax.plot(x, curve.fit.pdf(x) * per, **curve.style)
    tallest = heights.max() * per
    if is_log:
        ax.set(xscale="log", yscale="log", ylim=(heights[heights > 0].min() / 5, tallest * 20))
    else:
        # A density can be infinite at the edge of its support.
        ax.set_ylim(0, 1.4 * min(ax.get_ylim()[1], 1.3 * tallest))  # With room for the legend.
    for x, share in zip(data.values[is_spike], data.shares[is_spike], strict=True):
        label = f"exactly {x:g}: {100 * share:.3g}% of values"
        # A logarithmic axis has no zero, so that spike stands at its left end.
        at = edges[0] / 1.3 if is_log and x == 0 else x
        # It is as tall as a bar with its share would be, or else reaches the top.
        top = 1.0 if is_log else min(share * per / np.diff(edges)[0] / ax.get_ylim()[1], 1.0)
        ax.axvline(at, ymax=top, color="0.35", linewidth=5, solid_capstyle="butt", label=label)
    is_probability = data.step == per and np.allclose(np.diff(edges), per)
    ax.set_ylabel("probability" if is_probability else "density")
    if not is_log:
        ax.locator_params("x", integer=data.step == 1)


def _edges(values: _Floats, data: Empirical, is_log: bool) -> _Floats:
    """Bins that cover every value. On a grid, each holds a whole number of its cells."""
    low, high = values[0], values[-1]
    first, third = data.quantiles([0.25, 0.75])
    bars = 2.5 * data.n ** (1 / 3)
    if third > first and not is_log:  # Long tails must not leave the bulk in a few bars.
        bars = max(bars, (high - low) / (third - first) * data.n ** (1 / 3) / 2)
    bars = int(np.clip(bars, 5, _MOST_BARS))
    if is_log:
        edges = np.geomspace(low, high * 1.001, bars + 1)
        if step := data.step:
            edges = low + step * (np.unique(np.ceil((edges - low) / step)) - 0.5)
            edges[-1] = max(edges[-1], high + step / 2)
        return edges
    unit = data.step or (high - low) * 1e-6 or 1.0
    cells = round((high - low) / unit) + 1
    width = unit if data.step and cells <= _MOST_BARS / 2 else unit * np.ceil(cells / bars)
    return np.asarray(low - unit / 2 + width * np.arange(np.ceil(cells * unit / width - 1e-9) + 1))


def qq(ax: "Axes", data: Empirical, curves: list[Curve]) -> None:
    """Each value against the winner's quantile at its middle rank."""
    fit, style = curves[0]
    x = fit.ppf((np.cumsum(data.shares) - data.shares / 2).clip(0, 1))
    shown = (x > 0) & (data.values > 0) if data.is_long_tailed else np.isfinite(x)
    x, y = x[shown], data.values[shown]
    ends = [min(x[0], y[0]), max(x[-1], y[-1])]
    ax.plot(ends, ends, **style)[0].set_linewidth(1.2)
    ax.plot(x, y, "o", color="0.3", markersize=3, alpha=0.7, label="data")
    if data.is_long_tailed:
        ax.set(xscale="log", yscale="log")
    ax.set(xlabel="fitted quantile", ylabel="observed value")


def survival(ax: "Axes", data: Empirical, curves: list[Curve]) -> None:
    """The share of values above x, on a logarithmic axis."""
    shown = data.values > 0 if data.is_long_tailed else np.isfinite(data.values)
    from_here = 1 - np.cumsum(data.shares) + data.shares
    values, from_here = data.values[shown], from_here[shown]
    ax.step(values, from_here, where="pre", color="0.3", linewidth=1.2, label="data", zorder=3)
    if values[0] == 0 and data.shares[0] > 0.02:
        ax.plot([0, 0], from_here[:2], color="0.3", linewidth=4, zorder=3)
    space = np.geomspace if data.is_long_tailed else np.linspace
    x = space(values[0], values[-1], _CURVE_POINTS)
    for fit, style in curves:
        ax.plot(x, fit.sf(x), **style)
    ax.set(xscale="log" if data.is_long_tailed else "linear", yscale="log")
    ax.set(ylim=(from_here[-1] / 3, 1.2), xlabel="x", ylabel="P(X > x)")

"""The data with the leading fits."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flatleader._errors import require
from flatleader._input import column, survey
from flatleader._model import model
from flatleader._selection.display import Shown
from flatleader._selection.fits import Fits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FITS, _MOST_BARS, _CURVE_POINTS = 3, 80, 400
_BAR: dict[str, Any] = {"color": "0.82", "label": "data", "zorder": 1}


def plot(selection: Shown, fits: Fits, data: Any, ax: "Axes | None") -> "Axes":
    """See `Selection.plot`."""
    if selection.best is None:
        raise ValueError(f"there is no fit to draw: {selection.reason}")
    if fits.native.width > 1:
        raise ValueError("only outcomes that are single numbers or labels can be drawn")
    pyplot = require("matplotlib.pyplot", "plot")
    if ax is None:
        ax = pyplot.subplots(figsize=(7, 4), layout="constrained")[1]

    if fits.has_labels or _is_only_categorical(selection):
        _draw_labels(ax, selection, fits, data)
    else:
        _draw_numbers(ax, selection, fits, data)
    lead = "a close call" if selection.close else "the best"
    ax.set_title(f"{selection.best}: {lead} on {selection.n:,} values", parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_ylim(0, 1.25 * ax.get_ylim()[1])  # Room for the legend.
    for text in ax.legend(frameon=False, ncols=2, loc="upper center").get_texts():
        text.set_parse_math(False)
    return ax


def _is_only_categorical(selection: Shown) -> bool:
    return all(isinstance(score.params.get("p"), dict) for score in selection.scores.values())


def _leaders(selection: Shown) -> Iterator[tuple[str, dict[str, Any]]]:
    """The leading families, each with the style of its line."""
    least = min(selection.codelengths.values())
    # A categorical fit only repeats the bars, so it is drawn where it wins.
    best, *rivals = selection.codelengths
    for place, name in enumerate([best, *(one for one in rivals if one != "categorical")][:_FITS]):
        nats = selection.codelengths[name]
        label = f"{name} (+{nats - least:,.1f} nats)" if place else name
        line = {"linestyle": ("-", "--", ":")[place], "linewidth": 1.6 if place else 2.4}
        yield name, {"label": label, "color": f"C{place}", **line}


def _draw_labels(ax: "Axes", selection: Shown, fits: Fits, data: Any) -> None:
    counts: dict[Any, int] = fits.counts() or {}
    if data is not None:
        seen = survey(data)
        values = seen.column.floats()
        counts = Counter(values[~np.isnan(values)].tolist())
        if seen.labels is not None:
            counts = {seen.labels[int(code)]: count for code, count in counts.items()}
    shares = selection.scores[selection.best or ""].params["p"]
    shown = list(shares)
    if len(shown) > _MOST_BARS // 4:
        shown = sorted(shown, key=shares.get, reverse=True)[: _MOST_BARS // 4]
        ax.set_xlabel(f"the {len(shown)} most frequent of {len(shares):,}")
    places, total = range(len(shown)), max(sum(counts.values()), 1)
    ax.bar(places, [counts.get(label, 0) / total for label in shown], **_BAR)
    ax.plot(places, [shares[label] for label in shown], "o", label=selection.best)
    names = [str(label)[:24] for label in shown]
    slant: Any = {"rotation": 45, "ha": "right"} if sum(map(len, names)) > 60 else {}
    ax.set_xticks(places, names, parse_math=False, **slant)
    ax.set_ylabel("probability")


def _draw_numbers(ax: "Axes", selection: Shown, fits: Fits, data: Any) -> None:
    families = [fits.candidates.families[name] for name in selection.codelengths]
    on_integers = any(not one or model(one).native.outcomes != "continuous" for one in families)
    values, weights = _values(fits, data)
    low, high = _window(values, weights) if len(values) else fits.native.extent() or (0.0, 1.0)

    step = np.ceil((high - low + 1) / _CURVE_POINTS)
    x = np.arange(low, high + 1, step) if on_integers else np.linspace(low, high, _CURVE_POINTS)
    tallest = 0.0
    if len(values):
        edges = _edges(values, weights, low, high, on_integers)
        heights = np.histogram(values, edges, weights=weights)[0] / weights.sum() / np.diff(edges)
        ax.bar(edges[:-1], heights, np.diff(edges), align="edge", edgecolor="white", **_BAR)
        tallest = heights.max()
        if beyond := int(weights[(values < edges[0]) | (values > edges[-1])].sum()):
            ax.set_xlabel(f"{beyond:,} far-out value{'s' * (beyond > 1)} not shown")

    marker = "o" if on_integers and len(x) <= _MOST_BARS // 2 else None
    for name, style in _leaders(selection):
        shares = selection.scores[name].params.get("p")
        if isinstance(shares, dict):
            style["linestyle"] = ""
            ax.plot(list(shares), list(shares.values()), marker="o", **style)
        elif (fitted := fits.fitted(name, x, on_integers)) is not None:
            ax.plot(x, fitted, marker=marker, markersize=4, **style)
    # A density can be infinite at the edge of its support.
    if tallest and not on_integers:
        ax.set_ylim(0, min(ax.get_ylim()[1], 1.5 * tallest))
    ax.set_ylabel("probability" if on_integers else "density")
    ax.locator_params("x", integer=on_integers)


def _values(fits: Fits, data: Any) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """The numbers to draw, and how often each occurs."""
    if data is None and (values := fits.values):
        data = values()
    if data is None:
        counts = fits.counts() or {}
        return np.array(list(counts), np.float64), np.array(list(counts.values()))
    numbers = column(data, model("normal")).floats()
    return np.unique(numbers[np.isfinite(numbers)], return_counts=True)


def _quantiles(values: NDArray[np.float64], weights: NDArray[Any], levels: list[float]) -> Any:
    return np.quantile(values, levels, weights=weights, method="inverted_cdf")


def _window(values: NDArray[np.float64], weights: NDArray[Any]) -> tuple[float, float]:
    """The range of the values, less any that lie so far out that they would squash the rest."""
    first, last = _quantiles(values, weights, [0.02, 0.98])
    near = values[abs(values - (first + last) / 2) <= 1.5 * (last - first)]
    return (near[0], near[-1]) if len(near) > 1 else (values[0], values[-1])


def _edges(
    values: NDArray[np.float64], weights: NDArray[Any], low: float, high: float, on_integers: bool
) -> NDArray[np.float64]:
    """Equal bins. Where the values are rounded, each bin holds equally many possible ones."""
    bars = np.clip(round(2.5 * weights.sum() ** (1 / 3)), 5, _MOST_BARS)
    unit = 1.0 if on_integers else float(np.diff(values).min(initial=high - low)) or 1.0
    is_short = on_integers and high - low < _MOST_BARS / 2
    width = unit if is_short else unit * np.ceil((high - low + unit) / bars / unit)
    return np.unique(low - unit / 2 + width * np.arange((high - low + unit / 2) // width + 2))

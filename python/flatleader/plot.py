"""Pictures of a stream over time. They need the extra `plot`, and return their Matplotlib axes."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flatleader import _evidence, _scoring
from flatleader._design import split
from flatleader._display.axes import shorten_dates
from flatleader._errors import require
from flatleader._input import column
from flatleader._input.times import Times, read_times
from flatleader._model import model, probability
from flatleader._predictor import Predictor
from flatleader._tails import Side
from flatleader.families import Auto, Family, FamilyLike, resolve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["confidence_sequence", "evidence", "stream"]

_Floats = NDArray[np.float64]

# More forecasts than this would share pixels.
_MOST_FORECASTS = 2000
_INNER_BAND = 0.9


def stream(
    x: Any,
    family: FamilyLike = "auto",
    *,
    alert: float = 1e-4,
    side: Side = "both",
    robust: bool = True,
    time: Any = None,
    ax: "Axes | None" = None,
    **options: Any,
) -> "Axes":
    """Draw the outcomes within their forecast bands, and mark the alerts.

    The inner band should hold 90% of the outcomes, and those beyond the outer one alert. A long
    series has its bands drawn through a few thousand rows; every row is checked for an alert.

    Args:
        x: The outcomes, in order.
        family: The family that forecasts them.
        alert: An outcome whose tail probability is at most this is an alert.
        side: The tail to watch, as for `tails`.
        robust: Whether wild outcomes are set aside, as for `tails`.
        time: The horizontal position of each row, such as its date. By default, its number.
            "auto" also follows it, as in `tails`.
        ax: The axes to draw on; new ones by default.
        **options: The other keywords of `tails`, but for `by`.
    """
    probability("alert", alert)
    inputs: dict[str, Any] = {**split(_of_one_series(options))}
    own = model(family, **options)
    own.native.check_ordered()
    values = column(x, own).floats()
    if time is not None and isinstance(own.family, Auto):
        inputs["time"] = read_times(time, len(values))
    tails = _scoring.tails(values, family, side, robust=robust, **inputs, **options)
    alerts = np.flatnonzero(tails <= alert)
    times, ax = _times(time, len(values)), _axes(ax, time)

    rows = np.union1d(_thinned(np.flatnonzero(~np.isnan(tails))), _thinned(alerts))
    levels: list[tuple[float, Side]] = [(alert, side), (1 - _INNER_BAND, "both")]
    bands = _bands(values, rows, levels, Predictor(family, **options), robust, inputs)
    if own.family.name == "von_mises":
        values, bands = _onto_one_turn(values, bands)

    ax.plot(times, values, ".", color="0.25", markersize=4 if len(values) < 500 else 1.5, zorder=3)
    label = f"{len(alerts):,} alert{'s' * (len(alerts) != 1)}"
    ax.plot(times[alerts], values[alerts], "o", color="C3", mfc="none", label=label, zorder=4)
    low, high = _fix_height(ax, _in_view(values, bands))
    labels = (f"all but {alert:g} of the forecast", f"{_INNER_BAND:.0%} of it")
    for edges, label, alpha in zip((bands[:2], bands[2:]), labels, (0.15, 0.3), strict=True):
        shade: Any = {"color": "C0", "alpha": alpha, "linewidth": 0, "step": "mid"}
        ax.fill_between(times[rows], *np.clip(edges, low, high), label=label, **shade)
    half_life = options.get("half_life")
    memory = f", half-life {half_life:g}" if half_life else ""
    return _finish(ax, f"Forecasts by {own.label}{memory}")


def evidence(
    x: Any,
    against: FamilyLike | Iterable[FamilyLike],
    using: FamilyLike | None = None,
    *,
    alpha: float = 0.05,
    time: Any = None,
    ax: "Axes | None" = None,
    **options: Any,
) -> "Axes":
    """Draw the running log e-value against one family or several, and where it refutes each.

    A family is refuted at level `alpha` once its line reaches log(1/alpha). `time` and `ax` are as
    for `stream`, and the other arguments as for `flatleader.evidence`.
    """
    probability("alpha", alpha)
    families = [against] if isinstance(against, str | Family) else list(against)
    clock = {"time": time} if using is not None and isinstance(resolve(using), Auto) else {}
    keywords = _of_one_series(options) | clock
    paths = [_array(_evidence.evidence(x, family, using, **keywords)) for family in families]
    if not paths:
        raise ValueError("give at least one family to weigh the evidence against")
    times, ax, threshold = _times(time, len(paths[0])), _axes(ax, time), -np.log(alpha)

    # Linear while the question is open, and logarithmic once it is settled.
    ax.set_yscale("symlog", linthresh=10, linscale=2, subs=range(2, 10))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.axhline(threshold, color="0.4", linestyle="--", linewidth=1, label=f"α = {alpha:g}")
    for family, log_e in zip(families, paths, strict=True):
        refuting, is_finite = np.flatnonzero(log_e >= threshold)[:1], np.isfinite(log_e)
        label = resolve(family).label + ("" if len(refuting) else ": not refuted")
        label += ": impossible outcome" * bool((log_e == np.inf).any())
        (line,) = ax.plot(times[is_finite], log_e[is_finite], label=label)
        ax.plot(times[refuting], [threshold] * len(refuting), "o", color=line.get_color())
    ax.set_ylabel("log e-value (nats)")
    return _finish(ax, "Evidence against independent draws from a family")


def confidence_sequence(
    x: Any,
    family: FamilyLike | None = None,
    level: float = 0.95,
    *,
    bounds: _evidence.Limits | None = None,
    time: Any = None,
    ax: "Axes | None" = None,
    label: str | None = None,
    **options: Any,
) -> "Axes":
    """Draw the bounds of `flatleader.confidence_sequence`. `time` and `ax` are as for `stream`.

    Several can share their axes. `label` names this one in the legend; by default that is the
    name of the column, or of the family.
    """
    found = _evidence.confidence_sequence(
        x, family, level, bounds=bounds, **_of_one_series(options)
    )
    ends = np.array([*map(_array, found)])
    times, ax = _times(time, ends.shape[1]), _axes(ax, time)
    rows = _thinned(np.flatnonzero(~np.isnan(ends[0])))
    low, high = _fix_height(ax, np.ravel(_typical(ends[:, rows])))
    # An infinite bound must stay out of sight when a later band widens the axis.
    reach = 1e4 * (high - low)
    edges = np.clip(ends[:, rows], low - reach, high + reach)
    own = "bounded outcomes" if family is None else resolve(family).label
    name = getattr(x, "name", None)
    label = label or (name if name and isinstance(name, str) else own)
    ax.fill_between(times[rows], *edges, alpha=0.3, label=_unused(ax, f"{label}, {100 * level:g}%"))
    is_rate = any(options.get(size) is not None for size in ("exposure", "trials"))
    title = f"{'Rate' if is_rate else 'Mean'} of {own}, bounded at all times at once"
    is_same = ax.get_title("left") in ("", title)
    return _finish(ax, title if is_same else "Means, bounded at all times at once")


def _unused(ax: "Axes", label: str) -> str:
    taken = ax.get_legend_handles_labels()[1]
    numbered = (f"{label} ({number})" for number in range(2, len(taken) + 2))
    return next(one for one in (label, *numbered) if one not in taken)


def _of_one_series(options: Any) -> Any:
    if "by" in options:
        raise TypeError("a picture shows one series, so it takes no by: pass the rows of one key")
    return options


def _array(results: Any) -> _Floats:
    """Per-row results of any library, with NaN for the missing."""
    return column(results, model("normal")).floats()


def _times(time: Any, rows: int) -> NDArray[Any]:
    times = np.arange(rows) if time is None else np.asarray(time)
    if times.shape != (rows,):
        raise ValueError(f"time must have one entry for each of the {rows} rows")
    if rows and isinstance(times[0], str):
        # Between two dollar signs Matplotlib would read mathematics.
        return np.array([str(one).replace("$", r"\$") for one in times])
    return times


def _axes(ax: "Axes | None", time: Any) -> "Axes":
    pyplot = require("matplotlib.pyplot", "plot")
    if ax is None:
        ax = pyplot.subplots(figsize=(9, 3.8), layout="constrained")[1]
    if time is None:
        ax.set_xlabel("row")
    return ax


def _thinned(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    places = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_FORECASTS))
    return np.asarray(rows[places.round().astype(int)])


def _bands(
    values: _Floats,
    rows: NDArray[np.intp],
    levels: list[tuple[float, Side]],
    predictor: Predictor,
    robust: bool,
    inputs: dict[str, Any],
) -> _Floats:
    """For each level, the lower and the upper bound on each of these rows; NaN in the warm-up."""
    edges, learnt = np.empty((2 * len(levels), len(rows))), 0
    for place, row in enumerate(rows):
        predictor.watch(values[learnt:row], robust=robust, **_rows_of(inputs, learnt, row))
        given = _rows_of(inputs, row, row + 1)
        edges[:, place] = [edge for level in levels for edge in predictor.bounds(*level, **given)]
        learnt = row
    return edges


def _rows_of(inputs: dict[str, Any], start: int, stop: int) -> dict[str, Any]:
    """These rows of each input. One number stands for every row."""

    def part(data: Any) -> Any:
        if isinstance(data, Times):
            return data.part(start, stop)
        if isinstance(data, Mapping):
            return {name: part(own) for name, own in data.items()}
        return data if np.isscalar(data) else getattr(data, "iloc", data)[start:stop]

    return {name: part(data) for name, data in inputs.items() if data is not None}


def _in_view(values: _Floats, bands: _Floats) -> _Floats:
    """The outcomes and the bands, less an outer band so wide that it would flatten the rest."""
    near = np.concatenate([values[np.isfinite(values)], np.ravel(_typical(bands[2:]))])
    if not len(near):
        return near
    room = np.ptp(near) or np.inf
    return np.append(near, np.clip(_typical(bands[:2]), near.min() - room, near.max() + room))


def _onto_one_turn(angles: _Floats, bands: _Floats) -> tuple[_Floats, _Floats]:
    """Moves the angles and the bands by whole turns, to lie about the angles' mean direction."""
    centre = np.angle(np.nansum(np.exp(1j * angles)))

    def turns(of: _Floats) -> _Floats:
        return np.asarray(2 * np.pi * np.round((of - centre) / (2 * np.pi)))

    return angles - turns(angles), bands - turns(bands[2:].mean(axis=0))


def _typical(edges: _Floats) -> list[_Floats]:
    """The range of each edge of a band, less its extremes, which come from the first few rows."""
    finite = (edge[np.isfinite(edge)] for edge in edges)
    return [np.quantile(edge, [0.05, 0.95]) for edge in finite if len(edge)]


def _fix_height(ax: "Axes", heights: _Floats) -> tuple[float, float]:
    """Fit the vertical axis to these heights and to any earlier band, and return its ends."""
    heights = heights[np.isfinite(heights)]
    low, high = (heights.min(), heights.max()) if len(heights) else (0, 1)
    margin = 0.06 * (high - low or abs(high) or 1)
    ends = [low - margin, high + margin, *(ax.get_ylim() if ax.collections else ())]
    return ax.set_ylim(min(ends), max(ends))


def _finish(ax: "Axes", title: str) -> "Axes":
    ax.set_title(title, loc="left", parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    shorten_dates(ax)
    locator = ax.xaxis.get_major_locator()
    if isinstance(locator, require("matplotlib.category", "plot").StrCategoryLocator):
        ticker = require("matplotlib.ticker", "plot")
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))  # Not one for every row.
    # Only a layout engine makes room beside the axes.
    engine = ax.figure.get_layout_engine()
    engines = require("matplotlib.layout_engine", "plot")
    if isinstance(engine, engines.ConstrainedLayoutEngine | engines.TightLayoutEngine):
        legend = ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    else:
        legend = ax.legend(loc="best", edgecolor="none", fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)
    return ax

"""The picture of a series with its segments and changes."""

import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._changes.data import Data
from flatleader._errors import require
from flatleader._input.times import Floats
from flatleader.plot import _axes, _finish

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Found: TypeAlias = dict[str, Any]
"""The native module's columns: those of the series, of the changes and of the segments."""

_MOST_PANELS, _MOST_LABELS, _MOST_POINTS = 12, 8, 4000


def draw(data: Data, found: Found, series: int, ax: "Axes | None", title: str = "") -> "Axes":
    """Draw one series."""
    ax, at = _axes(ax, data.times), data.positions
    rows = np.flatnonzero((data.series == series) & ~np.isnan(data.values).any(axis=1))
    sizes = np.ones(len(rows)) if data.sizes is None else data.sizes[rows]
    rows, sizes = rows[sizes > 0], sizes[sizes > 0]
    if data.symbols:
        return _finish_changes(
            _draw_shares(ax, data, found, series, rows), data, found, series, title
        )
    heights = data.values[rows] / sizes[:, None]
    if len(outliers := np.flatnonzero(np.isin(rows, found["outliers"]))):
        # A wild one is drawn at the edge, so that it does not flatten the rest.
        usual = np.delete(heights, outliers)
        low, high = usual.min(), usual.max()
        reach = (high - low) / 2 or np.inf
        is_beyond = (heights[outliers, 0] < low - reach) | (heights[outliers, 0] > high + reach)
        heights = heights.clip(low - reach, high + reach)
        marks: Any = {"color": "C1", "mfc": "none", "markersize": 5, "zorder": 2}
        kinds = (outliers[~is_beyond], "o", "outlier"), (outliers[is_beyond], "x", "off the scale")
        for own, shape, label in kinds:
            if len(own):
                ax.plot(at(rows[own]), heights[own, 0], shape, label=label, **marks)
    for place, own in enumerate(heights.T):
        shown = _outline(own)
        color = "0.6" if place == 0 else f"C{place}"
        ax.plot(at(rows[shown]), own[shown], color=color, linewidth=0.8, zorder=1)

    ends, starts = _ends(found, series, rows)
    lines = found["lines"].reshape(-1, 2)[_part(found["segments"], series)]
    if np.isnan(lines).any():  # A family's segment is drawn at its mean.
        means = np.add.reduceat(data.values[rows], starts) / np.add.reduceat(sizes, starts)[:, None]
        lines = np.stack([means, means], axis=1)
    _draw_segments(ax, at(ends), lines.reshape(len(ends), 2, heights.shape[1]), ["segment"], ["C0"])
    if data.sizes is not None:
        ax.set_ylabel("rate")
    return _finish_changes(ax, data, found, series, title)


def draw_panels(
    data: Data, found: Found, keys: list[Any], chosen: list[int] | None
) -> list["Axes"]:
    """Draw the chosen series, or else those with the most evidence, one above another."""
    owners = np.repeat(np.arange(len(keys)), np.maximum(found["segments"] - 1, 0))
    evidence = np.bincount(owners, found["evidence"], len(keys))
    shown = chosen or np.sort(np.argsort(-evidence, kind="stable")[:_MOST_PANELS]).tolist()
    if not shown:
        raise ValueError("there is no series to draw")
    across = 1 if len(shown) <= 4 else 2
    down = math.ceil(len(shown) / across)
    pyplot = require("matplotlib.pyplot", "plot")
    figure = pyplot.figure(figsize=(5 + 4 * across, 0.6 + 2.2 * down), layout="constrained")
    if len(shown) < len(keys) and not chosen:
        figure.suptitle(f"The {len(shown)} of {len(keys):,} series with the most evidence")
    return [
        draw(data, found, series, figure.add_subplot(down, across, place), f"{keys[series]}: ")
        for place, series in enumerate(shown, 1)
    ]


def _part(counts: NDArray[Any], series: int) -> slice:
    """A series' part of a column that has so many entries for each."""
    return slice(counts[:series].sum(), counts[: series + 1].sum())


def _ends(found: Found, series: int, rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The first and last row of each segment, and the place of the first among `rows`."""
    own = _part(found["segments"], series)
    ends = np.stack([found["first"][own], found["last"][own]], axis=1)
    return ends, np.searchsorted(rows, ends[:, 0])


def _outline(heights: Floats) -> NDArray[Any]:
    """The places of enough of these heights to look like all: the extremes of short stretches."""
    width = len(heights) // (_MOST_POINTS // 2)
    if width < 2:
        return np.arange(len(heights))
    whole = len(heights) // width * width
    stretches, starts = heights[:whole].reshape(-1, width), np.arange(0, whole, width)
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([*extremes, np.arange(whole, len(heights))]))


def _draw_shares(ax: "Axes", data: Data, found: Found, series: int, rows: NDArray[Any]) -> "Axes":
    """Each segment's shares of the commonest labels."""
    codes, (ends, starts) = data.values[rows, 0].astype(int), _ends(found, series, rows)
    common = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LABELS]
    counts = np.add.reduceat(codes[:, None] == common, starts, dtype=float)
    shares = counts / np.diff([*starts, len(rows)])[:, None]
    names = [str((data.symbols or ())[code]) for code in common]
    colors = [f"C{place + (place >= 3)}" for place in range(len(names))]  # C3 marks the changes.
    _draw_segments(ax, data.positions(ends), np.stack([shares, shares], axis=1), names, colors)
    ax.set_ylabel("share")
    ax.set_ylim(bottom=0)
    return ax


def _draw_segments(
    ax: "Axes", ends: NDArray[Any], heights: Floats, names: list[str], colors: list[str]
) -> None:
    """`heights` has the two ends of each segment, for each of some lines."""
    gaps = np.full((len(ends), 1), np.nan)
    for place in range(heights.shape[2]):
        style: Any = {"color": colors[place % len(colors)], "linewidth": 2, "zorder": 3}
        broken = np.hstack([heights[:, :, place], gaps]).ravel()
        label = names[place] if place < len(names) else None
        ax.plot(ends[:, [0, 1, 1]].ravel(), broken, label=label, **style)


def _finish_changes(ax: "Axes", data: Data, found: Found, series: int, title: str) -> "Axes":
    own = _part(np.maximum(found["segments"] - 1, 0), series)
    rows, at = found["row"][own], data.positions
    if len(rows):
        upright = ax.get_xaxis_transform()
        ax.vlines(at(rows), 0, 1, "C3", linewidth=1, transform=upright, label="change", zorder=4)
        first, last = at(found["earliest"][own]), at(found["latest"][own])
        shade: Any = {"color": "C3", "alpha": 0.15, "linewidth": 0, "transform": upright}
        ax.broken_barh(
            list(zip(first, last - first, strict=True)), (0, 1), label="plausible", **shade
        )
    count = f"{len(rows):,} change{'s' * (len(rows) > 1)}" if len(rows) else "no change"
    seasons = found["seasons"][series]
    count += f", with the season{'s' * (len(seasons) > 1)} {', '.join(seasons)} taken out" * bool(
        seasons
    )
    return _finish(ax, title + count if title else count[0].upper() + count[1:])

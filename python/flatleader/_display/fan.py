"""A fan chart: the past as a line, and the future as bands between quantiles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._display.axes import shorten_dates
from flatleader._errors import require

_Floats = NDArray[np.float64]
_COLOUR = "tab:blue"


def grid(count: int) -> NDArray[Any]:
    """This many new axes, two to a row."""
    columns = min(count, 2)
    rows = -(-count // columns)
    size = (9, 3.8) if count == 1 else (10, 2.4 * rows)
    figure, axes = require("matplotlib.pyplot", "plot").subplots(
        rows, columns, figsize=size, layout="constrained", squeeze=False
    )
    for spare in axes.ravel()[count:]:
        figure.delaxes(spare)
    return np.asarray(axes.ravel()[:count])


def past(ax: Any, times: Any, values: _Floats) -> None:
    if len(values):
        marker = "." if len(values) < 80 else None
        ax.plot(times, values, color="0.25", linewidth=1, marker=marker, markersize=3, label="past")


def future(
    ax: Any, times: Any, means: _Floats, quantiles: _Floats, levels: Sequence[float]
) -> None:
    """Bands pair the quantiles from the outside in. One that is left over is a line."""
    order, marker = np.argsort(levels), "o" if len(means) == 1 else None
    bands = len(order) // 2
    for depth, (low, high) in enumerate(zip(order[:bands], order[::-1], strict=False)):
        label = f"{100 * levels[low]:.4g}–{100 * levels[high]:.4g}%"
        band = ax.vlines if len(means) == 1 else ax.fill_between
        width = 8 if len(means) == 1 else 0
        ends = quantiles[:, low], quantiles[:, high]
        band(times, *ends, color=_tint((depth + 1) / (bands + 1)), linewidth=width, label=label)
    if len(order) % 2:
        middle = order[len(order) // 2]
        label = "median" if levels[middle] == 0.5 else f"{100 * levels[middle]:.4g}%"
        ax.plot(times, quantiles[:, middle], ":", color=_COLOUR, marker=marker, label=label)
    ax.plot(times, means, color=_COLOUR, marker=marker, label="mean")


def _tint(depth: float) -> tuple[float, ...]:
    """A solid colour, so that the legend tells the bands apart."""
    colour = require("matplotlib.colors", "plot").to_rgb(_COLOUR)
    return tuple(1 - 0.55 * depth * (1 - part) for part in colour)


def finish(ax: Any, title: str, *, has_legend: bool, has_time: bool) -> None:
    ax.set_title(title, loc="left", parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    shorten_dates(ax)
    if not has_time:
        ax.set_xlabel("rows ahead")
    if has_legend:
        # Above the axes, where it hides no data.
        settings = {"frameon": False, "fontsize": "small", "borderaxespad": 0, "columnspacing": 1}
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=6, **settings)

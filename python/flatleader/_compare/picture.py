"""The picture of a comparison."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flatleader.plot import _axes, _finish, _fix_height, _thinned, _times

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(
    columns: Mapping[str, NDArray[Any]], name: str, level: float, time: Any, ax: "Axes | None"
) -> "Axes":
    """Draw the per-row figures of the difference that is called `name`."""
    difference, bounds = columns["difference"], np.array([columns["lower"], columns["upper"]])
    times, ax = _times(time, len(difference)), _axes(ax, time)
    rows = _thinned(np.flatnonzero(~np.isnan(difference)))
    # The first bounds are far wider than those that decide anything.
    low, high = _fix_height(ax, np.append(bounds[:, rows[len(rows) // 10 :]], 0))
    edges = np.clip(bounds[:, rows], low - (high - low), high + (high - low))

    ax.axhline(0, color="0.4", linestyle="--", linewidth=1)
    (line,) = ax.plot(times[rows], difference[rows], label="difference of the means")
    shade: Any = {"color": line.get_color(), "alpha": 0.25, "linewidth": 0}
    ax.fill_between(times[rows], *edges, label=f"{100 * level:g}% bounds", **shade)
    first = np.flatnonzero(columns["log_e"] >= -np.log1p(-level))[:1]
    if len(first):
        ax.plot(times[first], [0], "o", color="C3", label="zero first ruled out")
    return _finish(ax, f"{name}, bounded at all times at once")

"""Figures for print. Dashes and markers tell the curves apart, so colour is never needed."""

import math
import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from flatleader.experiments._panel import Curve, Panel

_WIDTH_INCHES = 7.0
_FONTS: dict[Any, Any] = {"font.size": 8, "axes.titlesize": 8, "axes.titlelocation": "left"}
_LINE: dict[str, Any] = {"linewidth": 1.1, "markersize": 3.5, "markeredgewidth": 0.8}
_OPTIMUM = {"color": "#555555", "linestyle": (0, (1, 1.2)), "linewidth": 1.4}
_PLUGIN = {"color": "#d55e00", "linestyle": (0, (4, 1.5)), "marker": "s", "markerfacecolor": "w"}
_BAYES = {"color": "#0072b2", "linestyle": "-", "marker": "^", "markerfacecolor": "w"}
_MAXIMUM = {"color": "#009e73", "linestyle": (0, (5, 1.5, 1, 1.5)), "marker": "x"}
_STYLES: dict[str, dict[str, Any]] = {
    "flattened": {"color": "black", "linewidth": 1.5, "marker": "o", "zorder": 3},
    "plug-in": _PLUGIN,
    "Laplace": _PLUGIN,
    "Bayes": _BAYES,
    "KT": _BAYES,
    "ML": _MAXIMUM,
    "SNML": _MAXIMUM,
    "known mean": _OPTIMUM,
    "NML": _OPTIMUM,
    "log n": {"color": "#999999", "linewidth": 0.8, "linestyle": (0, (8, 3))},
    "½ log n": {"color": "#999999", "linewidth": 0.8},
}


def draw(panels: Sequence[Panel], title: str = "") -> Figure:
    """The panels in a grid that is about square, above one legend."""
    columns = math.ceil(math.sqrt(len(panels)))
    rows = math.ceil(len(panels) / columns)
    height = 0.4 + rows * {1: 3.6, 2: 2.6}.get(columns, 2.2)
    with rc_context(_FONTS):
        figure = Figure((_WIDTH_INCHES, height), dpi=200, layout="constrained")
        if title:
            figure.suptitle(title, fontweight="bold")
        for index, panel in enumerate(panels):
            axes = figure.add_subplot(rows, columns, index + 1)
            letter = f"({string.ascii_lowercase[index]}) " * (len(panels) > 1)
            axes.set(title=letter + panel.title)
            if index % columns == 0:
                axes.set_ylabel(panel.quantity + " (log scale)" * panel.is_logarithmic)
            if index >= len(panels) - columns:
                axes.set_xlabel("number of outcomes, n")
            _draw_panel(axes, panel)
        handles, labels = figure.axes[0].get_legend_handles_labels()
        place: Any = "outside lower center"
        figure.legend(handles, labels, loc=place, ncols=len(labels), frameon=False, handlelength=3)
    return figure


def _draw_panel(axes: Axes, panel: Panel) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6", linewidth=0.5)
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=7)
    axes.margins(x=0.02)
    is_long = panel.n[-1] >= 100 * panel.n[0]
    if is_long:
        axes.set_xscale("log")
    if panel.is_logarithmic:
        axes.set_yscale("log", nonpositive="mask")
    marks = (np.geomspace if is_long else np.linspace)(
        panel.n[0], panel.n[-1], 9 if is_long else 14
    )
    marked = np.unique(np.abs(panel.n[:, None] - marks).argmin(axis=0)).tolist()
    for name, curve in panel.curves.items():
        axes.plot(panel.n, curve.values, label=name, markevery=marked, **(_LINE | _STYLES[name]))
    # The bands of rare errors reach towards zero, and must not stretch the axis.
    axes.set_ylim(axes.get_ylim())
    for name, curve in panel.curves.items():
        low, high = curve.values - curve.errors, curve.values + curve.errors
        axes.fill_between(panel.n, low, high, color=_STYLES[name]["color"], alpha=0.15, linewidth=0)
    bottom, top = axes.get_ylim()
    if panel.is_logarithmic and top < 100 * bottom:
        steps = (1, 2, 3, 5, 7) if top > 5 * bottom else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=steps))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    _note_slopes(axes, panel.curves)


def _note_slopes(axes: Axes, curves: dict[str, Curve]) -> None:
    lines = [
        f"{name} {slope.value:.2f} ({slope.theory:.2f})"
        for name, curve in curves.items()
        if (slope := curve.slope) and slope.theory
    ]
    if lines:
        bottom, top = axes.get_ylim()
        axes.set_ylim(bottom, top + 0.25 * (top - bottom))
        text = "\n".join(["slope (theory)", *lines])
        axes.text(0.04, 0.98, text, transform=axes.transAxes, va="top", fontsize=7)

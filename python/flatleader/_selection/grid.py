"""The selections of many keys, in a panel each."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from flatleader._selection.result import Selection
from flatleader._table import _printable

Kind = Literal["density", "qq", "survival"]

MOST_PANELS, _PANELS_ACROSS = 24, 4


def draw(figure: Any, named: Sequence[tuple[str, Selection]], kind: Kind, total: int) -> Any:
    """Draw these selections under their names, and return the axes. There are `total` in all."""
    if not named:
        raise ValueError("there is nothing to draw: the input has no rows")
    across = min(len(named), _PANELS_ACROSS)
    down = math.ceil(len(named) / across)
    figure.set_size_inches(4.2 * across, 2.9 * down)
    for place, (name, selection) in enumerate(named, 1):
        ax = figure.add_subplot(down, across, place)
        if selection.best:
            selection.plot(ax=ax, kind=kind)
            # At its usual size the legend fills a panel.
            for text in ax.legend(fontsize="x-small", frameon=False).get_texts():
                text.set_parse_math(False)
        poor = " (no fit)" * bool(selection.best and selection.fits is False)
        ax.set_title(f"{_printable(name)}: {selection.best or 'no winner'}{poor}", parse_math=False)
    if total > len(named):
        figure.suptitle(f"The first {len(named)} of {total:,} series")
    return np.array(figure.axes) if len(named) > 1 else figure.axes[0]

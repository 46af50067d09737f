"""The picture for `select --plot`."""

import math
from pathlib import Path
from typing import IO, Any, Literal

from flatleader._errors import require
from flatleader._selection import Selection
from flatleader.cli.errors import Refusal
from flatleader.cli.figures import reading_order
from flatleader.cli.images import image_format
from flatleader.cli.terminal import printable

Kind = Literal["density", "qq", "survival"]

_MOST_PANELS, _PANELS_ACROSS = 24, 4


class Picture:
    """One panel for the column, or for each of its first keys."""

    def __init__(self, path: Path, kind: Kind) -> None:
        self._format, self._kind = image_format(path), kind
        self._figure = require("matplotlib.figure", "plot").Figure(layout="constrained")

    def draw(self, result: Any, by: list[str] | None, file: IO[bytes]) -> None:
        """Draw what a `Selector` found, and write the image."""
        if by:
            self._draw_keys(result, by)
        else:
            self._figure.set_size_inches(7, 4)
            result.plot(ax=self._figure.add_subplot(), kind=self._kind)
        self._figure.savefig(file, format=self._format)

    def _draw_keys(self, result: Any, by: list[str]) -> None:
        keys = result["key"][:_MOST_PANELS].tolist()
        if not keys:
            raise Refusal("there is nothing to draw: the input has no rows")
        across = min(len(keys), _PANELS_ACROSS)
        down = math.ceil(len(keys) / across)
        self._figure.set_size_inches(4.2 * across, 2.9 * down)
        for place, index in enumerate(reading_order(keys), 1):
            ax = self._figure.add_subplot(down, across, place)
            selection: Selection = result.selection(keys[index])
            if selection.best:
                selection.plot(ax=ax, kind=self._kind)
                # At its usual size the legend fills a panel.
                for text in ax.legend(fontsize="x-small", frameon=False).get_texts():
                    text.set_parse_math(False)
            parts = zip(by, keys[index] if by[1:] else [keys[index]], strict=True)
            named = ", ".join(f"{name} {part or '(empty)'}" for name, part in parts)
            poor = " (no fit)" * bool(selection.best and selection.fits is False)
            title = f"{printable(named)[:40]}: {selection.best or 'no winner'}{poor}"
            ax.set_title(title, parse_math=False)
        if len(result) > len(keys):
            self._figure.suptitle(f"The first {len(keys)} of {len(result):,} series")

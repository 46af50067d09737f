"""The picture for `select --plot`."""

from pathlib import Path
from typing import IO, Any

from flatleader._errors import require
from flatleader._selection import grid
from flatleader._selection.grid import Kind
from flatleader.cli.figures import reading_order
from flatleader.cli.images import image_format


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
        keys = result["key"][: grid.MOST_PANELS].tolist()

        def title(key: Any) -> str:
            parts = zip(by, key if by[1:] else [key], strict=True)
            return ", ".join(f"{name} {part or '(empty)'}" for name, part in parts)

        ordered = (keys[place] for place in reading_order(keys))
        named = [(title(key), result.selection(key)) for key in ordered]
        grid.draw(self._figure, named, self._kind, len(result))

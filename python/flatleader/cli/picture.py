"""The picture for `select --plot`, from a sample of bounded size."""

import math
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from flatleader._errors import require
from flatleader._selection import Selection
from flatleader.cli.errors import Refusal
from flatleader.cli.figures import reading_order
from flatleader.cli.read import Batch
from flatleader.cli.terminal import printable

_FORMATS = ("png", "svg", "pdf")
_MOST_PANELS, _PANELS_ACROSS, _SAMPLE_SIZE = 24, 4, 50_000


def image_format(path: Path) -> str:
    """The format that the name given to `--plot` asks for."""
    if (format := path.suffix.lower()[1:]) not in _FORMATS:
        raise Refusal("the name given to --plot must end in .png, .svg or .pdf")
    return format


class Picture:
    """One panel for the column, or for each of its first keys."""

    def __init__(self, path: Path) -> None:
        self._format = image_format(path)
        self._figure = require("matplotlib.figure", "plot").Figure(layout="constrained")
        self._random = np.random.default_rng(0)
        self._samples: dict[tuple[str | None, ...], tuple[NDArray[Any], NDArray[np.float64]]] = {}

    def sample(self, batch: Batch) -> None:
        """Keep a uniform sample of each panel's outcomes: those that drew the lowest lots."""
        for key, rows in self._panels(batch):
            values, lots = batch.outcomes[rows], self._random.random(len(rows))
            if key in self._samples:
                earlier = self._samples[key]
                values, lots = np.concatenate([earlier[0], values]), np.append(earlier[1], lots)
            kept = np.argsort(lots)[:_SAMPLE_SIZE]
            self._samples[key] = values[kept], lots[kept]

    def _panels(self, batch: Batch) -> list[tuple[tuple[str | None, ...], NDArray[np.intp]]]:
        """The keys that have a panel, each with its rows in this batch."""
        columns = batch.key_columns
        keys = dict.fromkeys(self._samples if columns else [()])
        if len(keys) < _MOST_PANELS:
            keys |= dict.fromkeys(zip(*(column.to_pylist() for column in columns), strict=True))
        panels = []
        for key in list(keys)[:_MOST_PANELS]:
            matching = np.ones(len(batch.rows), bool)
            for column, part in zip(columns, key, strict=True):
                same = pc.is_in(column, pa.array([part], pa.string()))
                matching &= same.to_numpy(zero_copy_only=False)
            panels.append((key, np.flatnonzero(matching)))
        return panels

    def draw(self, result: Any, by: list[str] | None, file: IO[bytes]) -> None:
        """Draw what a `Selector` found, and write the image."""
        if not self._samples:
            raise Refusal("there is nothing to draw: the input has no rows")
        across = min(len(self._samples), _PANELS_ACROSS)
        down = math.ceil(len(self._samples) / across)
        self._figure.set_size_inches((4.2 * across, 2.9 * down) if by else (7, 4))
        keys = list(self._samples)
        for place, index in enumerate(reading_order(keys), 1):
            key = keys[index]
            ax = self._figure.add_subplot(down, across, place)
            selection: Selection = result.selection(key if key[1:] else key[0]) if by else result
            if selection.best or not by:
                selection.plot(self._samples[key][0], ax)
            if by:
                named = ", ".join(
                    f"{n} {part or '(empty)'}" for n, part in zip(by, key, strict=True)
                )
                title = f"{printable(named)[:40]}: {selection.best or 'no winner'}"
                ax.set_title(title, parse_math=False)
                if selection.best:  # At its usual size the legend is wider than a panel.
                    legend = ax.legend(
                        fontsize="x-small", frameon=False, loc="upper center", ncols=2
                    )
                    for text in legend.get_texts():
                        text.set_parse_math(False)
        if by and len(result) > len(self._samples):
            self._figure.suptitle(f"The first {len(self._samples)} of {len(result):,} series")
        self._figure.savefig(file, format=self._format)

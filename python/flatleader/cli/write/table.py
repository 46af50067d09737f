"""Aligned columns for people. Rows print as they come, and nothing is wrapped or cut."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from rich.cells import cell_len

from flatleader.cli.terminal import printable
from flatleader.cli.text import as_text

_NUMERIC = r"^ *(NA|[-+<]?[\d.,]+(e[-+]?\d+)?)? *$"


class TableLayout:
    """Lays out batch after batch under one header. A column widens when it must."""

    def __init__(self) -> None:
        self._widths: list[int] = []
        self._right: list[bool] = []

    def lines(self, rows: pa.RecordBatch) -> list[str]:
        """The lines for these rows, after the header and its rule if they are the first."""
        texts = [_shown(column) for column in rows.columns]
        columns = [[printable(cell) for cell in text.to_pylist()] for text in texts]
        first = not self._widths
        names = [printable(name) for name in rows.schema.names]
        if first:
            self._widths = [cell_len(name) for name in names]
            self._right = [pc.all(pc.match_substring_regex(t, _NUMERIC)).as_py() for t in texts]
        self._widths = [
            max(width, *map(cell_len, column), 0)
            for width, column in zip(self._widths, columns, strict=True)
        ]
        header = [names, ["─" * width for width in self._widths]] if first else []
        return [self._line(cells) for cells in (*header, *zip(*columns, strict=True))]

    def _line(self, cells: Sequence[str]) -> str:
        padded = []
        for cell, width, right in zip(cells, self._widths, self._right, strict=True):
            space = " " * (width - cell_len(cell))
            padded.append(space + cell if right else cell + space)
        return "  ".join(padded).rstrip()


def _shown(column: pa.Array) -> pa.Array:
    return as_text(column).fill_null("")

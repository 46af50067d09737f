"""What the reader of each format hands out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import pyarrow as pa

MOST_ROWS = 1 << 17

Commas: TypeAlias = Literal["likely", "seen"] | None
"""The signs of decimal commas in a file: semicolons between cells, or also such numbers."""


@dataclass(frozen=True)
class Part:
    """Consecutive rows of one file. A file has at least one part, though it may have no rows."""

    rows: pa.RecordBatch
    commas: Commas = None


def slices(rows: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """The rows in at least one piece, each short enough for its results to take little memory."""
    if len(rows) <= MOST_ROWS:
        return iter([rows])
    return (rows.slice(start, MOST_ROWS) for start in range(0, len(rows), MOST_ROWS))

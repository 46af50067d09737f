"""What the reader of each format hands out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import pyarrow as pa

from flatleader.cli.errors import Refusal

MOST_ROWS = 1 << 17
_GATHERED_ROWS, _GATHERED_BYTES = 1 << 18, 10_000_000  # More would pass 500 MB in all.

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


def gathered(parts: Iterable[Part], has_many_keys: Callable[[], bool]) -> Iterator[Part]:
    """Several parts at a time once there are many keys, since a batch looks up each of its own."""
    held: list[Part] = []

    def joined() -> Iterator[Part]:
        if held:
            rows = pa.concat_batches([part.rows for part in held]) if held[1:] else held[0].rows
            whole = Part(rows, held[0].commas)
            held.clear()
            yield whole

    try:
        for part in parts:
            held.append(part)
            if (
                not has_many_keys()
                or sum(len(one.rows) for one in held) >= _GATHERED_ROWS
                or sum(one.rows.nbytes for one in held) >= _GATHERED_BYTES
            ):
                yield from joined()
    except Refusal:
        yield from joined()  # The rows before a bad one settle its number.
        raise
    yield from joined()

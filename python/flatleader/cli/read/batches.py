"""Open a source, tell its format from its first bytes, and hand out its rows in batches."""

import io
import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from flatleader.cli.errors import Refusal, quote
from flatleader.cli.read import cells
from flatleader.cli.read.blocks import (
    ROW_LIMIT,
    after_last_line,
    open_bytes,
    skip_lines,
    text_blocks,
)
from flatleader.cli.read.delimited import read_delimited
from flatleader.cli.read.json_lines import read_json_lines
from flatleader.cli.read.lookalikes import Lookalikes
from flatleader.cli.read.parquet import read_parquet
from flatleader.cli.read.source import Source


@dataclass(frozen=True)
class Batch:
    """Consecutive rows, and the outcomes and keys in them as the library takes them."""

    rows: pa.RecordBatch
    first_row: int
    """The number of the first row. The row below the header is 1."""
    names: list[str]
    """The names of the outcome columns."""
    outcomes: NDArray[Any]
    key_columns: list[pa.Array]

    @property
    def keys(self) -> Any:
        """The key columns as `by` takes them."""
        return self.key_columns[0] if len(self.key_columns) == 1 else self.key_columns or None

    def refusal(self, index: int, cause: str) -> Refusal:
        """An error about the outcome at `index`."""
        return _refusal(self.first_row + index, self.names, cause)


@contextmanager
def read_batches(
    source: Source, *, every_column: bool = False, labelled: bool = False, progress: bool = True
) -> Iterator[Iterator[Batch]]:
    """The source's batches: at least one, though it may have no rows.

    The outcomes are numbers, or text if `labelled`. Other columns than outcomes and keys are read
    only for `every_column`. A `progress` bar shows if standard error is a terminal.
    """
    with (
        open_bytes(source.path) as stream,
        _progress_bar(progress and sys.stderr.isatty()) as advance,
        closing(_rows(stream, source, every_column, advance)) as tables,
    ):
        yield _batches(tables, source, labelled)


def _batches(tables: Iterator[pa.RecordBatch], source: Source, labelled: bool) -> Iterator[Batch]:
    first_row, watchers = 1, [Lookalikes() for _ in source.by or []]
    for rows in tables:
        outcome_positions, key_positions = source.locate(rows.schema.names)
        names = source.column or [rows.schema.names[outcome_positions[0]]]
        keys = [cells.labels(rows[position]) for position in key_positions]
        for watcher, key in zip(watchers, keys, strict=True):
            watcher.check(key)
        outcomes = []
        for name, position in zip(names, outcome_positions, strict=True):
            column = rows[position]
            if labelled:
                outcomes.append(cells.labels(column, source.missing).to_numpy(zero_copy_only=False))
                continue
            try:
                values = cells.numbers(column, source)
            except cells.BadCell as bad:
                raise _refusal(first_row + bad.index, [name], str(bad)) from None
            outcomes.append(values.to_numpy(zero_copy_only=False))
            if column.type == pa.string():
                rows = rows.set_column(position, rows.schema.names[position], values)
        yield Batch(
            rows,
            first_row,
            names,
            outcomes[0] if len(outcomes) == 1 else np.column_stack(outcomes),
            keys,
        )
        first_row += len(rows)


def _rows(
    stream: io.BufferedReader, source: Source, every_column: bool, advance: Callable[[float], None]
) -> Generator[pa.RecordBatch, None, None]:
    # The magic number, then a tag that sets it apart from a column named PAR1, if that has come.
    if stream.peek(5)[:5] in (b"PAR1", b"PAR1\x15"):
        yield from read_parquet(stream, source, every_column, advance)
        return
    blocks = skip_lines(text_blocks(stream, source.encoding), source.skip)
    start = ""
    for block in blocks:
        start += block
        if start[: after_last_line(start)].strip() or len(start) > ROW_LIMIT:
            break
    if not start.strip():
        raise Refusal("the input is empty")
    if start.lstrip(" \t\n[").startswith("{"):
        tables = read_json_lines(chain([start], blocks), source, every_column)
    else:
        tables = read_delimited(start, blocks, source, every_column)
    size = os.fstat(stream.fileno()).st_size if stream.seekable() else 0
    for rows in tables:
        if size:
            advance(stream.tell() / size)
        yield rows


@contextmanager
def _progress_bar(shown: bool) -> Iterator[Callable[[float], None]]:
    """A function to call with the share that is done. Until it is called the bar pulses."""
    if not shown:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda share: bar.update(task, total=1, completed=share)


def _refusal(row: int, names: list[str], cause: str) -> Refusal:
    return Refusal(f"row {row:,}, column {', '.join(map(quote, names))}: {cause}")

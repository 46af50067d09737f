"""Batches of rows to a stream, in each format."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from flatleader.cli import threads
from flatleader.cli.read.part import slices
from flatleader.cli.terminal import printable
from flatleader.cli.text import as_json, content, each_column, joined, json_objects
from flatleader.cli.write.arrow import arrow_writer
from flatleader.cli.write.delimited import delimited
from flatleader.cli.write.destination import Format
from flatleader.cli.write.table import TableLayout

Write = Callable[[pa.RecordBatch], None]

_LARGE_BYTES = 10_000_000


@contextmanager
def row_writer(stream: IO[bytes], format: Format, *, at_once: bool = True) -> Iterator[Write]:
    """A function that writes a batch.

    Text is written `at_once`, for whoever is waiting, or else a few batches later, which is faster.
    """
    if format in ("parquet", "feather"):
        with arrow_writer(stream, format) as write_arrow:
            yield write_arrow
        return
    layout = TableLayout()
    pending: deque[Future[bytes | memoryview]] = deque()
    started = False

    def encode(rows: pa.RecordBatch, is_first: bool) -> bytes | memoryview:
        if format == "table":
            return "".join(line + "\n" for line in layout.lines(rows)).encode()
        if format in ("csv", "tsv"):
            return delimited(rows, "," if format == "csv" else "\t", with_header=is_first)
        objects = json_objects(rows.schema.names, each_column(as_json, rows))
        if format == "jsonl":
            return content(joined(objects, "\n"))
        text = content(joined(",\n", objects))
        return b"[" + text[1:] if is_first else text

    def write(rows: pa.RecordBatch) -> None:
        nonlocal started
        if not len(rows) and (started or format not in ("csv", "tsv")):
            return
        for some in slices(rows):
            if at_once:
                _put(stream, encode(some, not started))
            else:
                pending.append(executor.submit(encode, some, not started))
            started = True
            while len(pending) > (workers if some.nbytes < _LARGE_BYTES else 1):
                _put(stream, pending.popleft().result())

    workers = 1 if format == "table" else threads.WORKERS  # A table's columns widen in turn.
    with threads.pool(workers) as executor:
        yield write
        while pending:
            _put(stream, pending.popleft().result())
    if format == "json":
        write_text(stream, "\n]\n" if started else "[]\n")


def write_text(stream: IO[bytes], text: str) -> None:
    """Write UTF-8, with nothing in it that a terminal would obey."""
    _put(stream, text.encode())


def _put(stream: IO[bytes], text: bytes | memoryview) -> None:
    stream.write(printable(str(text, "utf-8"), keep="\n\t").encode() if stream.isatty() else text)


def unused_name(name: str, taken: Collection[str]) -> str:
    """`name`, with a number after it if the input has such a column already."""
    folded = set(map(str.casefold, taken))
    number, unused = 1, name
    while unused.casefold() in folded:
        number += 1
        unused = f"{name}_{number}"
    return unused

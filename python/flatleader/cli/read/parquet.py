"""Parquet, with its own types."""

import io
import shutil
from collections.abc import Callable, Iterator
from tempfile import TemporaryFile
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from flatleader.cli.errors import Refusal
from flatleader.cli.read.source import Source

_BATCH_ROWS = 1 << 15


def read_parquet(
    stream: io.BufferedReader, source: Source, every_column: bool, advance: Callable[[float], None]
) -> Iterator[pa.RecordBatch]:
    """The file's rows. `advance` is told what share of them has been read."""
    try:
        if stream.seekable():
            yield from _read(stream, source, every_column, advance)
        else:
            with TemporaryFile() as copy:  # The index is at the end of the file.
                shutil.copyfileobj(stream, copy)
                yield from _read(copy, source, every_column, advance)
    except (pa.ArrowException, OSError) as error:
        raise Refusal(f"the Parquet file cannot be read: {error}") from None


def _read(
    stream: IO[bytes], source: Source, every_column: bool, advance: Callable[[float], None]
) -> Iterator[pa.RecordBatch]:
    # Without these settings a whole row group is held in memory.
    file = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
    schema = file.schema_arrow
    names = [schema.names[position] for position in source.needed(schema.names, every_column)]
    done = 0
    if not file.metadata.num_rows:
        yield pa.RecordBatch.from_pylist([], schema)
    for rows in file.iter_batches(
        _BATCH_ROWS, columns=None if every_column else names, use_threads=False
    ):
        done += len(rows)
        advance(done / file.metadata.num_rows)
        yield rows

"""Rows as Parquet or Feather, in their own types."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import pyarrow as pa

from flatleader.cli import threads
from flatleader.cli.errors import Refusal
from flatleader.cli.text import as_text

_GROUP_BYTES, _GROUP_ROWS, _GROUP_BATCHES, _SAMPLE_ROWS = 1 << 25, 1 << 17, 1000, 1000


@contextmanager
def arrow_writer(stream: IO[bytes], format: str) -> Iterator[Callable[[pa.RecordBatch], None]]:
    """Gathers batches into groups of a useful size, and writes each while the next is made."""
    writer: Any = None
    schema: pa.Schema = None
    writing: Future[None] | None = None
    held: list[pa.RecordBatch] = []
    size = count = 0

    def flush() -> None:
        nonlocal size, count, writing
        if writing:
            writing.result()
        writing = executor.submit(writer.write_table, pa.Table.from_batches(held)) if held else None
        held.clear()
        size = count = 0

    def write(rows: pa.RecordBatch) -> None:
        nonlocal writer, schema, size, count
        rows = _storable(rows, format)
        if writer is None:
            schema = rows.schema
            writer = stack.enter_context(_opened(stream, rows, format))
        if len(rows):
            held.append(rows if rows.schema == schema else _cast(rows, schema))
            size, count = size + rows.get_total_buffer_size(), count + len(rows)
        if size >= _GROUP_BYTES or count >= _GROUP_ROWS or len(held) >= _GROUP_BATCHES:
            flush()

    with ExitStack() as stack, threads.pool(1) as executor:
        yield write
        flush()
        flush()  # Waits for the last group.


def _opened(stream: IO[bytes], rows: pa.RecordBatch, format: str) -> Any:
    schema = rows.schema
    if format == "feather":
        return pa.ipc.new_file(stream, schema, options=pa.ipc.IpcWriteOptions(compression="lz4"))
    import pyarrow.parquet as pq

    if any(kind.num_fields for kind in schema.types):  # Nested columns go by other names.
        return pq.ParquetWriter(stream, schema)
    columns = zip(schema.names, rows[-_SAMPLE_ROWS:].columns, strict=True)
    repeating = [name for name, cells in columns if not _is_distinct(cells)]
    return pq.ParquetWriter(stream, schema, use_dictionary=repeating)


def _is_distinct(cells: pa.Array) -> bool:
    """Whether a dictionary would only cost time, as for losses and time stamps."""
    is_measured = pa.types.is_float64(cells.type) or pa.types.is_timestamp(cells.type)
    return is_measured and len(cells.unique()) > 0.95 * _SAMPLE_ROWS


def _storable(rows: pa.RecordBatch, format: str) -> pa.RecordBatch:
    """JSON cells become text. Feather allows a column only one dictionary, so those do too."""
    changes: dict[int, pa.Array] = {}
    for place, kind in enumerate(rows.schema.types):
        if isinstance(kind, pa.JsonType):
            changes[place] = as_text(rows.column(place))
        elif format == "feather" and isinstance(kind, pa.DictionaryType):
            changes[place] = rows.column(place).dictionary_decode()
    if not changes:
        return rows
    columns = [changes.get(place, column) for place, column in enumerate(rows.columns)]
    return pa.record_batch(columns, names=rows.schema.names, metadata=rows.schema.metadata)


def _cast(rows: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    try:
        return rows.cast(schema)
    except (pa.ArrowException, ValueError) as error:
        raise Refusal(f"the files' columns differ in type, so write CSV or JSON: {error}") from None

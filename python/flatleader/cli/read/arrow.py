"""Parquet and Feather, with their own types."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import repeat, takewhile
from typing import IO, Any, Self

import pyarrow as pa

from flatleader.cli import threads
from flatleader.cli.errors import Refusal
from flatleader.cli.read.part import MOST_ROWS, Part, slices
from flatleader.cli.read.source import Request

_BATCH_BYTES, _SAMPLE_ROWS = 1 << 24, 256


class _Unknown(pa.ExtensionType):  # type: ignore[misc]
    """Keeps the name of a type that Arrow does not know, such as pandas' periods."""

    def __init__(self, storage: pa.DataType, name: str, details: bytes) -> None:
        self._details = details
        super().__init__(storage, name)

    def __arrow_ext_serialize__(self) -> bytes:
        return self._details

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, details: bytes) -> Self:
        raise NotImplementedError


def read_parquet(
    stream: IO[bytes],
    request: Request,
    constants: Mapping[str, str | None],
    advance: Callable[[float], None],
) -> Iterator[Part]:
    """The file's rows, with `constants` as further columns. `advance` is told the share done."""
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(stream)
        # Without these settings a whole row group is held in memory.
        buffer = min(1 << 18, _BATCH_BYTES // max(metadata.num_columns, 1) + 1024)
        file = pq.ParquetFile(stream, metadata=metadata, buffer_size=buffer, pre_buffer=False)
        schema = file.schema_arrow
        names = _needed(schema, request, constants)
        size = MOST_ROWS
        if metadata.num_rows > _SAMPLE_ROWS:
            sample = next(file.iter_batches(_SAMPLE_ROWS, columns=names, use_threads=False))
            size = min(size, _BATCH_BYTES * len(sample) // (sample.get_total_buffer_size() + 1) + 1)
        batches, done = file.iter_batches(size, columns=names, use_threads=False), 0
        for part in _parts(batches, schema, constants):
            done += len(part.rows)
            advance(done / max(metadata.num_rows, 1))
            yield part
    except (pa.ArrowException, OSError) as error:
        raise Refusal(f"the Parquet file cannot be read: {error}") from None


def read_feather(stream: IO[bytes], request: Request) -> Iterator[Part]:
    """The rows of a file in Arrow's own format."""
    try:
        schema = pa.ipc.open_file(stream).schema
        places = request.needed(schema.names)
        options = pa.ipc.IpcReadOptions(included_fields=places, use_threads=False)
        file = pa.ipc.open_file(stream, options=options)
        stored = map(file.get_batch, range(file.num_record_batches))
        batches = (some for rows in stored for some in slices(rows))
        yield from _parts(batches, file.schema, {})
    except (pa.ArrowException, OSError) as error:
        raise Refusal(f"the Feather file cannot be read: {error}") from None


def _needed(schema: pa.Schema, request: Request, constants: Iterable[str]) -> list[str] | None:
    own: list[str] = schema.names
    places = request.used([*own, *(name for name in constants if name not in own)])
    return None if request.every_column else [own[place] for place in places if place < len(own)]


def _parts(
    batches: Iterator[pa.RecordBatch], schema: pa.Schema, constants: Mapping[str, str | None]
) -> Iterator[Part]:
    added = {name: value for name, value in constants.items() if name not in schema.names}
    changes: dict[int, Any] | None = None

    def finished(rows: pa.RecordBatch) -> Part:
        nonlocal changes
        if changes is None:
            changes = {place: t for place, f in enumerate(rows.schema) if (t := _better_type(f))}
        for place, kind in changes.items():
            column = rows.column(place)
            column = kind.wrap_array(column) if isinstance(kind, _Unknown) else column.cast(kind)
            rows = rows.set_column(place, rows.schema.field(place).name, column)
        for name, value in added.items():
            rows = rows.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(rows)))
        return Part(rows)

    with closing(threads.mapped(lambda _: next(batches, None), repeat(None), workers=1)) as ahead:
        yield from map(finished, takewhile(lambda rows: rows is not None, ahead))
    if changes is None:
        yield finished(pa.record_batch([pa.nulls(0, kind) for kind in schema.types], schema=schema))


def _better_type(field: pa.Field) -> pa.DataType | None:
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name")
    if name and not isinstance(field.type, pa.BaseExtensionType):
        return _Unknown(field.type, name.decode(), metadata.get(b"ARROW:extension:metadata", b""))
    # Arrow cannot pick rows from these.
    if pa.types.is_string_view(field.type):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(field.type) else None

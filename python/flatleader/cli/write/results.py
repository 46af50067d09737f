"""The library's results as rows to write."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from flatleader._input.times import coarsest
from flatleader.cli import figures
from flatleader.cli.write.destination import Destination, Format
from flatleader.cli.write.rows import row_writer, unused_name

_ROWS_AT_ONCE = 1 << 16


class Result(Protocol):
    """Named columns of one length: a `Table`, or a dict of arrays."""

    def __iter__(self) -> Any: ...
    def __getitem__(self, name: str, /) -> Any: ...


def write_result(
    destination: Destination,
    result: Result,
    by: Sequence[str] | None = None,
    piped: Format = "csv",
    *,
    zone: str | None = None,
) -> None:
    """Write a table of results. Its column `key` becomes the columns named in `by`."""
    format = destination.chosen_format(piped)
    rows = result_rows(result, by, format, zone)
    with destination.open() as stream, row_writer(stream, format, at_once=False) as write:
        for start in range(0, len(rows) or 1, _ROWS_AT_ONCE):
            write(rows.slice(start, _ROWS_AT_ONCE))


def result_rows(
    result: Result, by: Sequence[str] | None, format: Format, zone: str | None = None
) -> pa.RecordBatch:
    """A table of results as rows, with dates in `zone`. `key` becomes the columns named in `by`."""
    names = list(by or [])
    columns = key_columns(result["key"], len(names)) if names else []
    for name in result:
        if name != "key":
            values = result[name]
            if zone and isinstance(values, np.ndarray) and values.dtype.kind == "M":
                values = _in_zone(values, zone, format)
            heading, column = as_column(name, values, format)
            names.append(unused_name(heading, names))
            columns.append(column)
    return pa.record_batch(columns, names=names)


def _in_zone(utc: Any, zone: str, format: Format) -> pa.Array:
    times = pa.array(utc).cast(pa.timestamp("us", zone))
    if format in ("parquet", "feather"):
        return times
    coded = times.dictionary_encode()
    texts = [one.isoformat() for one in coded.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(coded.indices)


def key_columns(keys: Iterable[Any], width: int) -> list[pa.Array]:
    """Keys as text, in a column for each of their parts."""
    keys = list(keys)
    parts = [[key[place] for key in keys] for place in range(width)] if width > 1 else [keys]
    return [pa.array([None if k is None else str(k) for k in part], pa.string()) for part in parts]


def as_column(name: str, values: Any, format: Format) -> tuple[str, pa.Array]:
    """The heading and the cells of one column. NaN is empty, and only a table rounds."""
    if not isinstance(values, pa.Array):
        values = np.asarray(values)
        if values.dtype.kind == "M":
            values = coarsest(values) if format not in ("parquet", "feather") else values
            values = values.astype("M8[D]") if values.dtype in ("M8[Y]", "M8[M]") else values
        is_float = values.dtype.kind == "f"
        values = pa.array(values, mask=np.isnan(values) if is_float else None)
    if format != "table" or not pa.types.is_floating(values.type):
        return name, values
    heading, show = figures.SHOWN.get(name, (name, figures.number))
    return heading, pa.array(["" if x is None else show(x) for x in values.to_pylist()], "string")

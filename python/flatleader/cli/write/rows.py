"""Batches of rows to bytes, in each format."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from flatleader.cli import sql
from flatleader.cli.terminal import printable
from flatleader.cli.text import as_text
from flatleader.cli.write.destination import Format
from flatleader.cli.write.table import TableLayout

Write = Callable[[pa.RecordBatch], None]

# A spreadsheet runs a cell that starts like this, unless the cell is a number.
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_NUMBER = r"^ *[-+]?((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|inf)? *$"
# With the semicolon, which some spreadsheets would split on.
_NEEDS_QUOTES = r'[",;\t\r\n]'
_ROW_GROUP_BYTES = 1 << 24


@contextmanager
def row_writer(stream: IO[bytes], format: Format) -> Iterator[Write]:
    """A function that writes a batch. Text is flushed at once, for whoever is waiting."""
    if format == "parquet":
        with _parquet_writer(stream) as write_parquet:
            yield write_parquet
        return
    layout = TableLayout()
    started = False

    def write(rows: pa.RecordBatch) -> None:
        nonlocal started
        if format in ("csv", "tsv"):
            delimiter = "," if format == "csv" else "\t"
            header = (
                [] if started else _delimited([pa.array([n]) for n in rows.schema.names], delimiter)
            )
            lines = header + _delimited(rows.columns, delimiter)
        elif not len(rows):
            return
        elif format == "table":
            lines = layout.lines(rows)
        else:
            lines = _json_objects(rows)
        if format == "json":
            write_text(stream, (",\n" if started else "[\n") + ",\n".join(lines))
        elif lines:
            write_text(stream, "\n".join(lines) + "\n")
        started = True

    yield write
    if format == "json":
        write_text(stream, "\n]\n" if started else "[]\n")


def write_text(stream: IO[bytes], text: str) -> None:
    """Write and flush UTF-8, with nothing in it that a terminal would obey."""
    stream.write((printable(text, keep="\n\t") if stream.isatty() else text).encode())
    stream.flush()


def unused_name(name: str, taken: Collection[str]) -> str:
    """`name`, with a number after it if the input has such a column already."""
    folded = {other.casefold() for other in taken}
    names = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in folded)


def _json_objects(rows: pa.RecordBatch) -> list[str]:
    """Each row as a JSON object."""
    columns = {f"c{index}": _strict(column) for index, column in enumerate(rows.columns)}
    members = ", ".join(f"${index + 1}, c{index}" for index in range(len(columns)))
    [objects] = sql.query(
        f"SELECT json_object({members}) FROM batch", *rows.schema.names, batch=pa.table(columns)
    )
    return list(objects.to_pylist())


def _strict(column: pa.Array) -> pa.Array:
    """JSON has no word for NaN or infinity: write null, and a number too large for any float."""
    if not pa.types.is_floating(column.type):
        return column
    values = column.cast(pa.float64())
    if pc.all(pc.is_finite(values), min_count=0).as_py():
        return values
    text = as_text(pc.if_else(pc.is_nan(values), None, values))
    return pc.replace_substring(text, "inf", "1e999").cast(pa.json_())


def _delimited(columns: list[pa.Array], delimiter: str) -> list[str]:
    # Arrow's CSV writer would quote every cell that was read as text, numbers included.
    cells = [_cell(column) for column in columns]
    return list(pc.binary_join_element_wise(*cells, delimiter, null_handling="replace").to_pylist())


def _cell(column: pa.Array) -> pa.Array:
    text = as_text(column)
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return text
    formula = pc.match_substring_regex(text, _FORMULA)
    if pc.any(formula).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(text, _NUMBER))
        text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    needs_quotes = pc.match_substring_regex(text, _NEEDS_QUOTES)
    if pc.any(needs_quotes).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(needs_quotes, quoted, text)
    return text


@contextmanager
def _parquet_writer(stream: IO[bytes]) -> Iterator[Write]:
    """Gathers batches into row groups of a useful size."""
    writer: pq.ParquetWriter | None = None
    held: list[pa.RecordBatch] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if writer and held:
            writer.write_table(pa.Table.from_batches(held))
        held.clear()
        size = 0

    def write(rows: pa.RecordBatch) -> None:
        nonlocal writer, size
        columns = [as_text(c) if c.type == pa.json_() else c for c in rows.columns]
        rows = pa.record_batch(columns, names=rows.schema.names)
        writer = writer or stack.enter_context(pq.ParquetWriter(stream, rows.schema))
        if len(rows):
            held.append(rows)
            size += rows.nbytes
        if size >= _ROW_GROUP_BYTES or len(held) >= 1000:
            flush()

    with ExitStack() as stack:
        yield write
        flush()

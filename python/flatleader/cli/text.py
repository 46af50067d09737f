"""A column of any type as text."""

import pyarrow as pa

from flatleader.cli import sql


def as_text(column: pa.Array) -> pa.Array:
    """Each cell as a string, with every digit of a number; nulls stay null."""
    if column.type == pa.json_():
        return sql.query("SELECT c ->> '$' FROM cells", cells=pa.table({"c": column}))[0]
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and raw bytes
        return sql.query("SELECT c::VARCHAR FROM cells", cells=pa.table({"c": column}))[0]

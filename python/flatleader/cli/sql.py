"""The one DuckDB connection. A user's text reaches it only as data or as a bound parameter."""

from functools import cache

import duckdb
import pyarrow as pa


@cache
def _connection() -> duckdb.DuckDBPyConnection:
    # A block is too small to share among threads, and each thread would hold its own buffers.
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "threads": 1,
        }
    )
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection


def query(sql: str, *parameters: object, **tables: pa.Table) -> list[pa.Array]:
    """The columns of a query's result. `tables` are visible to it under their keywords."""
    connection = _connection()
    for name, table in tables.items():
        connection.register(name, table)
    result = connection.sql(sql, params=list(parameters)).to_arrow_table()
    return [column.combine_chunks() for column in result.columns]


def execute(sql: str) -> None:
    """Run a statement that has no result."""
    _connection().execute(sql)

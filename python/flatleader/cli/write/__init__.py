"""Write rows as a table, CSV, JSON or Parquet, to standard output or to a file replaced whole."""

from flatleader.cli.write.destination import Destination, Format, check_distinct
from flatleader.cli.write.results import as_column, result_rows, write_result
from flatleader.cli.write.rows import row_writer, unused_name, write_text

__all__ = [
    "Destination",
    "Format",
    "as_column",
    "check_distinct",
    "result_rows",
    "row_writer",
    "unused_name",
    "write_result",
    "write_text",
]

"""Write rows as a table, CSV, JSON or Parquet, to standard output or to a file replaced whole."""

from flatleader.cli.write.destination import Destination, Format, check_distinct
from flatleader.cli.write.rows import row_writer, unused_name, write_text

__all__ = [
    "Destination",
    "Format",
    "check_distinct",
    "row_writer",
    "unused_name",
    "write_text",
]

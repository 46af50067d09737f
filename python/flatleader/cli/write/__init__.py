"""Write rows as a table, CSV, JSON or Parquet, to standard output or to a file replaced whole."""

from flatleader.cli.write.destination import Destination, Format, replacing
from flatleader.cli.write.rows import row_writer, unused_name

__all__ = ["Destination", "Format", "replacing", "row_writer", "unused_name"]

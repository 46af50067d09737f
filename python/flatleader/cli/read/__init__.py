"""Read a table from a file or a pipe, a batch at a time, in row order.

`blocks` turns bytes into text, `delimited`, `json_lines` and `parquet` turn that into rows, and
`cells` turns the chosen columns into outcomes and keys.
"""

from flatleader.cli.read.batches import Batch, read_batches
from flatleader.cli.read.source import Source

__all__ = ["Batch", "Source", "read_batches"]

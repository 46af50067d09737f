"""Read tables from files or a pipe, a batch at a time, in row order.

`files` finds each file's format. `delimited`, `json_lines`, `workbook` and `arrow` make rows of
it, `columns` makes numbers, labels and times of their cells, and `batches` puts these together.
"""

from flatleader.cli.read.batches import Batch, read_batches, read_whole
from flatleader.cli.read.columns import Columns, Labels, Numbers, Times
from flatleader.cli.read.source import Source

__all__ = [
    "Batch",
    "Columns",
    "Labels",
    "Numbers",
    "Source",
    "Times",
    "read_batches",
    "read_whole",
]

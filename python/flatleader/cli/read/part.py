"""What the reader of each format hands out."""

from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Part:
    """Consecutive rows of one file. A file has at least one part, though it may have no rows."""

    rows: pa.RecordBatch
    has_semicolons: bool = False
    """Whether the file is of the kind that spreadsheets save where the decimal mark is a comma."""

"""The `by` keyword: which rows belong to one series, and what each series is called."""

from flatleader._input.keys.grouping import Grouping, group, lasting
from flatleader._input.keys.types import as_column

__all__ = ["Grouping", "as_column", "group", "lasting"]

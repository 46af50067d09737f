"""Censored values."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Intervals:
    """Values that are known only to lie between two ends, for `select`.

    Equal ends are an exact value, and an open end is infinite or missing. A row with two open ends
    is missing. For a family of counts, both ends are included.

    Attributes:
        low: The column of lower ends.
        high: The column of upper ends.
    """

    __module__ = "flatleader"

    low: Any
    high: Any

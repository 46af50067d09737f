"""Two arms, compared while their outcomes come in."""

from flatleader._compare.result import FIGURES, Differences
from flatleader._compare.stream import Comparison, compare

__all__ = ["FIGURES", "Comparison", "Differences", "compare"]

"""Which distribution explains the data?"""

from flatleader._selection import version1  # noqa: F401 (It answers to old names in pickles.)
from flatleader._selection.distribution import Distribution
from flatleader._selection.intervals import Intervals
from flatleader._selection.regressions import RegressionSelection
from flatleader._selection.result import Selection
from flatleader._selection.selector import SelectionSummary, Selector, select
from flatleader._selection.table import Selections

__all__ = [
    "Distribution",
    "Intervals",
    "RegressionSelection",
    "Selection",
    "SelectionSummary",
    "Selections",
    "Selector",
    "select",
]

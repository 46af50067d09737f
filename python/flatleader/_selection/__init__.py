"""Which distribution explains the data?"""

from flatleader._selection import version1  # noqa: F401 (It answers to old names in pickles.)
from flatleader._selection.distribution import Distribution
from flatleader._selection.given.result import RegressionSelection
from flatleader._selection.intervals import Intervals
from flatleader._selection.result import Selection
from flatleader._selection.selector import SelectionSummary, Selector
from flatleader._selection.table import Selections
from flatleader._selection.whole import select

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

"""Which distribution explains the data?"""

from flatleader._selection import version1  # noqa: F401 (It answers to old names in pickles.)
from flatleader._selection.result import Selection
from flatleader._selection.selector import SelectionSummary, Selector, select
from flatleader._selection.table import Selections

__all__ = ["Selection", "SelectionSummary", "Selections", "Selector", "select"]

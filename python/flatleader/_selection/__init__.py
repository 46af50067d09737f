"""Which distribution explains the data?"""

from flatleader._selection.result import Selection
from flatleader._selection.selector import Selector, select

__all__ = ["Selection", "Selector", "select"]

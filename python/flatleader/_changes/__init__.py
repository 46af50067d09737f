"""When did it change? `find` reads the arguments, `result` holds the answer, `plot` draws it."""

from flatleader._changes.find import changes
from flatleader._changes.result import Changes

__all__ = ["Changes", "changes"]

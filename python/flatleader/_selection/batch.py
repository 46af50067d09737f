"""The caller's column as a batch for a native selector."""

from collections.abc import Callable
from typing import Any

from flatleader import _native
from flatleader._input import Column, column, survey
from flatleader._input.cells import is_number
from flatleader._input.keys import group
from flatleader._model import model
from flatleader._selection.candidates import described


def feed(
    native: _native.Selector, x: Any, by: Any, threads: int, *, is_scored: bool = True
) -> Callable[[int], Any]:
    """Take in a batch, and return a function that gives the values of each of its groups."""
    outcomes = _read(native, x)
    groups = None if by is None else group(by, outcomes.rows, threads, x=x)
    native.feed(outcomes.native, threads, None if groups is None else groups.with_keys(), is_scored)

    def values(number: int) -> Any:
        if groups is None:
            return outcomes.floats()
        return outcomes.floats().reshape(outcomes.rows, -1)[groups.native.codes() == number].ravel()

    return values


def _read(native: _native.Selector, x: Any) -> Column:
    if native.width > 1:
        return column(x, model(next(filter(None, described(native.spec).families.values()))))
    seen = survey(x)
    labels = [False, True] if seen.kind == "booleans" else seen.labels
    # Numbers in a categorical type are numbers to families that the caller has named.
    if seen.labels and all(map(is_number, seen.labels)) and not described(native.spec).is_automatic:
        return column(x, model("normal"))
    seen.column.labels = None if labels is None else _native.Keys(labels)
    return seen.column

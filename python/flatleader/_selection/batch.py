"""The caller's column as a batch for a native selector."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flatleader import _native
from flatleader._design import Inputs
from flatleader._input import Column, column, survey
from flatleader._input.cells import is_number
from flatleader._input.keys import group
from flatleader._input.named import has_names, without_named
from flatleader._input.recognise import check_index
from flatleader._model import model
from flatleader._selection.candidates import described
from flatleader._selection.intervals import Intervals

NOT_WITH_INPUTS = "a selection with inputs takes no weights, censored, means or p_values"


def resolved(x: Any, by: Any, weights: Any, censored: Any, inputs: Inputs) -> tuple[Any, ...]:
    """The same with columns of `x` in place of their names, and only the inputs that were given."""
    given = {"by": by, "weights": weights, "censored": censored, **inputs}
    x = without_named(x, given) if has_names(given) else x
    first = [given.pop(name) for name in ("by", "weights", "censored")]
    return x, *first, {name: data for name, data in given.items() if data is not None}


def feed(
    native: _native.Selector,
    x: Any,
    by: Any,
    threads: int,
    weights: Any = None,
    censored: Any = None,
    *,
    is_scored: bool = True,
) -> Callable[[int], Any]:
    """Take in a batch, and return a function that gives the rows of each of its groups again."""
    outcomes = _with_inputs(native, x, weights, censored)
    groups = None if by is None else group(by, outcomes.rows, threads, x=lower_ends(x))
    native.feed(outcomes.native, threads, None if groups is None else groups.with_keys(), is_scored)

    def rows(number: int) -> Any:
        if groups is None:
            return outcomes.native
        own = groups.native.codes() == number
        values = outcomes.floats().reshape(outcomes.rows, -1)[own].ravel()
        inputs = (outcomes.inputs or {}).items()
        parts = {name: Column(all_, outcomes.rows).floats()[own] for name, all_ in inputs}
        return values, parts, outcomes.labels

    return rows


def lower_ends(x: Any) -> Any:
    """The column whose rows the keys belong to."""
    return x.low if isinstance(x, Intervals) else x


def _with_inputs(native: _native.Selector, x: Any, weights: Any, censored: Any) -> Column:
    if type(x).__name__ == "CensoredData":
        raise TypeError("give SciPy's censored data as Intervals(low, high), or with censored=")
    if isinstance(x, Intervals) and censored is not None:
        raise ValueError("Intervals say what is censored themselves: leave `censored` out")
    outcomes, inputs = _read(native, lower_ends(x)), {}
    if weights is not None:
        inputs["weights"] = _beside(outcomes, x, weights, "weights").values
    if isinstance(x, Intervals):
        inputs["upper"] = _beside(outcomes, x, x.high, "upper ends").values
    if censored is not None:
        flags = _beside(outcomes, x, censored, "censored").floats()
        values = outcomes.floats()[: outcomes.rows]
        if (wrong := np.flatnonzero((flags != 0) & (flags != 1) & ~np.isnan(values))).size:
            row = wrong[0]
            raise ValueError(f"row {row}: censored must be true or false, not {flags[row]:g}")
        inputs["upper"] = np.where(flags == 1, np.inf, values)
    outcomes.inputs = inputs or None
    return outcomes


def _beside(outcomes: Column, x: Any, values: Any, name: str) -> Column:
    """A column of numbers with one for each outcome."""
    if isinstance(values, str | bytes) or np.isscalar(values):
        raise TypeError(f"{name} must be a column with a value for each row, not {values!r:.40}")
    found = column(values, model("normal"))
    if found.rows != outcomes.rows:
        raise ValueError(f"there are {outcomes.rows} rows but {found.rows} values of {name}")
    check_index(lower_ends(x), values, name)
    return found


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

"""Select on a whole column at once."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._design import split
from flatleader._errors import InvalidValue
from flatleader._input import frame_columns
from flatleader._input.keys import group
from flatleader._model import Keywords, thread_count
from flatleader._selection import table
from flatleader._selection.batch import NOT_WITH_INPUTS, feed, lower_ends, resolved
from flatleader._selection.candidates import Criterion, fresh, with_season
from flatleader._selection.fits import Fits
from flatleader._selection.given.contest import Contest
from flatleader._selection.given.whole import select_given
from flatleader._selection.intervals import Intervals
from flatleader._selection.reasons import Blame
from flatleader._selection.result import Selection
from flatleader._selection.table import Selections
from flatleader.families import FamilyLike


@overload
def select(
    x: Sequence[Any] | NDArray[np.number[Any] | np.bool | np.str_] | Intervals,
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    by: None = None,
    weights: Any = None,
    censored: Any = None,
    means: tuple[float, float] | None = None,
    p_values: bool = False,
    subsets: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Selection: ...
@overload
def select(
    x: Any,
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    by: None = None,
    weights: Any = None,
    censored: Any = None,
    means: tuple[float, float] | None = None,
    p_values: bool = False,
    subsets: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Any: ...
@overload
def select(
    x: Any,
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    by: Any,
    weights: Any = None,
    censored: Any = None,
    means: tuple[float, float] | None = None,
    p_values: bool = False,
    subsets: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Selections: ...
def select(
    x: Any,
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    by: Any = None,
    weights: Any = None,
    censored: Any = None,
    means: tuple[float, float] | None = None,
    p_values: bool = False,
    subsets: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Any:
    """Rank distributions by how briefly they describe `x`.

    Missing values are skipped. A family that cannot describe the rest is excluded, with a reason.

    Args:
        x: A column of numbers, booleans or labels, a dataframe of such columns, or `Intervals`.
            With a dataframe, the keywords that hold a value for each row may name its columns.
        families: The candidates. By default they are chosen to suit the data.
        criterion: What to minimise, in nats. "mdl" is the even mixture of "flattened" and "bic".
            "flattened", "plugin" and "bayes" are the codelengths of those forecasts. "nml" is the
            normalised maximum likelihood. "ml" is the hindsight loss; "aic" adds k to that, and
            "bic" (k/2)·log n.
        by: A key for each row, or several columns of them, to select for each key.
        weights: How many times each value occurred, as in a frequency table.
        censored: True where the value is only a lower limit: "at least this".
        means: For "nml", the range (low, high) of the mean, for the families that need one.
        p_values: Whether to test each family as the data are read, which takes far longer than
            the ranking. See `Selection.p_values`. A table gains the winner's `p_value`.
        subsets: Sets of `covariates` to rank too: lists of their names, or True to search.
        threads: The most threads to use; every core by default.
        **options: `strategy`, `start`, `warmup` and `half_life`, as for `Predictor`. With
            `half_life` only the forecasts are ranked, among families that you name.
            `exposure`, `trials` and `covariates` are as for `score`. `time` and `season` are for
            the candidate "auto".

    Returns:
        A `Selection`. With `by`, or for a dataframe, a table of `Selections`. With
        `exposure`, `trials` or `covariates`, a `RegressionSelection`, or a `Table` of winners.
    """
    if isinstance(x, str | bytes):
        raise TypeError(f"select takes the values of a column, not a name such as {x[:40]!r}")
    families = with_season(families, options.pop("season", None))
    x, by, weights, censored, given = resolved(x, by, weights, censored, split(options))
    if given or subsets is not None:
        if weights is not None or censored is not None or means or p_values:
            raise ValueError(NOT_WITH_INPUTS)
        rules = functools.partial(Contest, families, subsets, criterion, options)
        return select_given(x, given, by, thread_count(threads), rules)
    # Models alone need no sketch, so it can wait until the fit is checked or drawn.
    sketch = weights is not None or censored is not None or isinstance(x, Intervals)
    native = fresh(families, criterion, means, options, p_values=p_values, sketch=sketch)
    count, inputs = thread_count(threads), (weights, censored)
    if by is not None:
        groups = group(by, None, count, x=lower_ends(x))
        return table.of_keys(native, groups.table, feed(native, x, groups, count, *inputs), count)
    if native.width == 1 and (columns := frame_columns(x)) is not None:
        each = [(name, _of_column(one, native, count, inputs)) for name, one in columns]
        return table.of_columns(each)
    return _of_series(x, native, count, inputs)


def _of_series(
    x: Any, native: _native.Selector, threads: int, inputs: tuple[Any, ...] = ()
) -> Selection:
    rows = feed(native, x, None, threads, *inputs)
    return Selection(*Fits(native, lambda: rows(0), threads).fields())


def _of_column(
    x: Any, native: _native.Selector, threads: int, inputs: tuple[Any, ...]
) -> Selection:
    """One unreadable column, of dates say, does not stop the rest of a dataframe."""
    try:
        return _of_series(x, native.copy(), threads, inputs)
    except InvalidValue as error:
        return unreadable(_of_series((), native.copy(), threads), error)


def unreadable(empty: Selection, error: InvalidValue) -> Selection:
    """The selection of no rows, with `error` as the reason for every exclusion."""
    reason = Blame.of(error.row, error.value, error.reason)
    return dataclasses.replace(empty, excluded=dict.fromkeys(empty.excluded, reason), reason=reason)

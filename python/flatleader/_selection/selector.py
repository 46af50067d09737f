"""Select on a stream, or on a whole column at once."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._checkpoint import Checkpoint
from flatleader._design import split
from flatleader._errors import InvalidValue
from flatleader._input import frame_columns
from flatleader._input.keys import as_column, group, lasting
from flatleader._input.named import has_names, without_named
from flatleader._model import Keywords, Options, thread_count
from flatleader._selection import table
from flatleader._selection.batch import feed, lower_ends
from flatleader._selection.candidates import Criterion, described, fresh, with_season
from flatleader._selection.fits import Fits
from flatleader._selection.given import select_given
from flatleader._selection.intervals import Intervals
from flatleader._selection.reasons import Blame
from flatleader._selection.result import Selection
from flatleader._selection.table import Selections
from flatleader._table import Table
from flatleader.families import FamilyLike


class SelectionSummary:
    """All that a selector needs to know of some consecutive rows. It never changes, and pickles.

    `Selector.summarise` makes one. Merge the summaries of the parts in order, score each part
    with `Selector.after` the summary before it, and `Selector.append` those in order.
    """

    __module__ = "flatleader"

    def __init__(self, native: _native.Selector) -> None:
        self._progress = native

    def merge(self, later: "SelectionSummary") -> "SelectionSummary":
        """The summary of these rows followed by those of `later`. It is also `self + later`."""
        if not isinstance(later, SelectionSummary):
            raise TypeError(f"expected a SelectionSummary, not a {type(later).__name__}")
        return SelectionSummary(self._progress.merge(later._progress))

    def subset(self, keys: Any) -> "SelectionSummary":
        """The summary of these keys alone, which is all that a part with these keys needs."""
        return SelectionSummary(self._progress.subset(lasting(keys)))

    def __add__(self, later: object) -> "SelectionSummary":
        return self.merge(later) if isinstance(later, SelectionSummary) else NotImplemented


class Selector(Checkpoint):
    """`select` for data that arrive in batches, in memory bounded by the number of keys.

    Any split into batches gives the same selection. A call that raises changes nothing. It copies,
    pickles and saves as a `Predictor` does. The arguments are those of `select`.
    """

    __module__ = "flatleader"
    __slots__ = ("_native", "_threads")
    __reduce__ = object.__reduce__  # type: ignore[assignment]

    def __init__(
        self,
        families: Iterable[FamilyLike] | None = None,
        *,
        criterion: Criterion = "mdl",
        means: tuple[float, float] | None = None,
        p_values: bool = False,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        families = with_season(families, options.pop("season", None))
        self._native = fresh(families, criterion, means, options, p_values=p_values)
        self._threads = thread_count(threads)

    @classmethod
    def _of(cls, native: _native.Selector, threads: int | None) -> Self:
        selector = cls.__new__(cls)
        selector._native, selector._threads = native, thread_count(threads)
        return selector

    def __getstate__(self) -> tuple[_native.Selector, int]:
        return self._native.copy(), self._threads

    def __setstate__(self, state: tuple[_native.Selector, int]) -> None:
        self._native, self._threads = state

    @property
    def spec(self) -> dict[str, Any]:
        """Its candidates and criterion as data: the `model` of saved state."""
        return dict(json.loads(self._native.spec))

    def to_json(self) -> str:
        return self._native.to_json()

    @classmethod
    def from_json(cls, text: str, *, threads: int | None = None) -> Self:
        return cls._of(_native.Selector.from_json(text), threads)

    def update(self, x: Any, by: Any = None, *, weights: Any = None, censored: Any = None) -> None:
        """Score a batch. Give `by`, a key for each row, every time or never."""
        feed(self._native, x, by, self._threads, weights, censored)

    def result(self) -> Any:
        """The `Selection` so far, or with keys the table of `Selections`."""
        native = self._native.copy()
        keys = native.keys()
        if keys is None:
            return Selection(*Fits(native, None, self._threads).fields())
        return table.of_keys(
            native, lambda rest: Table({"key": as_column(keys), **rest}), None, self._threads
        )

    def summarise(
        self, x: Any, by: Any = None, *, weights: Any = None, censored: Any = None
    ) -> SelectionSummary:
        """The summary of `x` alone, for these candidates. The selector does not change."""
        part = self._native.fresh()
        feed(part, x, by, self._threads, weights, censored, is_scored=False)
        return SelectionSummary(part)

    @classmethod
    def after(cls, summary: SelectionSummary, *, threads: int | None = None) -> Self:
        """A selector for the rows that follow `summary`. It has no result until it is appended."""
        if not isinstance(summary, SelectionSummary):
            raise TypeError(f"expected a SelectionSummary, not a {type(summary).__name__}")
        return cls._of(summary._progress.copy(), threads)

    def append(self, later: "Selector") -> None:
        """Add the findings of `later`, which began `after` the summary of the rows seen here."""
        if not isinstance(later, Selector):
            raise TypeError(f"expected a Selector, not a {type(later).__name__}")
        self._native.append(later._native)

    def __repr__(self) -> str:
        chosen = described(self._native.spec)
        families = "" if chosen.is_automatic else f"{list(chosen.families)}, "
        return f"Selector({families}criterion={chosen.criterion!r})"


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
    given = {"by": by, "weights": weights, "censored": censored, **split(options)}
    x = without_named(x, given) if has_names(given) else x
    by, weights, censored = given.pop("by"), given.pop("weights"), given.pop("censored")
    given = {name: data for name, data in given.items() if data is not None}
    if given or subsets is not None:
        if weights is not None or censored is not None or means or p_values:
            raise ValueError(
                "a selection with inputs takes no weights, censored, means or p_values"
            )
        return select_given(x, families, given, subsets, criterion, by, threads, options)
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

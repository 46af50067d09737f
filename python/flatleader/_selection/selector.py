"""Select on a stream, or on a whole column at once."""

import dataclasses
import threading
from collections.abc import Iterable, Sequence
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from flatleader._columns import frame_columns
from flatleader._errors import InvalidValue
from flatleader._keys import as_column, group, lasting
from flatleader._model import Options, thread_count
from flatleader._selection import refutation, table
from flatleader._selection.contest import Contest, Criterion, contest
from flatleader._selection.progress import Progress
from flatleader._selection.result import Selection
from flatleader._selection.series import Series
from flatleader._selection.table import Selections
from flatleader._table import Table
from flatleader.families import FamilyLike


class SelectionSummary:
    """All that a selector needs to know of some consecutive rows. It never changes, and pickles.

    `Selector.summarise` makes one. Merge the summaries of the parts in order, score each part
    with `Selector.after` the summary before it, and `Selector.append` those in order.
    """

    __module__ = "flatleader"

    def __init__(self, progress: Progress) -> None:
        self._progress = Progress(progress.contest, progress.native)

    def merge(self, later: "SelectionSummary") -> "SelectionSummary":
        """The summary of these rows followed by those of `later`. It is also `self + later`."""
        if not isinstance(later, SelectionSummary):
            raise TypeError(f"expected a SelectionSummary, not a {type(later).__name__}")
        own = self._progress
        return SelectionSummary(Progress(own.contest, own.native.merge(later._progress.native)))

    def subset(self, keys: Any) -> "SelectionSummary":
        """The summary of these keys alone, which is all that a part with these keys needs."""
        own = self._progress
        return SelectionSummary(Progress(own.contest, own.native.subset(lasting(keys))))

    def __add__(self, later: object) -> "SelectionSummary":
        return self.merge(later) if isinstance(later, SelectionSummary) else NotImplemented


class Selector:
    """`select` for data that arrive in batches, in memory bounded by the number of keys.

    Any split into batches gives the same selection. A call that raises changes nothing. It copies
    and pickles. The arguments are those of `select`.
    """

    __module__ = "flatleader"
    __slots__ = ("_lock", "_progress", "_threads")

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
        chosen = contest(families, criterion, means, options)
        self.__setstate__((_fresh(chosen, p_values), thread_count(threads)))

    def __getstate__(self) -> tuple[Progress, int]:
        with self._lock:
            return self._progress.copy(), self._threads

    def __setstate__(self, state: tuple[Progress, int]) -> None:
        self._progress, self._threads = state
        self._lock = threading.RLock()

    def update(self, x: Any, by: Any = None) -> None:
        """Score a batch. Give `by`, a key for each row, every time or never."""
        with self._lock:
            self._progress.learn(x, by, self._threads, is_scored=True)

    def result(self) -> Any:
        """The `Selection` so far, or with keys the table of `Selections`."""
        progress, threads = self.__getstate__()
        keys = progress.native.keys()
        if keys is None:
            return Series(progress).selection()
        return table.of_keys(
            progress, lambda rest: Table({"key": as_column(keys), **rest}), None, threads
        )

    def summarise(self, x: Any, by: Any = None) -> SelectionSummary:
        """The summary of `x` alone, for these candidates. The selector does not change."""
        chosen = self._progress.contest
        part = Progress(chosen, chosen.start())
        part.learn(x, by, self._threads, is_scored=False)
        return SelectionSummary(part)

    @classmethod
    def after(cls, summary: SelectionSummary, *, threads: int | None = None) -> Self:
        """A selector for the rows that follow `summary`. It has no result until it is appended."""
        if not isinstance(summary, SelectionSummary):
            raise TypeError(f"expected a SelectionSummary, not a {type(summary).__name__}")
        selector = cls.__new__(cls)
        selector.__setstate__((summary._progress.copy(), thread_count(threads)))
        return selector

    def append(self, later: "Selector") -> None:
        """Add the findings of `later`, which began `after` the summary of the rows seen here."""
        if not isinstance(later, Selector):
            raise TypeError(f"expected a Selector, not a {type(later).__name__}")
        findings, _ = later.__getstate__()
        with self._lock:
            self._progress.append(findings)

    def __repr__(self) -> str:
        chosen = self._progress.contest
        families = f"{list(chosen.families)}, " if chosen.families else ""
        return f"Selector({families}criterion={chosen.criterion!r})"


@overload
def select(
    x: Sequence[Any] | NDArray[np.number[Any] | np.bool | np.str_],
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    by: None = None,
    means: tuple[float, float] | None = None,
    p_values: bool = False,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Selection: ...
@overload
def select(
    x: Any,
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    by: None = None,
    means: tuple[float, float] | None = None,
    p_values: bool = False,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any: ...
@overload
def select(
    x: Any,
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    by: Any,
    means: tuple[float, float] | None = None,
    p_values: bool = False,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Selections: ...
def select(
    x: Any,
    families: Iterable[FamilyLike] | None = None,
    *,
    criterion: Criterion = "mdl",
    by: Any = None,
    means: tuple[float, float] | None = None,
    p_values: bool = False,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """Rank distributions by how briefly they describe `x`.

    Missing values are skipped. A family that cannot describe the rest is excluded, with a reason.

    Args:
        x: A column of numbers, booleans or labels, or a dataframe of such columns.
        families: The candidates. By default they are chosen to suit the data.
        criterion: What to minimise, in nats. "mdl" is the even mixture of "flattened" and "bic".
            "flattened", "plugin" and "bayes" are the codelengths of those forecasts. "nml" is the
            normalised maximum likelihood. "ml" is the hindsight loss; "aic" adds k to that, and
            "bic" (k/2)·log n.
        by: A key for each row, or several columns of them, to select for each key.
        means: For "nml", the range (low, high) of the mean, for the families that need one.
        p_values: Whether to test each family as the data are read, which takes far longer than
            the ranking. See `Selection.p_values`. A table gains the winner's `p_value`.
        threads: The most threads to use; every core by default.
        **options: `strategy`, `start`, `warmup` and `half_life`, as for `Predictor`. With
            `half_life` only the forecasts are ranked, among families that you name.

    Returns:
        A `Selection`. With `by`, or for a dataframe, a table of `Selections`.
    """
    if isinstance(x, str | bytes):
        raise TypeError(f"select takes the values of a column, not a name such as {x[:40]!r}")
    chosen, count = contest(families, criterion, means, options), thread_count(threads)
    if by is not None:
        progress, groups = _fresh(chosen, p_values), group(by, None, count, x=x)
        values = progress.learn(x, groups, count, is_scored=True)
        return table.of_keys(progress, groups.table, values, count)
    if chosen.width == 1 and (columns := frame_columns(x)) is not None:
        return table.of_columns(
            [(name, _of_column(one, chosen, count, p_values)) for name, one in columns]
        )
    return _of_series(x, chosen, count, p_values)


def _fresh(chosen: Contest, p_values: bool) -> Progress:
    tests = refutation.start(chosen, chosen.runners) if p_values else None
    return Progress(chosen, chosen.start(), tests=tests)


def _of_series(x: Any, chosen: Contest, threads: int, p_values: bool) -> Selection:
    progress = _fresh(chosen, p_values)
    values = progress.learn(x, None, threads, is_scored=True)
    return Series(progress, lambda: values(0)).selection()


def _of_column(x: Any, chosen: Contest, threads: int, p_values: bool) -> Selection:
    """One unreadable column, of dates say, does not stop the rest of a dataframe."""
    try:
        return _of_series(x, chosen, threads, p_values)
    except InvalidValue as error:
        return unreadable(_of_series((), chosen, threads, p_values), error)


def unreadable(empty: Selection, error: InvalidValue) -> Selection:
    """The selection of no rows, with `error` as the reason for every exclusion."""
    excluded = dict.fromkeys(empty.excluded, str(error))
    return dataclasses.replace(empty, excluded=excluded, reason=str(error))

"""What a selection has learnt so far: the crate's state, and what only Python knows of labels."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from flatleader import _native
from flatleader._columns import Column, Survey, column, survey
from flatleader._columns.cells import is_number
from flatleader._columns.labels import looked_up
from flatleader._columns.readers import BATCH
from flatleader._keys import Grouping, group
from flatleader._model import model
from flatleader._selection import labels, refutation
from flatleader._selection.contest import Contest
from flatleader._selection.labels import Counts
from flatleader._selection.rules import Kind


@dataclass(slots=True)
class Progress:
    """The state of every series.

    Attributes:
        contest: Who competes.
        native: The candidates' states.
        holds: Which of numbers, booleans and labels the batches have held.
        labels: The counts of the labels, by the number of their series.
        tests: The running test of each candidate, by the number of the series, if asked for.
    """

    contest: Contest
    native: _native.Selector
    holds: frozenset[str] = frozenset()
    labels: dict[int, Counts | None] = field(default_factory=dict)
    tests: refutation.Tests | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        own = self.copy()
        return _restore, (own.contest, own.native.state(), own.holds, own.labels, own.tests)

    @property
    def declared(self) -> Kind | None:
        """Labels or booleans, where the column's type says so."""
        if self.holds == {"labels"}:
            return Kind.LABELS
        return Kind.BOOLEANS if self.holds == {"booleans"} else None

    def copy(self) -> "Progress":
        """A copy that later batches do not change."""
        counts = {series: own and dict(own) for series, own in self.labels.items()}
        return Progress(
            self.contest, self.native.copy(), self.holds, counts, copy.deepcopy(self.tests)
        )

    def only(self, series: int) -> "Progress":
        """One series, as series 0 of a copy."""
        counts = self.labels.get(series, {})
        tests = self.tests and {name: test[series] for name, test in self.tests.items()}
        return Progress(
            self.contest, self.native.only(series), self.holds, {0: counts and dict(counts)}, tests
        )

    def learn(self, x: Any, by: Any, threads: int, *, is_scored: bool) -> Callable[[int], Any]:
        """Take in a batch, and return a function that gives the values of each of its groups."""
        seen = self._survey(x)
        groups = None if by is None else group(by, seen.column.rows, threads, x=x)
        keys = None if groups is None else groups.with_keys()
        holds = _together(self.holds, {seen.kind} if _has_values(seen) else set())
        self.native.feed(seen.column.values, threads, keys, is_scored)
        self.holds = holds
        if seen.labels and seen.codes is not None:
            series = [0] if keys is None else self.native.find(keys[1])
            codes = None if groups is None else groups.native.codes()
            for own, counts in labels.count(seen.labels, seen.codes, codes):
                labels.add(self.labels, series[own], counts)
        if self.tests:
            numbers = None
            if groups is not None and keys is not None:
                numbers = group(np.array(self.native.find(keys[1]), int)[groups.native.codes()])
            rows = refutation.as_rows(seen.column.floats(), self.contest)
            refutation.feed(self.tests, rows, numbers)
        return lambda number: _values(seen, groups, number)

    def append(self, later: "Progress") -> None:
        """Add the findings of the rows that come next."""
        if self.tests is not None:
            raise ValueError("p-values read a series in order, so parts cannot be appended")
        holds = _together(self.holds, later.holds)
        self.native.append(later.native)
        self.holds = holds
        if later.labels:
            keys = later.native.keys()
            series = [0] if keys is None else self.native.find(_native.Keys(keys))
            for own, counts in later.labels.items():
                labels.add(self.labels, series[own], counts)

    def _survey(self, x: Any) -> Survey:
        """The batch, with numbers standing in for any labels."""
        contest = self.contest
        if contest.width > 1:
            return Survey("numbers", column(x, next(filter(None, contest.runners.values()))))
        seen = survey(x)
        if seen.labels is None or seen.codes is None:
            return seen
        # Numbers in a categorical type are numbers to families that the caller has named.
        if contest.families and all(map(is_number, seen.labels)):
            return Survey("numbers", column(x, model("normal")))
        numbers = [contest.stand_ins.get(label, np.inf) for label in seen.labels]
        standing_in = Column(looked_up(seen.codes, numbers), seen.column.rows)
        return Survey("labels", standing_in, seen.labels, seen.codes)


def _restore(
    contest: Contest, state: str, holds: frozenset[str], counts: Any, tests: Any
) -> Progress:
    native = contest.start()
    native.restore(state)
    return Progress(contest, native, holds, counts, tests)


def _has_values(seen: Survey) -> bool:
    """Whether any is not missing. A batch with none says nothing of the column's type."""
    values = seen.column.values
    if isinstance(values, np.ndarray) and values.size and values[0] == values[0]:
        return True
    blocks = (seen.column.floats(start, start + BATCH) for start in range(0, values.size, BATCH))
    return not all(np.isnan(block).all() for block in blocks)


def _together(earlier: frozenset[str], later: set[str] | frozenset[str]) -> frozenset[str]:
    both = earlier | later
    if "labels" in both and len(both) > 1:
        raise ValueError("some batches hold labels and others numbers: give them all one type")
    return both


def _values(seen: Survey, groups: Grouping | None, number: int) -> Any:
    values = seen.column.floats()
    if groups is None:
        return values
    return values.reshape(seen.column.rows, -1)[groups.native.codes() == number].ravel()

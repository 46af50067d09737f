"""The scan as a task graph: summarise each part, merge in order, score each from the one before.

A model that has no summaries takes its parts in turn, each from a copy of the state before it.

No task changes its arguments, so Dask may run any of them again after losing a worker.
"""

import contextlib
import copy
from collections.abc import Callable, Iterator, Mapping
from operator import getitem
from typing import Any, NamedTuple, TypeAlias

from dask.task_spec import DataNode, Task, TaskRef

from flatleader._errors import InvalidValue
from flatleader._input.keys import group

Layer: TypeAlias = dict[Any, Any]


class Part(NamedTuple):
    """A partition's outcomes and keys. If it was sorted, `origins` has each row's old position.

    `inputs` are its other keywords with a value for each row, such as `exposure`.
    """

    x: Any
    by: Any = None
    origins: Any = None
    inputs: Mapping[str, Any] = {}


class Job(NamedTuple):
    """What is run over the parts.

    Attributes:
        fresh: A `Predictor`, a `Selector` or another stream that has seen nothing.
        summarise: Gives the summary of `x` and `by` for it. Without one, the parts run in turn.
        after: Gives the learner that follows a summary.
        learn: Has such a learner score a part.
        is_keyed: Whether the parts have keys.
        empty: The `inputs` of a part that has no rows.
    """

    fresh: Any
    summarise: Callable[..., Any] | None
    after: Callable[[Any], Any]
    learn: Callable[[Any, Part], object]
    is_keyed: bool
    empty: Mapping[str, Any] = {}


class PerRow(NamedTuple):
    """The `results` of a learner on a part, in the part's own type.

    Regrets and mixtures depend on how the earlier rows scored, so they have `needs_totals`, which
    costs one more pass.
    """

    results: Callable[[Any, Part], Any]
    needs_totals: bool


class _Failure(NamedTuple):
    """An error that waits until the rows before its part are counted."""

    error: InvalidValue
    origins: Any


class _Own(NamedTuple):
    """A part's summary or `_Failure`, and its distinct keys."""

    summary: Any
    keys: Any
    rows: int


class _Before(NamedTuple):
    """A summary or a learner of all the rows before a part."""

    state: Any
    rows: int


class Scan:
    """Builds the tasks for `count` parts. `part(key, i)` is the task that makes one."""

    def __init__(self, name: str, job: Job, count: int, part: Callable[[Any, int], Task]) -> None:
        self._name, self._job, self._count = name, job, count
        self._layer: Layer = {}
        for i in range(count):
            self._layer[self._key("part", i)] = part(self._key("part", i), i)
        if job.summarise is None:
            return
        self._start("merged", job.summarise([], by=[] if job.is_keyed else None, **job.empty))
        for i in range(count):
            self._add("own", i, _summarise, job.summarise, self._ref("part", i))
            self._add("merged", i + 1, _merge, self._ref("merged", i), self._ref("own", i))
            self._add("start", i, _narrow, self._ref("merged", i), self._ref("own", i))

    def total(self) -> Layer:
        """Tasks that end in the key `name`: the learner of all the rows."""
        if self._job.summarise is None:
            self._add_turns(self._job.learn)
        else:
            self._add_totals()
        self._layer[self._name] = Task(self._name, _state, self._ref("total", self._count))
        return self._layer

    def per_row(self, wanted: PerRow) -> Layer:
        """Tasks that end in the keys `(name, i)`: the results for each part."""
        results, needs_totals = wanted
        if self._job.summarise is None:
            self._add_turns(results)
            for i in range(self._count):
                self._layer[self._name, i] = Task((self._name, i), getitem, self._ref("turn", i), 1)
            return self._layer
        if needs_totals:
            self._add_totals()
        for i in range(self._count):
            resume, start = self._job.after, self._ref("start", i)
            if needs_totals:
                self._add("resumed", i, _narrow, self._ref("total", i), self._ref("own", i))
                resume, start = copy.copy, self._ref("resumed", i)
            key = self._name, i
            self._layer[key] = Task(key, _per_row, results, resume, start, self._ref("part", i))
        return self._layer

    def _add_totals(self) -> None:
        self._start("total", self._job.fresh)
        for i in range(self._count):
            self._add("scored", i, _score, self._job, self._ref("start", i), self._ref("part", i))
            self._add("total", i + 1, _append, self._ref("total", i), self._ref("scored", i))

    def _add_turns(self, act: Callable[[Any, Part], Any]) -> None:
        self._start("total", self._job.fresh)
        for i in range(self._count):
            self._add("turn", i, _turn, act, self._ref("total", i), self._ref("part", i))
            self._add("total", i + 1, getitem, self._ref("turn", i), 0)

    def _key(self, stage: str, i: int) -> tuple[str, int]:
        return f"{stage}-{self._name}", i

    def _ref(self, stage: str, i: int) -> TaskRef:
        return TaskRef(self._key(stage, i))

    def _start(self, stage: str, state: Any) -> None:
        self._layer[self._key(stage, 0)] = DataNode(self._key(stage, 0), _Before(state, 0))

    def _add(self, stage: str, i: int, function: Callable[..., Any], *arguments: Any) -> None:
        self._layer[self._key(stage, i)] = Task(self._key(stage, i), function, *arguments)


def _placed(error: InvalidValue, before: int, origins: Any) -> InvalidValue:
    """The error with its row in the whole column."""
    row = before + error.row if origins is None else int(origins[error.row])
    return InvalidValue(row, error.value, error.reason)


@contextlib.contextmanager
def _global_rows(before: _Before, part: Part) -> Iterator[None]:
    try:
        yield
    except InvalidValue as error:
        raise _placed(error, before.rows, part.origins) from None


def _summarise(summarise: Callable[..., Any], part: Part) -> _Own:
    groups = None if part.by is None else group(part.by, len(part.x), 1)
    try:
        summary = summarise(part.x, by=groups, **part.inputs)
    except InvalidValue as error:
        summary = _Failure(error, part.origins)
    return _Own(summary, None if groups is None else groups.keys, len(part.x))


def _checked(before: _Before, own: _Own) -> Any:
    if isinstance(own.summary, _Failure):
        raise _placed(own.summary.error, before.rows, own.summary.origins)
    return own.summary


def _merge(before: _Before, own: _Own) -> _Before:
    return _Before(before.state.merge(_checked(before, own)), before.rows + own.rows)


def _narrow(before: _Before, own: _Own) -> _Before:
    """Only the keys that a part has travel to it."""
    _checked(before, own)
    return before if own.keys is None else _Before(before.state.subset(own.keys), before.rows)


def _score(job: Job, before: _Before, part: Part) -> _Before:
    later = job.after(before.state)
    with _global_rows(before, part):
        job.learn(later, part)
    return _Before(later, before.rows + len(part.x))


def _append(before: _Before, scored: _Before) -> _Before:
    total = copy.copy(before.state)
    total.append(scored.state)
    return _Before(total, scored.rows)


def _per_row(
    results: Callable[[Any, Part], Any], resume: Callable[[Any], Any], before: _Before, part: Part
) -> Any:
    with _global_rows(before, part):
        return results(resume(before.state), part)


def _turn(act: Callable[[Any, Part], Any], before: _Before, part: Part) -> tuple[_Before, Any]:
    learner = copy.copy(before.state)
    with _global_rows(before, part):
        return _Before(learner, before.rows + len(part.x)), act(learner, part)


def _state(before: _Before) -> Any:
    return before.state

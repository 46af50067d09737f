"""Scoring one series in parts, on as many machines as you like."""

from typing import Any, NoReturn, Self, Unpack

from numpy.typing import NDArray

from flatleader import _native
from flatleader._checkpoint import Checkpoint
from flatleader._design import split
from flatleader._input import Column
from flatleader._input.keys import Grouping, as_column, lasting
from flatleader._learner import Arrays, How, Learner, Once
from flatleader._model import Keywords, Model, model, thread_count
from flatleader.families import Family, FamilyLike


class Summary(Checkpoint):
    """All that a forecast needs to know of some consecutive rows. It never changes.

    `summarise` makes one. Merge the summaries of the parts in order, score each part with
    `Predictor.after` the summary before it, and `Predictor.append` those in order.
    """

    __module__ = "flatleader"
    __slots__ = ("_native",)

    def __init__(self, native: _native.Summary) -> None:
        self._native = native

    @property
    def family(self) -> Family:
        """The family that it is a summary for."""
        return Model.of(self._native.model).family

    @property
    def rows(self) -> int:
        """The number of rows, missing ones included."""
        return self._native.rows

    @property
    def keys(self) -> NDArray[Any] | None:
        """The keys in order of first appearance, or None if the rows had none."""
        keys = self._native.keys()
        return None if keys is None else as_column(keys)

    def merge(self, later: "Summary") -> "Summary":
        """The summary of these rows followed by those of `later`. It is also `self + later`."""
        if not isinstance(later, Summary):
            raise TypeError(f"expected a Summary, not a {type(later).__name__}")
        return Summary(self._native.merge(later._native))

    def subset(self, keys: Any) -> "Summary":
        """The summary of these keys alone, which is all that a part with these keys needs."""
        return Summary(self._native.subset(lasting(keys)))

    def to_json(self) -> str:
        return self._native.to_json()

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(_native.Summary.from_json(text))

    def __add__(self, later: object) -> "Summary":
        return self.merge(later) if isinstance(later, Summary) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return self._native == other._native if isinstance(other, Summary) else NotImplemented

    def __repr__(self) -> str:
        count = self._native.key_count
        return (
            f"Summary({self.family!r}, rows={self.rows}{f', keys={count}' * (count is not None)})"
        )


def summarise(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Summary:
    """Check and learn `x` without scoring it. The keywords are those of `score`."""
    inputs = split(options)
    once = Once(model(family, **options), threads)
    outcomes, groups = once._read(x, by, inputs)
    native, keys = (
        (outcomes.model or once._model).native,
        None if groups is None else groups.with_keys(),
    )
    return Summary(_native.Summary(native, outcomes.native, once._threads, keys))


class Continuation(Learner, Checkpoint):
    """A predictor that has learnt a summary, and scores only the rows that follow.

    `Predictor.after` makes one. It has no totals of its own: `Predictor.append` adds its findings
    to those of the earlier rows.
    """

    __module__ = "flatleader"
    __slots__ = ("_model", "_native", "_threads")

    def __init__(self, native: _native.Continuation, threads: int | None = None) -> None:
        self._model, self._threads = Model.of(native.model), thread_count(threads)
        self._native = native

    @property
    def score(self) -> NoReturn:
        """Raises `ValueError`, since the earlier rows were learnt but not scored."""
        raise ValueError(
            "a predictor that began at a summary has no score: append it to the predictor of the "
            "earlier rows"
        )

    def _pass(self, outcomes: Column, arrays: Arrays, groups: Grouping | None, how: How) -> None:
        if outcomes.model:
            raise ValueError("a covariate has a label that the summary lacks: declare every level")
        keys = None if groups is None else groups.with_keys()
        self._native.feed(outcomes.native, self._threads, arrays, keys, how)

    def to_json(self) -> str:
        return self._native.to_json()

    @classmethod
    def from_json(cls, text: str, *, threads: int | None = None) -> Self:
        return cls(_native.Continuation.from_json(text), threads)

    def __repr__(self) -> str:
        return f"Continuation({self.family!r})"

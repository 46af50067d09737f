"""Score a whole series in one call."""

from typing import Any, Unpack

import numpy as np

from flatleader import _native, _tails
from flatleader._columns import Column
from flatleader._keys import Grouping
from flatleader._learner import Arrays, Learner
from flatleader._model import Options, model, thread_count
from flatleader._score import Score
from flatleader.families import FamilyLike


class Once(Learner):
    """Starts afresh at every pass. With no state to keep, it never has to read the keys."""

    __slots__ = ()

    def __init__(self, family: FamilyLike, threads: int | None, options: Options) -> None:
        self._model, self._threads = model(family, **options), thread_count(threads)

    def _pass(self, outcomes: Column, arrays: Arrays, groups: Grouping | None) -> None:
        if groups is None:
            _native.Predictor(self._model.native).feed(outcomes.values, self._threads, arrays)
        else:
            groups.native.feed(self._model.native, outcomes.values, self._threads, arrays)

    def score(self, x: Any, by: Any) -> Any:
        outcomes, groups = self._read(x, by)
        if groups is not None:
            native = self._model.native
            return groups.table(groups.native.scores(native, outcomes.values, self._threads, True))
        predictor = _native.Predictor(self._model.native)
        predictor.feed(outcomes.values, self._threads)
        return Score.of(self._model, predictor)


def score(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """The codelength, regret and fitted parameters of `x` under `family`, as a `Score`.

    With `by`, which holds a key for each row, each key is a series of its own, and the result is
    a `Table` of one row for each. Missing values are skipped and counted. Any other value outside
    the family's support raises `InvalidValue`. The other keywords are those of `Predictor`.
    """
    return Once(family, threads, options).score(x, by)


def losses(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """Each outcome's loss in nats, predicted from earlier outcomes only.

    It is NaN in the warm-up and for missing values. The keywords are those of `score`.
    """
    return Once(family, threads, options)._per_row(x, "losses", by)


def regrets(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """The regret after each outcome: the codelength so far, less that of the best fixed member.

    It is NaN for missing values. The keywords are those of `score`.
    """
    return Once(family, threads, options)._per_row(x, "regrets", by)


def tails(
    x: Any,
    family: FamilyLike,
    side: _tails.Side = "upper",
    log: bool = False,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """The probability, under each outcome's forecast, of an outcome at least that extreme.

    `side` is "upper" for P(X >= x), "lower" for P(X <= x), or "both" for twice the smaller of
    them, up to 1. With `log` the result is the logarithm, which does not underflow. It is NaN in
    the warm-up and for missing values. The keywords are those of `score`.
    """
    once = Once(family, threads, options)
    wanted = _tails.needed(side, once._model)
    outcomes, groups = once._read(x, by)
    logs = _tails.combine(once._feed(outcomes, wanted, groups), side)
    return outcomes.wrap(logs if log else np.exp(logs, out=logs))

"""Score a whole series in one call."""

from typing import Any, Unpack, overload

import numpy as np

from flatleader import _native, _tails
from flatleader._learner import Once
from flatleader._model import Options, model
from flatleader._score import Score
from flatleader._table import Table
from flatleader.families import FamilyLike


@overload
def score(
    x: Any,
    family: FamilyLike,
    *,
    by: None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Score: ...
@overload
def score(
    x: Any, family: FamilyLike, *, by: Any, threads: int | None = None, **options: Unpack[Options]
) -> Table: ...
def score(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Score | Table:
    """The codelength, regret and fitted parameters of `x` under `family`, as a `Score`.

    With `by`, which holds a key for each row, each key is a series of its own, and the result is
    a `Table` of one row for each. Missing values are skipped and counted. Any other value outside
    the family's support raises `InvalidValue`. The other keywords are those of `Predictor`.
    """
    once = Once(model(family, **options), threads)
    outcomes, groups = once._read(x, by)
    native, count = once._model.native, once._threads
    if groups is not None:
        return groups.table(groups.native.scores(native, outcomes.native, count, True))
    predictor = _native.Predictor(native)
    predictor.feed(outcomes.native, count)
    return Score.of(once._model, predictor)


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
    return Once(model(family, **options), threads)._per_row(x, "losses", by)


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
    return Once(model(family, **options), threads)._per_row(x, "regrets", by)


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
    once = Once(model(family, **options), threads)
    wanted = _tails.needed(side, once._model)
    outcomes, groups = once._read(x, by)
    logs = _tails.combine(once._feed(outcomes, wanted, groups), side)
    return outcomes.wrap(logs if log else np.exp(logs, out=logs))

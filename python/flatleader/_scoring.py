"""Score a whole series in one call."""

from typing import Any, Unpack, overload

import numpy as np

from flatleader import _native, _tails
from flatleader._design import PLAIN, split
from flatleader._learner import Once
from flatleader._model import Keywords, model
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
    **options: Unpack[Keywords],
) -> Score: ...
@overload
def score(
    x: Any, family: FamilyLike, *, by: Any, threads: int | None = None, **options: Unpack[Keywords]
) -> Table: ...
def score(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Score | Table:
    """The codelength, regret and fitted parameters of `x` under `family`, as a `Score`.

    With `by`, which holds a key for each row, each key is a series of its own, and the result is
    a `Table` of one row for each. Missing values are skipped and counted. Any other value outside
    the family's support raises `InvalidValue`.

    `exposure` says what each count is a rate of, and `trials` what it is out of. `covariates` is a
    matrix, a dataframe or a dict of columns, and makes this a regression, whose `params` hold the
    `coefficients` and their `stderr`. If `x` is a dataframe, these and `by` may name its columns.
    The other keywords are those of `Predictor`.
    """
    inputs = split(options)
    once = Once(model(family, **options), threads)
    outcomes, groups = once._read(x, by, inputs)
    chosen = outcomes.model or once._model
    # One pass of a regression only estimates the hindsight. A whole column can be read again.
    native = (
        chosen.native.whole()
        if chosen.design is not PLAIN or not chosen.native.merges
        else chosen.native
    )
    count = once._threads
    if groups is not None:
        return groups.table(
            chosen.design.name_columns(groups.native.scores(native, outcomes.native, count, True))
        )
    predictor = _native.Predictor(native)
    predictor.feed(outcomes.native, count)
    return Score.of(chosen, predictor)


def losses(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Any:
    """Each outcome's loss in nats, predicted from earlier outcomes only.

    It is NaN in the warm-up and for missing values. The keywords are those of `score`.
    """
    inputs = split(options)
    return Once(model(family, **options), threads)._per_row(x, "losses", by, inputs)


def regrets(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Any:
    """The regret after each outcome: the codelength so far, less that of the best fixed member.

    It is NaN for missing values. The keywords are those of `score`.
    """
    inputs = split(options)
    return Once(model(family, **options), threads)._per_row(x, "regrets", by, inputs)


def tails(
    x: Any,
    family: FamilyLike,
    side: _tails.Side = "upper",
    log: bool = False,
    *,
    robust: bool = True,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Any:
    """The probability, given the earlier outcomes, of an outcome at least as extreme as each.

    It allows for the error in the estimate, so about a share α of outcomes from the family fall
    below α, from the first forecast on. An explicit `strategy` gives that forecast's own tails.

    `side` is "upper" for P(X >= x), "lower" for P(X <= x), or "both" for twice the smaller of
    them, up to 1. With `log` the result is the logarithm, which does not underflow. It is NaN in
    the warm-up and for missing values. With `robust`, later tails ignore an outcome whose own tail
    is below 1e-9, unless such outcomes persist. The other keywords are those of `score`.
    """
    inputs = split(options)
    once = Once(model(family, **options), threads)
    wanted = _tails.needed(side, once._model)
    outcomes, groups = once._read(x, by, inputs)
    logs = _tails.combine(once._feed(outcomes, wanted, groups, (robust, True)), side)
    return outcomes.wrap(logs if log else np.exp(logs, out=logs))

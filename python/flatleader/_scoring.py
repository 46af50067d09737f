"""Score a whole series in one call."""

from typing import Any, Unpack

import numpy as np

from flatleader import _tails
from flatleader._columns import column
from flatleader._model import Options
from flatleader._predictor import Predictor
from flatleader._score import Score
from flatleader.families import FamilyLike


def score(
    x: Any, family: FamilyLike, *, threads: int | None = None, **options: Unpack[Options]
) -> Score:
    """The codelength, regret and fitted parameters of `x` under `family`.

    Missing values are skipped and counted. Any other value outside the family's support raises
    `InvalidValue`. The keywords are those of `Predictor`.
    """
    predictor = Predictor(family, threads=threads, **options)
    predictor._feed(column(x, predictor._model))
    return predictor.score


def losses(
    x: Any, family: FamilyLike, *, threads: int | None = None, **options: Unpack[Options]
) -> Any:
    """Each outcome's loss in nats, predicted from earlier outcomes only.

    It is NaN in the warm-up and for missing values. The keywords are those of `Predictor`.
    """
    return Predictor(family, threads=threads, **options)._per_row(x, "losses")


def regrets(
    x: Any, family: FamilyLike, *, threads: int | None = None, **options: Unpack[Options]
) -> Any:
    """The regret after each outcome: the codelength so far, less that of the best fixed member.

    It is NaN for missing values. The keywords are those of `Predictor`.
    """
    return Predictor(family, threads=threads, **options)._per_row(x, "regrets")


def tails(
    x: Any,
    family: FamilyLike,
    side: _tails.Side = "upper",
    log: bool = False,
    *,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """The probability, under each outcome's forecast, of an outcome at least that extreme.

    `side` is "upper" for P(X >= x), "lower" for P(X <= x), or "both" for twice the smaller of
    them, up to 1. With `log` the result is the logarithm, which does not underflow. It is NaN in
    the warm-up and for missing values. The keywords are those of `Predictor`.
    """
    predictor = Predictor(family, threads=threads, **options)
    wanted = _tails.needed(side, predictor._model)
    outcomes = column(x, predictor._model)
    logs = _tails.combine(predictor._feed(outcomes, wanted), side)
    return outcomes.wrap(logs if log else np.exp(logs, out=logs))

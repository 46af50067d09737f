"""Tests and confidence bounds that stay valid however often you look."""

import json
from typing import Any, TypeAlias, Unpack

import numpy as np

from flatleader._design import Inputs, split
from flatleader._learner import Learner, Once
from flatleader._model import Keywords, Model, Options, check, model, probability
from flatleader._stream import Stream, built_on
from flatleader.families import FamilyLike, Normal

Limits: TypeAlias = tuple[float, float]


def _evidence_model(against: FamilyLike, using: FamilyLike | None, options: Options) -> Model:
    if using is None and options.get("season") is not None:
        raise ValueError('the default rivals take no season: for one that does, pass using="auto"')
    null = model(against, **options) if using is None else model(against)
    arguments = {"against": json.loads(null.native.spec)}
    if using is not None:
        rival = model(using, **options)
        if rival.family.labels not in (None, null.family.labels):
            raise ValueError("`using` must have the labels of `against`, in the same order")
        arguments["using"] = json.loads(rival.native.spec)
    return built_on(null.family, "evidence", arguments)


def _bounds_model(
    family: FamilyLike | None, level: float, bounds: Limits | None, options: Options
) -> Model:
    level = probability("level", level)
    if (family is None) == (bounds is None):
        raise ValueError("give either a family or bounds=(low, high), the range of the outcomes")
    if family is None:
        check(options)
        if given := [name for name, value in options.items() if value is not None]:
            raise ValueError(f"with bounds there are no forecasts, and so no {given[0]}")
        if np.shape(bounds) != (2,):  # type: ignore[arg-type]
            raise ValueError("bounds must be two numbers, (low, high)")
        limits = {"bounds": np.asarray(bounds, np.float64), "level": level}
        return built_on(Normal(), "confidence_sequence", limits)
    own = model(family, **options)
    arguments = {"family": json.loads(own.native.spec), "level": level}
    return built_on(own.family, "confidence_sequence", arguments)


def _bounds(learner: Learner, x: Any, by: Any, inputs: Inputs) -> tuple[Any, Any]:
    outcomes, groups = learner._read(x, by, inputs)
    results = learner._feed(outcomes, ["lower", "upper"], groups)
    return outcomes.wrap(results["lower"]), outcomes.wrap(results["upper"])


class Evidence(Stream):
    """`evidence` for a stream, in constant memory. The arguments are the same.

    If its first update has `by`, it keeps one test for each key, and every update needs `by`.
    A call that raises leaves it as it was.
    """

    __module__ = "flatleader"
    __slots__ = ()
    _KIND, _FAMILY = "evidence", "against"

    def __init__(
        self,
        against: FamilyLike,
        using: FamilyLike | None = None,
        *,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._hold(_evidence_model(against, using, options), threads)

    def update(self, x: Any, by: Any = None, **inputs: Unpack[Inputs]) -> Any:
        """Learn one outcome or a chunk, and return the log e-value after each outcome."""
        return self._predictor._per_row(x, "log_e", by, inputs)

    @property
    def log_e(self) -> Any:
        """The latest log e-value, or with keys a `Table` of `key`, `n` and `log_e`."""
        return self._latest("log_e")

    @property
    def p_value(self) -> Any:
        """One over the greatest e-value so far, or with keys a `Table` of `key`, `n`, `p_value`.

        If the family is right, this ever falls to α with probability at most α.
        """
        return self._latest("p_value")

    def _brief(self) -> str:
        return f"log_e={self.log_e:.2f}, p_value={self.p_value:.2g}"


class ConfidenceSequence(Stream):
    """`confidence_sequence` for a stream, in constant memory. The arguments are the same.

    If its first update has `by`, it keeps bounds for each key, and every update needs `by`.
    A call that raises leaves it as it was.
    """

    __module__ = "flatleader"
    __slots__ = ()
    _KIND, _FAMILY = "confidence_sequence", "family"

    def __init__(
        self,
        family: FamilyLike | None = None,
        level: float = 0.95,
        *,
        bounds: Limits | None = None,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._hold(_bounds_model(family, level, bounds, options), threads)

    def update(self, x: Any, by: Any = None, **inputs: Unpack[Inputs]) -> tuple[Any, Any]:
        """Learn one outcome or a chunk, and return the lower and upper bounds after each."""
        return _bounds(self._predictor, x, by, inputs)

    @property
    def bounds(self) -> Any:
        """The latest `(lower, upper)`, or with keys a `Table` of `key`, `n`, `lower`, `upper`."""
        return self._latest("lower", "upper")

    def _brief(self) -> str:
        return "lower={:.6g}, upper={:.6g}".format(*self.bounds)


def evidence(
    x: Any,
    against: FamilyLike,
    using: FamilyLike | None = None,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Any:
    """The running log e-value against the claim that `x` is independent draws from a family.

    It is the log of the forecast probability of the predicted outcomes, over the greatest
    likelihood that any member of `against` gives them. If the claim is true, it ever exceeds
    log(1/α) with probability at most α.

    It is 0 in the warm-up, NaN for missing values, inf from the first outcome outside the support
    of `against`, and −inf while that likelihood is unbounded or once `using` has ruled out an
    outcome.

    Args:
        x: The outcomes, in order.
        against: The family to test.
        using: The family that forecasts. The default is a panel of rivals with other shapes,
            heavier tails and drifting parameters, which depends on `against` alone.
        by: A key for each row. Each key is a series of its own.
        threads: The most threads to share the keys among.
        **options: `strategy`, `start`, `warmup` and `half_life` for `using`, or else for those
            default rivals that are of the family `against`. `exposure`, `trials` and `covariates`
            are as in `score`, for every family here. `time` and `season` are for a `using` of
            "auto".
    """
    inputs = split(options)
    return Once(_evidence_model(against, using, options), threads)._per_row(x, "log_e", by, inputs)


def confidence_sequence(
    x: Any,
    family: FamilyLike | None = None,
    level: float = 0.95,
    *,
    bounds: Limits | None = None,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> tuple[Any, Any]:
    """The `(lower, upper)` bounds on the mean after each outcome.

    Give a family with one unknown parameter, or "normal", or in place of a family the `bounds`
    `(low, high)` that no outcome can pass. If `x` is independent draws from the family, or from any
    distribution within `bounds`, then with probability `level` all of the bounds hold at once.

    The mean is that of the family's statistic: of x itself, except for
    `Normal(mean=…)` (the variance), `Laplace` (the scale), `Pareto` (1/shape) and `Weibull`
    (scale^shape). In the warm-up the bounds are the ends of its range, and for missing values NaN.

    `by` holds a key for each row. `strategy`, `start` and `warmup` choose the forecasts.
    With `exposure` the bounds are on the rate of "poisson", and with `trials` on the chance of
    "binomial".
    """
    inputs = split(options)
    return _bounds(Once(_bounds_model(family, level, bounds, options), threads), x, by, inputs)

"""Tests and confidence bounds that stay valid however often you look."""

import abc
import functools
import json
from typing import Any, ClassVar, Self, Unpack

import numpy as np

from flatleader import _native
from flatleader._checkpoint import Checkpoint
from flatleader._learner import Learner, Once
from flatleader._model import Model, Options, model, thread_count
from flatleader._predictor import Predictor
from flatleader._table import Table
from flatleader.families import Family, FamilyLike, from_spec, to_json


@functools.lru_cache(maxsize=32)
def _native_model(spec: str) -> _native.Model:
    return _native.Model(spec)


def _built_on(family: Family, kind: str, arguments: dict[str, Any]) -> Model:
    """A model of another kind, which reads outcomes as `family` does."""
    return Model.of(_native_model(to_json({"family": kind, "arguments": arguments})), family)


def _evidence_model(against: FamilyLike, using: FamilyLike | None, options: Options) -> Model:
    null = model(against, **options) if using is None else model(against)
    arguments = {"against": json.loads(null.native.spec)}
    if using is not None:
        rival = model(using, **options)
        if rival.family.labels not in (None, null.family.labels):
            raise ValueError("`using` must have the labels of `against`, in the same order")
        arguments["using"] = json.loads(rival.native.spec)
    return _built_on(null.family, "evidence", arguments)


def _bounds_model(family: FamilyLike, level: float, options: Options) -> Model:
    own = model(family, **options)
    arguments = {"family": json.loads(own.native.spec), "level": float(level)}
    return _built_on(own.family, "confidence_sequence", arguments)


def _log_e(learner: Learner, x: Any, by: Any) -> Any:
    outcomes, groups = learner._read(x, by)
    regrets = learner._feed(outcomes, ["regrets"], groups)["regrets"]
    return outcomes.wrap(np.subtract(0.0, regrets, out=regrets))


def _bounds(learner: Learner, x: Any, by: Any) -> tuple[Any, Any]:
    outcomes, groups = learner._read(x, by)
    results = learner._feed(outcomes, ["lower_tails", "upper_tails"], groups)
    return outcomes.wrap(results["lower_tails"]), outcomes.wrap(results["upper_tails"])


class _Monitor(Checkpoint):
    """The keys and checkpoints of a predictor, for a model that is not a family."""

    __slots__ = ("_predictor",)
    __iter__ = None  # Otherwise Python would iterate by trying the keys 0, 1, …

    _KIND: ClassVar[str]
    _FAMILY: ClassVar[str]  # The argument of the model that holds the family.
    _predictor: Predictor

    def _hold(self, model: Model, threads: int | None, state: Any = None) -> Self:
        self._predictor = object.__new__(Predictor)._hold(model, thread_count(threads), state)
        return self

    def _like(self, predictor: Predictor) -> Self:
        twin = object.__new__(type(self))
        twin._predictor = predictor
        return twin

    def _latest(self, *names: str) -> Any:
        """These of the model's figures, or with keys a table of them."""
        if self.is_keyed:
            table = self._predictor.score
            # A table of no keys has no columns for the figures.
            return Table({name: table[name] if len(table) else [] for name in ("key", "n", *names)})
        figures = self._predictor._native.score()[-1]
        return figures[names[0]] if len(names) == 1 else tuple(figures[name] for name in names)

    @property
    def family(self) -> Family:
        """The family that the data are supposed to come from."""
        return self._predictor.family

    @property
    def is_keyed(self) -> bool:
        """Whether it holds a series for each key, which its first update decides."""
        return self._predictor.is_keyed

    @property
    def spec(self) -> dict[str, Any]:
        """Its families and options as data: the `model` of saved state."""
        return self._predictor.spec

    @property
    def n(self) -> int:
        """The number of outcomes so far, over all keys, not counting missing ones."""
        if self.is_keyed:
            return int(self._predictor.score["n"].sum())
        return self._predictor._native.score()[0]

    def __getitem__(self, key: Any) -> Self:
        """A copy of the series of one key."""
        return self._like(self._predictor[key])

    def __contains__(self, key: Any) -> bool:
        return key in self._predictor

    def to_json(self) -> str:
        return self._predictor.to_json()

    @classmethod
    def from_json(cls, text: str, *, threads: int | None = None) -> Self:
        native, state = _native.load_predictor(text)
        spec = json.loads(native.spec)
        if spec["family"] != cls._KIND:
            raise ValueError(f"the saved state is of {spec['family']}, not of {cls._KIND}")
        family = from_spec(spec["arguments"][cls._FAMILY])
        return object.__new__(cls)._hold(Model.of(native, family), threads, state)

    def __copy__(self) -> Self:
        return self._like(self._predictor.__copy__())

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        keyed = self.is_keyed
        state = f"keys={len(self._predictor._keyed)}" if keyed else f"n={self.n}, {self._brief()}"
        return f"{type(self).__name__}({self.family!r}, {state})"

    @abc.abstractmethod
    def _brief(self) -> str:
        """The latest figures of a series without keys."""


class Evidence(_Monitor):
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

    def update(self, x: Any, by: Any = None) -> Any:
        """Learn one outcome or a chunk, and return the log e-value after each outcome."""
        return _log_e(self._predictor, x, by)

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


class ConfidenceSequence(_Monitor):
    """`confidence_sequence` for a stream, in constant memory. The arguments are the same.

    If its first update has `by`, it keeps bounds for each key, and every update needs `by`.
    A call that raises leaves it as it was.
    """

    __module__ = "flatleader"
    __slots__ = ()
    _KIND, _FAMILY = "confidence_sequence", "family"

    def __init__(
        self,
        family: FamilyLike,
        level: float = 0.95,
        *,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._hold(_bounds_model(family, level, options), threads)

    def update(self, x: Any, by: Any = None) -> tuple[Any, Any]:
        """Learn one outcome or a chunk, and return the lower and upper bounds after each."""
        return _bounds(self._predictor, x, by)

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
    **options: Unpack[Options],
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
            default rivals that are of the family `against`.
    """
    return _log_e(Once(_evidence_model(against, using, options), threads), x, by)


def confidence_sequence(
    x: Any,
    family: FamilyLike,
    level: float = 0.95,
    *,
    by: Any = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> tuple[Any, Any]:
    """The `(lower, upper)` bounds on the mean after each outcome, for a one-parameter family.

    If `x` is independent draws from the family, then with probability `level` all of the bounds
    hold at once. The mean is that of the family's statistic: of x itself, except for
    `Normal(mean=…)` (the variance), `Laplace` (the scale), `Pareto` (1/shape) and `Weibull`
    (scale^shape). In the warm-up the bounds are the ends of its range, and for missing values NaN.

    `by` holds a key for each row. `strategy`, `start` and `warmup` choose the forecasts.
    """
    return _bounds(Once(_bounds_model(family, level, options), threads), x, by)

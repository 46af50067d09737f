"""`compare` and its stream."""

import functools
import json
import threading
from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._compare.arms import Arms, plain
from flatleader._compare.result import FIGURES, Differences, verdict
from flatleader._input.named import outcomes_of
from flatleader._input.readers import Converted
from flatleader._input.source import Wrap
from flatleader._model import Model, model, probability
from flatleader._stream import Stream, built_on
from flatleader._table import Table
from flatleader.families import FamilyLike, Label, Normal, to_json

_SUMMARY = ("size_0", "size_1", "mean_0", "mean_1", *FIGURES, "p_value")
_NEW_ARM = threading.Lock()


@functools.lru_cache(maxsize=32)
def _arms_of(native: _native.Model) -> tuple[Arms, bool]:
    """The arms that a model has met, and whether it was given a baseline."""
    arguments = json.loads(native.spec)["arguments"]
    return Arms.of(arguments), arguments.get("baseline") is not None


@functools.lru_cache(maxsize=32, typed=True)
def _comparison(own: Model | None, level: float, baseline: Label | None) -> Model:
    arguments = {
        "family": own and json.loads(own.native.spec),
        "level": level,
        "baseline": baseline,
    }
    return built_on(own.family if own else Normal(), "comparison", arguments)


@functools.lru_cache(maxsize=32, typed=True)
def _having_met(own: Model, is_reversed: bool, *labels: Label) -> Model:
    found = {"found": Arms(labels, is_reversed)._asdict()}
    return built_on(own.family, "comparison", json.loads(own.native.spec)["arguments"] | found)


class Comparison(Stream):
    """`compare` for a stream, in constant memory. The arguments are the same.

    If its first update has `by`, `trials` or `exposure`, every update needs them.
    A call that raises leaves it as it was.
    """

    __module__ = "flatleader"
    __slots__ = ()
    _KIND, _FAMILY = "comparison", "family"

    def __init__(
        self,
        family: FamilyLike | None = None,
        level: float = 0.95,
        *,
        baseline: Label | None = None,
        threads: int | None = None,
    ) -> None:
        own = None if family is None else model(family)
        first = None if baseline is None else plain(baseline)
        self._hold(_comparison(own, probability("level", level), first), threads)

    def update(
        self, x: Any, arm: Any, by: Any = None, *, trials: Any = None, exposure: Any = None
    ) -> Any:
        """Learn a chunk, and return a `Table` of `difference`, `lower`, `upper` and `log_e`.

        For a single outcome it is a dict of those numbers. One label in `arm` stands for all rows.
        """
        found, wrap = self._learn(x, arm, by, FIGURES, trials=trials, exposure=exposure)
        is_single = len(found["log_e"]) == 1 and isinstance(wrap(found["log_e"]), float)
        return {name: own.item() for name, own in found.items()} if is_single else Table(found)

    def _learn(
        self, x: Any, arm: Any, by: Any, wanted: Collection[str], **inputs: Any
    ) -> tuple[dict[str, NDArray[np.float64]], Wrap]:
        """The per-row figures that are wanted, and what gives one the type of `x`."""
        inputs |= {"arm": arm, "by": by}
        x, arm, by = outcomes_of(x, inputs, 1), inputs.pop("arm"), inputs.pop("by")
        if len(self.arms) == 2:
            return self._feed(x, arm, by, wanted, inputs)
        with _NEW_ARM:
            return self._feed(x, arm, by, wanted, inputs)

    def _feed(
        self, x: Any, arm: Any, by: Any, wanted: Collection[str], inputs: dict[str, Any]
    ) -> tuple[dict[str, NDArray[np.float64]], Wrap]:
        predictor = self._predictor
        known, has_baseline = _arms_of(predictor._model.native)
        arms, codes = known.read(arm, x, has_baseline)
        if arms != known:
            predictor = self._knowing(arms)._predictor
        outcomes, groups = predictor._read(x, by, inputs)
        if isinstance(arm, str | int | float | np.generic):
            [code] = _native.read_floats(codes, 0, 1)
            codes = Converted(outcomes.rows, lambda start, stop: np.full(stop - start, code))
        if codes.size != outcomes.rows:
            raise ValueError(
                f"arm must have a value for each of the {outcomes.rows} rows, but has {codes.size}"
            )
        outcomes.inputs = (outcomes.inputs or {}) | {"arm": codes}
        found = predictor._feed(outcomes, wanted, groups)
        self._predictor = predictor
        return found, outcomes.wrap

    def _knowing(self, arms: Arms) -> Self:
        """A copy whose model has these labels."""
        own = self._predictor
        threads = own._threads or None
        if own._is_fresh() and not (own.is_keyed or own._shared):
            met = _having_met(own._model, arms.reversed, *arms.labels)
            return object.__new__(type(self))._hold(met, threads)
        saved = json.loads(self.to_json()) | {"checksum": None}
        saved["model"]["arguments"]["found"] = arms._asdict()
        return self.from_json(to_json(saved), threads=threads)

    @property
    def arms(self) -> tuple[Label, ...]:
        """The first arm and the second, or as many as are known so far."""
        return _arms_of(self._predictor._model.native)[0].ordered

    @property
    def level(self) -> float:
        """The probability that all the bounds hold."""
        return float(self.spec["arguments"]["level"])

    @property
    def summary(self) -> Table:
        """The latest figures, in one row or in one for each key.

        They are `n`; each arm's outcomes, trials or exposure (`size_0`, `size_1`) and its mean
        (`mean_0`, `mean_1`); `difference`, `lower`, `upper`, `log_e` and `p_value`.
        """
        latest = self._latest(*_SUMMARY)
        if isinstance(latest, Table):
            return latest
        named = zip(("n", *_SUMMARY), (self.n, *latest), strict=True)
        return Table({name: np.array([value]) for name, value in named})

    @property
    def bounds(self) -> Any:
        """The latest `(lower, upper)`, or with keys a `Table` of `key`, `n`, `lower`, `upper`."""
        return self._latest("lower", "upper")

    @property
    def log_e(self) -> Any:
        """The latest log e-value, or with keys a `Table` of `key`, `n` and `log_e`."""
        return self._latest("log_e")

    @property
    def p_value(self) -> Any:
        """One over the greatest e-value so far, or with keys a `Table` of `key`, `n`, `p_value`."""
        return self._latest("p_value")

    def _brief(self) -> str:
        return verdict(self.arms, self.level, self.summary)


def compare(
    x: Any,
    arm: Any,
    family: FamilyLike | None = None,
    level: float = 0.95,
    *,
    baseline: Label | None = None,
    by: Any = None,
    trials: Any = None,
    exposure: Any = None,
    threads: int | None = None,
) -> Differences:
    """Running bounds on the second arm's mean less the first's, and the evidence that they differ.

    Look after every row and stop when you like: with probability `level`, all the bounds hold at
    once. The arms may be unequal and come in any order. A row with no outcome or no arm gets NaN.

    Args:
        x: The outcomes, in order: conversions, counts or measurements.
        arm: Which of two arms each row is in. The first is the one that sorts first, as 0, False,
            "A" and "control" do, or the earlier category of a categorical column.
        family: By default, outcomes are conversions while all are 0 or 1, and otherwise anything
            with a finite variance. "bernoulli", `Binomial`, "poisson" and `Normal(sd=…)` take their
            own variance on trust. Any other family only checks the outcomes.
        level: The probability that all the bounds hold.
        baseline: The label of the first arm, if it is to be the other one.
        by: A key for each row. Each key is a comparison of its own.
        trials: What each count is out of, as for daily totals. The means are then proportions.
        exposure: What each Poisson count is a rate of. The means are then rates.
        threads: The most threads to use.
    """
    stream = Comparison(family, level, baseline=baseline, threads=threads)
    found, _ = stream._learn(x, arm, by, FIGURES, trials=trials, exposure=exposure)
    return Differences(found, stream.arms, stream.level, stream.summary)

"""The streaming predictor."""

from collections.abc import Collection
from typing import Any, Literal, Unpack, get_args

import numpy as np
from numpy.typing import NDArray

from flatleader import _native, _tails
from flatleader._columns import Column, column, single
from flatleader._forecast import Forecast
from flatleader._model import Options, model, thread_count
from flatleader._score import Score
from flatleader.families import Family, FamilyLike

Output = Literal["losses", "regrets", "hindsights", "lower_tails", "upper_tails"]
_OUTPUTS: tuple[Output, ...] = get_args(Output)


class Predictor:
    """Forecasts, scores and learns a series in constant memory, a value or a chunk at a time.

    A call that raises leaves the predictor as it was.

    Args:
        family: A family, or its name.
        threads: The most threads to use; every core by default. It changes no bit of a result.
        **options: `strategy`, `start`, `warmup` and `half_life`.
    """

    __slots__ = ("_model", "_native", "_threads")

    def __init__(
        self, family: FamilyLike, *, threads: int | None = None, **options: Unpack[Options]
    ) -> None:
        self._model = model(family, **options)
        self._threads = thread_count(threads)
        self._native = _native.Predictor(self._model.native)

    @property
    def family(self) -> Family:
        """The family that it learns."""
        return self._model.family

    @property
    def score(self) -> Score:
        """The totals so far."""
        score = Score(self._model.label, *self._native.score())
        score.params = self.family.name_params(score.params)
        return score

    def update(self, x: Any) -> Any:
        """Learn one outcome or a chunk, and return the loss or the losses (NaN in the warm-up)."""
        if type(x) is float and self._model.codes is None:
            return self._native.step(x)
        if (number := single(x, self._model)) is not None:
            return self._native.step(number)
        return self._per_row(x, "losses")

    def watch(self, x: Any, *, side: _tails.Side = "both") -> tuple[Any, Any]:
        """Learn as `update` does, and return the losses and the log tail probabilities.

        Both come from one pass. See `tails` for `side`.
        """
        wanted = _tails.needed(side, self._model)
        outcomes = column(x, self._model)
        results = self._feed(outcomes, ["losses", *wanted])
        return outcomes.wrap(results["losses"]), outcomes.wrap(_tails.combine(results, side))

    def predictive(self) -> Forecast:
        """The distribution of the next outcome. During the warm-up this raises `ValueError`."""
        return Forecast(self._model, _native.Forecast(self._native))

    def _per_row(self, x: Any, output: Output) -> Any:
        outcomes = column(x, self._model)
        return outcomes.wrap(self._feed(outcomes, [output])[output])

    def _feed(
        self, outcomes: Column, wanted: Collection[Output] = ()
    ) -> dict[Output, NDArray[np.float64]]:
        """Learn the outcomes in one pass, and return the per-row results that are wanted."""
        results = {output: np.empty(outcomes.rows) for output in wanted}
        arrays = [results.get(output) for output in _OUTPUTS] if wanted else None
        self._native.feed(outcomes.values, self._threads, arrays)
        return results

    def __repr__(self) -> str:
        return f"Predictor({self.family!r}, n={self.score.n})"

"""The forecast of the next outcome, as a distribution with SciPy's method names."""

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flatleader import _native
from flatleader._model import Model
from flatleader.families import Label

_Floats = NDArray[np.float64]
Given = list[tuple[str, list[float]]]


class Forecast:
    """The distribution that a predictor gave its next outcome. `Predictor.predictive` makes one.

    It does not change when the predictor learns more. Methods take a number or an array of any
    shape, and NaN gives NaN. `cdf`, `sf`, `ppf` and their kin need outcomes that have an order.
    """

    __module__ = "flatleader"
    __slots__ = ("_given", "_labels", "_model", "_native", "_state")

    def __init__(
        self, model: Model, predictor: _native.Predictor, given: Given | None = None
    ) -> None:
        self._model, self._state = model, predictor.copy()
        self._given = given or []
        self._native = _native.Forecast(self._state, self._given)
        self._labels = model.family.labels

    def logpdf(self, x: ArrayLike) -> Any:
        """The log density, or for discrete outcomes the log probability: minus the loss of `x`.

        It is -inf outside the support. Vector outcomes lie along the last axis.
        """
        labels, width = self._labels, self._model.width
        values = _floats(x) if labels is None else _codes(x, labels)
        if width == 1:
            return _each(self._native.log_density, values)
        if values.shape[-1:] != (width,):
            raise ValueError(
                f"each outcome of {self._model.label} is {width} numbers, "
                f"but the array has shape {values.shape}"
            )
        return self._native.log_density(values.ravel()).reshape(values.shape[:-1])[()]

    def pdf(self, x: ArrayLike) -> Any:
        """The density, or for discrete outcomes the probability."""
        return np.exp(self.logpdf(x))

    logpmf = logpdf
    pmf = pdf

    def logcdf(self, x: ArrayLike) -> Any:
        """log P(X <= x), which keeps its digits where `cdf` underflows."""
        return _each(self._native.log_cdf, self._ordered(x))

    def logsf(self, x: ArrayLike) -> Any:
        """log P(X > x), which keeps its digits where `sf` underflows."""
        return _each(self._native.log_sf, self._ordered(x))

    def cdf(self, x: ArrayLike) -> Any:
        """P(X <= x)."""
        return np.exp(self.logcdf(x))

    def sf(self, x: ArrayLike) -> Any:
        """P(X > x)."""
        return np.exp(self.logsf(x))

    def ppf(self, q: ArrayLike) -> Any:
        """The least x with `cdf(x) >= q`. At 0 and 1 it is an end of the support."""
        return _each(self._native.quantiles, self._ordered(q))

    def median(self) -> Any:
        """The quantile at one half."""
        return self.ppf(0.5)

    def interval(self, confidence: ArrayLike) -> tuple[Any, Any]:
        """The central interval that holds this share of the forecast (at least, for counts)."""
        share = self._ordered(confidence)
        if np.any((share < 0) | (share > 1)):
            raise ValueError(f"confidence must lie from 0 to 1, not at {confidence!r}")
        return self.ppf((1 - share) / 2), self.ppf((1 + share) / 2)

    def mean(self) -> Any:
        """The mean: inf where a tail is too heavy, and the mean direction for angles."""
        if self._labels is not None:
            raise ValueError("labels have no mean; pmf(labels) gives their probabilities")
        mean = self._native.mean()
        return mean if self._model.width > 1 else mean[0]

    def rvs(
        self,
        size: int | Sequence[int] | None = None,
        random_state: "int | np.random.Generator | np.random.RandomState | None" = None,
    ) -> Any:
        """Independent draws: one, or an array of shape `size`. Vectors add a last axis.

        As in SciPy, with no `random_state` they follow `numpy.random.seed`.
        """
        shape = () if size is None else np.empty(size, dtype=bool).shape
        draws: NDArray[Any] = self._native.sample(math.prod(shape), _seed(random_state))
        if self._model.native.outcomes != "continuous" and np.all(draws < 2.0**63):
            draws = draws.astype(np.int64)
        if (labels := self._labels) is not None:
            is_uniform = len(set(map(type, labels))) == 1
            draws = np.array(labels, dtype=None if is_uniform else object)[draws]
        return draws.reshape(shape if self._model.width == 1 else (*shape, self._model.width))[()]

    def _ordered(self, x: ArrayLike) -> _Floats:
        self._model.native.check_ordered()
        return _floats(x)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._state.to_json(), self._given)

    def __repr__(self) -> str:
        return f"Forecast({self._model.family!r})"


def _restore(text: str, given: Given | None = None) -> Forecast:
    native, state = _native.load_predictor(text)
    return Forecast(Model.of(native), cast(_native.Predictor, state), given)


def _seed(source: Any) -> int:
    source = np.random if source is None else source
    if source is np.random or isinstance(source, np.random.RandomState):
        return int(source.randint(2**63, dtype=np.int64))
    return int(np.random.default_rng(source).integers(2**63))


def _floats(x: ArrayLike) -> _Floats:
    if np.ma.isMaskedArray(x):
        return np.asarray(np.ma.filled(np.ma.asarray(x, np.float64), np.nan))
    return np.require(x, np.float64, ["ALIGNED", "ENSUREARRAY"])


def _codes(x: ArrayLike, labels: Sequence[Label]) -> _Floats:
    """An unknown label gets a code outside the support, and a missing one NaN."""
    codes: dict[object, float] = {None: np.nan} | {label: i for i, label in enumerate(labels)}
    code = np.vectorize(lambda label: codes.get(label, -1 if label == label else np.nan), [float])
    return np.asarray(code(np.asarray(x, dtype=object)))


def _each(function: Callable[[_Floats], _Floats], values: _Floats) -> Any:
    return function(values.ravel()).reshape(values.shape)[()]

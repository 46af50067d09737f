"""The fitted winner, as a distribution."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._forecast import Forecast
from flatleader._model import model
from flatleader._score import format_params
from flatleader.families import Categorical, FamilyLike

_Floats = NDArray[np.float64]


class Tally:
    """Some numbers and their probabilities, with the methods of a native distribution."""

    def __init__(self, values: Any, shares: Any) -> None:
        order = np.argsort(values)
        self.values, self.shares = (np.asarray(one, np.float64)[order] for one in (values, shares))
        self._from = np.append(np.cumsum(self.shares[::-1])[::-1], 0).clip(max=1)
        self._before = np.concatenate([[0], np.cumsum(self.shares[:-1]), [1]]).clip(max=1)

    def _log(self, x: _Floats, probabilities: Any) -> _Floats:
        with np.errstate(divide="ignore"):
            return np.where(np.isnan(x), np.nan, np.log(probabilities))

    def log_density(self, x: _Floats) -> _Floats:
        places = np.searchsorted(self.values, x).clip(max=len(self.values) - 1)
        return self._log(x, self.shares[places] * (self.values[places] == x))

    def log_cdf(self, x: _Floats) -> _Floats:
        return self._log(x, self._before[np.searchsorted(self.values, x, "right")])

    def log_sf(self, x: _Floats) -> _Floats:
        return self._log(x, self._from[np.searchsorted(self.values, x, "right")])

    def quantiles(self, levels: _Floats) -> _Floats:
        if (wrong := levels[(levels < 0) | (levels > 1)]).size:
            raise ValueError(f"a probability lies from 0 to 1, not at {wrong[0]:g}")
        places = np.searchsorted(self._before[1:], np.nan_to_num(levels) * (1 - 1e-15))
        return np.where(np.isnan(levels), np.nan, self.values[places])

    def mean(self) -> _Floats:
        return np.array([self.values @ self.shares])

    def sample(self, count: int, seed: int) -> _Floats:
        return self.quantiles(np.random.default_rng(seed).random(count))


class Distribution(Forecast):
    """The winner of a selection with its fitted parameters. It has the methods of a `Forecast`.

    At a value with a probability of its own, such as zero behind a hurdle, `pdf` is that
    probability.

    Attributes:
        name: The family's name.
        params: The parameters by name.
    """

    __module__ = "flatleader"
    __slots__ = ("_source", "name", "params")

    def __init__(self, name: str, params: dict[str, Any], source: Any) -> None:
        """`source` is a native distribution, a `Forecast`, or None for the shares in `params`."""
        self.name, self.params, self._source = name, params, source
        self._native: Any = source
        like: FamilyLike
        if isinstance(source, Forecast):
            like, self._native = source._model.family, source._native
        elif source is None:
            like, self._native = _tallied(params["p"])
        else:
            like = "poisson" if source.unit == 1 else "normal"
        # The model says only what kind of thing an outcome is.
        self._model = model(like)
        self._labels = self._model.family.labels

    def to_scipy(self) -> Any:
        """The same distribution as a frozen one of `scipy.stats`, which must be installed."""
        from flatleader._selection import scipy_forms

        if isinstance(self._native, _native.Distribution):
            return scipy_forms.frozen(self, self._native)
        if isinstance(self._native, Tally) and self._labels is None:
            return scipy_forms.listed(self._native.values, self._native.shares)
        raise ValueError(f"{self.name} has no counterpart in scipy.stats on these outcomes")

    def __reduce__(self) -> tuple[Any, ...]:
        return Distribution, (self.name, self.params, self._source)

    def __repr__(self) -> str:
        return f"Distribution({self.name}, {format_params(self.params)})"


def _tallied(shares: Mapping[Any, float] | list[float]) -> tuple[FamilyLike, Tally]:
    """A family with the same kind of outcome, and the shares by number or by code."""
    if not isinstance(shares, Mapping):
        shares = dict(enumerate(shares))
    if all(type(value) in (int, float) for value in shares):
        is_whole = all(type(value) is int for value in shares)
        return "poisson" if is_whole else "normal", Tally(list(shares), list(shares.values()))
    return Categorical(list(shares)), Tally(range(len(shares)), list(shares.values()))

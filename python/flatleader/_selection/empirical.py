"""The data of a selection as a distribution, for its plots."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_ROUNDS = 500


@dataclass(frozen=True)
class Empirical:
    """Distinct values in rising order with their shares. What censoring hides above is in no share.

    Attributes:
        step: The step that they were recorded in, if they lie on a grid.
        n: The number of rows.
    """

    values: _Floats
    shares: _Floats
    step: float | None
    n: float

    @classmethod
    def of(cls, step: float | None, cells: Any, intervals: Any) -> Self:
        """From the sample of a native selection."""
        cells, intervals = np.reshape(cells, (-1, 3)), np.reshape(intervals, (-1, 3))
        points = np.concatenate([cells[:, 0], cells[:, 1], intervals[:, 1]])
        values, places = np.unique(points, return_inverse=True)
        exact = np.bincount(places[: 2 * len(cells)], np.tile(cells[:, 2] / 2, 2), len(values))
        n = cells[:, 2].sum() + intervals[:, 2].sum()
        shares = _turnbull(values, exact, intervals) if len(intervals) else exact / n
        kept = np.isfinite(values) & (shares > 1e-3 / n)
        return cls(values[kept], shares[kept], step, n)

    def quantiles(self, levels: list[float]) -> Any:
        return np.quantile(self.values, levels, weights=self.shares, method="inverted_cdf")

    @property
    def is_long_tailed(self) -> bool:
        """Whether only a logarithmic axis shows both the bulk and the tail."""
        positive = self.values > 0
        if self.values[0] < 0 or positive.sum() < 10:
            return False
        middle, high = np.quantile(
            self.values[positive], [0.5, 0.99], weights=self.shares[positive], method="inverted_cdf"
        )
        return bool(self.values[-1] > 30 * middle and high > 8 * middle)


def _turnbull(values: _Floats, exact: Any, intervals: _Floats) -> _Floats:
    """Spread each interval over the values within it, until that agrees with the result.

    With right-censoring alone this is the Kaplan–Meier estimate.
    """
    first, end = np.searchsorted(values, intervals[:, :2].T, "right")
    shares, size = np.full(len(values), 1 / len(values)), len(values) + 1
    for _ in range(_ROUNDS):
        below = np.append(0, np.cumsum(shares))
        rates = intervals[:, 2] / np.maximum(below[end] - below[first], 1e-15)
        covering = np.cumsum(np.bincount(first, rates, size) - np.bincount(end, rates, size))
        counts = exact + shares * covering[:-1].clip(min=0)
        shares = counts / counts.sum()
    return shares

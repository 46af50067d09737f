"""The curves of one panel of a figure."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Slope:
    """How fast a regret grows with log n.

    Attributes:
        value: The median over the series, between a tenth of their length and their end.
        error: Its standard error.
        theory: The limit that the theory gives, if the statistic has a variance.
    """

    value: float
    error: float
    theory: float | None


@dataclass(frozen=True)
class Curve:
    """One value for each n of a panel.

    Attributes:
        values: The values. A ratio is NaN where its baseline made no error.
        errors: Their standard errors, which are zero where nothing is random.
        slope: For a regret on a long series, its growth.
    """

    values: Floats
    errors: Floats
    slope: Slope | None = None

    @classmethod
    def exact(cls, values: Floats) -> "Curve":
        """A curve with no sampling error."""
        return cls(values, np.zeros_like(values))


@dataclass(frozen=True)
class Panel:
    """Curves of one quantity against the number of outcomes.

    Attributes:
        title: The setting.
        quantity: What the curves measure.
        n: The numbers of outcomes.
        curves: By strategy or criterion.
        is_logarithmic: Whether the quantity is best seen on a logarithmic axis.
    """

    title: str
    quantity: str
    n: NDArray[np.int64]
    curves: dict[str, Curve]
    is_logarithmic: bool = False

    def at(self, n: int) -> dict[str, float]:
        """Each curve's value after `n` outcomes."""
        index = self.n.tolist().index(n)
        return {name: float(curve.values[index]) for name, curve in self.curves.items()}

"""The result of a selection."""

import functools
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from flatleader._score import Score
from flatleader._selection import display
from flatleader._selection.fits import Fits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CLOSE = 3.0
"""A lead of fewer nats than this, odds of 20 to 1, is a close call."""


@dataclass(repr=False)
class Selection:
    """The families that explain a series, best first. All losses are in nats.

    Attributes:
        criterion: What was minimised.
        n: The number of outcomes, not counting missing ones.
        missing: The number of missing outcomes.
        codelengths: The criterion's value for each family, least first.
        scores: Each of those families' own totals and parameters. A density's are those of the
            density, even where it competed as a distribution on the integers.
        excluded: Why each other family has no codelength.
        reason: Why there is no winner, or None if there is one.
        notes: What else a reader should know about this ranking.
    """

    __module__ = "flatleader"

    criterion: str
    n: int
    missing: int
    codelengths: dict[str, float]
    scores: dict[str, Score]
    excluded: dict[str, str]
    reason: str | None
    notes: list[str]
    _series: Fits = field(compare=False)

    @property
    def best(self) -> str | None:
        """The winner's name, or None if every family is excluded."""
        return next(iter(self.codelengths), None)

    @property
    def margin(self) -> float:
        """The winner's lead: infinite if it has no rival, and NaN if there is no winner."""
        first, second, *_ = *self.codelengths.values(), math.inf, math.inf
        return second - first

    @property
    def params(self) -> dict[str, Any]:
        """The winner's maximum-likelihood parameters, by name."""
        return self.scores[self.best].params if self.best else {}

    @property
    def close(self) -> list[str]:
        """The rivals within 3 nats of the winner, which the data do not tell apart from it."""
        least = min(self.codelengths.values(), default=0.0)
        return [name for name, nats in self.codelengths.items() if nats - least < CLOSE][1:]

    @functools.cached_property
    def p_values(self) -> dict[str, float]:
        """The p-value, from `evidence`, of the claim that the data are i.i.d. from each family.

        The best of the candidates may still be refuted, and sorted or drifting data refute all.
        It is worked out on first use, unless `p_values=True` was passed, and is shown from then on.
        Labels have none, nor has a density that competed on the integers, nor a default
        candidate whose trials or categories were fitted.
        """
        return self._series.p_values()

    @property
    def known_p_values(self) -> dict[str, float]:
        """`p_values` if they have been worked out already, and otherwise an empty dict."""
        is_known = "p_values" in vars(self) or self._series.candidates.has_p_values
        return self.p_values if is_known else {}

    @property
    def verdict(self) -> str:
        """The outcome in a sentence."""
        return display.verdict(self)

    def plot(self, data: Any = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the data with the leading fits, and return the axes. Needs the extra `plot`.

        Args:
            data: The column to draw. By default it is the one given to `select`. A `Selector`
                keeps only the counts of a few distinct values, and otherwise draws the fits alone.
            ax: The Matplotlib axes to draw on; new ones by default.
        """
        from flatleader._selection.plot import plot

        return plot(self, self._series, data, ax)

    def __repr__(self) -> str:
        return display.text(self)

    def _repr_html_(self) -> str:
        return display.notebook(self)

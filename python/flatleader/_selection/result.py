"""The result of a selection."""

import functools
import math
from typing import TYPE_CHECKING, Any, Literal

from flatleader._selection import display
from flatleader._selection.distribution import Distribution
from flatleader._selection.findings import Findings
from flatleader._selection.fits import Check
from flatleader.families import Family

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Selection(Findings):
    """The families that explain a series, best first. All losses are in nats.

    Attributes:
        criterion: What was minimised.
        n: The number of outcomes, not counting missing ones. With weights it is their sum.
        missing: The number of missing outcomes.
        codelengths: The criterion's value for each family, least first.
        scores: Each of those families' own totals and parameters. A density's are those of the
            density, even where it competed as a distribution on the integers.
        excluded: Why each other family has no codelength.
        reason: Why there is no winner, or None if there is one.
        notes: What else a reader should know about this ranking.
    """

    __module__ = "flatleader"

    @functools.cached_property
    def stderr(self) -> dict[str, Any]:
        """The standard error of each of `params`: NaN for one that is known, or at a limit."""
        return self._series.stderr(self.best, self.scores[self.best]) if self.best else {}

    @functools.cached_property
    def distribution(self) -> Distribution:
        """The fitted winner: its quantiles, tails and draws, and `to_scipy()`."""
        return self._series.distribution(self._winner(), self.params)

    @property
    def family(self) -> Family:
        """The winner, for `losses`, `tails`, `Predictor` and wherever else a family goes."""
        return self._series.family(self._winner(), self.params)

    @property
    def fits(self) -> bool | None:
        """Whether the winner describes the data, in any order. None if that cannot be checked."""
        return self._check.fits if self._check else None if self.best else False

    @property
    def ks(self) -> float:
        """The largest gap between the winner's cdf and the data's, or NaN if it is not known."""
        return self._check.ks if self._check else math.nan

    @property
    def outliers(self) -> list[float]:
        """The values that were set aside as errors, in rising order, and as often as they occur."""
        found = self._series.findings.outliers if self.best else []
        return [x for x, count in found for _ in range(math.ceil(count))]

    @property
    def _check(self) -> Check | None:
        return self._series.check if self.best else None

    def _winner(self) -> str:
        if self.best is None:
            raise ValueError(f"there is no winner: {self.reason}")
        return self.best

    @property
    def verdict(self) -> str:
        """The outcome in a sentence."""
        return display.verdict(self)

    def report(self) -> str:
        """The display in full: every family that was ranked, and why each other was not."""
        return display.text(self, is_full=True)

    def plot(
        self,
        data: Any = None,
        ax: "Axes | None" = None,
        *,
        kind: Literal["density", "qq", "survival"] = "density",
    ) -> "Axes":
        """Draw the data with the leading fits, and return the axes. Needs the extra `plot`.

        Args:
            data: Another column to draw, such as one that was held out.
            ax: The Matplotlib axes to draw on; new ones by default.
            kind: The densities over a histogram, the winner's Q–Q plot, or P(X > x) on a
                logarithmic axis.
        """
        from flatleader._selection.plot import plot

        return plot(self, data, ax, kind)

    def __repr__(self) -> str:
        return display.text(self)

    def _repr_html_(self) -> str:
        return display.notebook(self)

"""What a comparison knows after each row."""

import reprlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from flatleader._table import Table
from flatleader.families import Label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURES = ("difference", "lower", "upper", "log_e")


def subtraction(arms: tuple[Label, ...]) -> str:
    """The difference in words, such as `'new' − 'old'`."""
    return " − ".join(map(reprlib.repr, arms[::-1])) if arms[1:] else "difference"


def verdict(arms: tuple[Label, ...], level: float, summary: Table) -> str:
    """The latest figures of one series in a line, or how many keys have shown a difference."""
    if len(arms) < 2:
        return "only one arm so far" if arms else "no outcomes so far"
    if "key" in summary.columns:
        count = int((summary["p_value"] <= 1 - level).sum())
        return f"{subtraction(arms)}: a difference in {count:,} of {len(summary):,} keys"
    [last] = summary.rows()
    if lacking := [arm for place, arm in enumerate(arms) if not last[f"size_{place}"]]:
        return "no outcomes so far" + f" in {reprlib.repr(lacking[0])}" * (len(lacking) == 1)
    found = "the arms differ" if last["p_value"] <= 1 - level else "no difference shown yet"
    return (
        f"{subtraction(arms)} = {last['difference']:.4g}, from {last['lower']:.4g} to "
        f"{last['upper']:.4g} at {100 * level:g}%: {found} (p = {last['p_value']:.2g})"
    )


class Differences(Table):
    """The columns `difference`, `lower`, `upper` and `log_e`, with one row for each outcome.

    Attributes:
        arms: The first arm and the second. A difference is the second's mean less the first's.
        level: The probability that all the bounds hold.
        summary: The figures after the last row, as `Comparison.summary` gives them.
    """

    __module__ = "flatleader"
    __slots__ = ("arms", "level", "summary")

    def __init__(
        self, columns: Mapping[str, Any], arms: tuple[Label, ...], level: float, summary: Table
    ) -> None:
        super().__init__(columns)
        self.arms, self.level, self.summary = arms, level, summary

    @property
    def p_value(self) -> Any:
        """One over the greatest e-value, or with keys a `Table` of `key`, `n` and `p_value`."""
        if "key" in self.summary.columns:
            return Table({name: self.summary[name] for name in ("key", "n", "p_value")})
        return float(self.summary["p_value"][0])

    def plot(self, time: Any = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the difference within its bounds, and mark where those first leave zero.

        `time` is the horizontal position of each row, by default its number.
        """
        from flatleader._compare.picture import draw

        if "key" in self.summary.columns:
            raise ValueError("a plot shows one comparison: compare the rows of one key")
        return draw(self._columns, subtraction(self.arms), self.level, time, ax)

    def _caption(self) -> str:
        return f"{super()._caption()}; {verdict(self.arms, self.level, self.summary)}"

"""What an experiment returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from flatleader._errors import require
from flatleader.experiments._panel import Panel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Progress: TypeAlias = Callable[[float], object]
"""Called now and then with the share of the work that is done, from 0 to 1."""


@dataclass(frozen=True)
class Result:
    """The numbers of one figure.

    Attributes:
        panels: By a short name.
        title: What stands above them, if anything.
    """

    panels: dict[str, Panel]
    title: str = ""

    def rows(self) -> list[dict[str, Any]]:
        """Every point, with the keys panel, curve, n, value and standard_error."""
        return [
            {"panel": key, "curve": name, "n": n, "value": value, "standard_error": error}
            for key, panel in self.panels.items()
            for name, curve in panel.curves.items()
            for n, value, error in zip(
                panel.n.tolist(), curve.values.tolist(), curve.errors.tolist(), strict=True
            )
        ]

    def slopes(self) -> list[dict[str, Any]]:
        """Every slope, with the keys panel, curve, slope, standard_error and theory."""
        return [
            {
                "panel": key,
                "curve": name,
                "slope": slope.value,
                "standard_error": slope.error,
                "theory": slope.theory,
            }
            for key, panel in self.panels.items()
            for name, curve in panel.curves.items()
            if (slope := curve.slope)
        ]

    def plot(self) -> "Figure":
        """Draw the panels. This needs the extra `plot`."""
        require("matplotlib", "plot")
        from flatleader.experiments._draw import draw

        return draw(list(self.panels.values()), self.title)

"""Options that several subcommands share."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from flatleader._model import Options, Strategy

FamilyText = Annotated[
    str, typer.Option("--family", "-f", metavar="FAMILY", help="poisson, 'gamma(shape=2)', ...")
]


def _forecast(**settings: Any) -> Any:
    return typer.Option(rich_help_panel="Forecasts", **settings)


@dataclass(frozen=True)
class Forecasts:
    """How a family forecasts."""

    half_life: Annotated[
        float | None, _forecast(metavar="N", help="Forget: weights halve every N outcomes.")
    ] = None
    strategy: Annotated[
        Strategy | None,
        _forecast(metavar="NAME", help="flattened (default), plugin, bayes, snml, kt or laplace."),
    ] = None
    warmup: Annotated[
        int | None,
        _forecast(min=0, metavar="N", help="Learn N outcomes before the first forecast."),
    ] = None

    def options(self) -> Options:
        """The library's keywords."""
        return Options(half_life=self.half_life, strategy=self.strategy, warmup=self.warmup)


def probability(value: float | None) -> float | None:
    """A Typer callback for a probability above zero."""
    if value is not None and not 0 < value <= 1:
        raise typer.BadParameter("must be above 0 and at most 1")
    return value

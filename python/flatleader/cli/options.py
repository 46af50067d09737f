"""Options that several subcommands share."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from flatleader._model import Options, Strategy
from flatleader.cli.errors import Refusal, quote
from flatleader.cli.read.columns import Columns, Covariates, Numbers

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


def _given(*names: str, help: str) -> Any:
    return typer.Option(*names, metavar="NAME", help=help, rich_help_panel="Known beforehand")


@dataclass(frozen=True)
class Sizes:
    """The columns that say how large each row's count could be."""

    exposure: Annotated[str | None, _given(help="What each count is a rate of.")] = None
    trials: Annotated[str | None, _given(help="What each count is out of.")] = None

    def columns(self) -> Columns:
        """What to read. `Batch.columns` then holds the library's keywords."""
        return {"exposure": Numbers(self.exposure), "trials": Numbers(self.trials)}


@dataclass(frozen=True)
class Given(Sizes):
    """The columns that are known of each row before its outcome."""

    covariate: Annotated[
        list[str] | None,
        _given(help="A column of numbers or words to regress on. Repeat for more."),
    ] = None
    category: Annotated[
        list[str] | None, _given(help="A covariate whose numbers are labels, such as the hour.")
    ] = None

    def columns(self) -> Columns:
        names = [*(self.covariate or []), *(self.category or [])]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise Refusal(f"{quote(repeated[0])} is named twice as a covariate")
        return {**super().columns(), "covariates": Covariates(names, self.category or ())}


def probability(value: float | None) -> float | None:
    """A Typer callback for a probability above zero."""
    if value is not None and not 0 < value <= 1:
        raise typer.BadParameter("must be above 0 and at most 1")
    return value

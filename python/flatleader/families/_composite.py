"""Models that go beyond one exponential family."""

from collections.abc import Iterable
from typing import Any

from flatleader import _native
from flatleader._seasons import SeasonLike, read_seasons
from flatleader.families._base import Family, FamilyLike
from flatleader.families._names import from_spec, resolve


class Auto(Family, name="auto"):
    """The adaptive model, for real series: level, trend, memory, seasons, spread and heavy tails.

    It gives a probability mass while every outcome has been whole, and nothing below zero while
    none has been negative. It has no best member in hindsight, and so no regret.

    Attributes:
        season: Periods in rows, or "day", "week" and "year", which need `time`. By default it has
            those three where `time` holds dates, and otherwise none.
    """

    season: SeasonLike = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "season", read_seasons(self.season))
        super().__post_init__()


class Refitted(Family, name="refitted"):
    """Any family that `select` can fit, with all its parameters learnt by refitting.

    Its name alone stands for it: "weibull", "student_t", "hurdle(gamma)", "shifted(poisson)".

    Attributes:
        form: That name.
        step: For counts, what one count is worth.
    """

    form: str
    step: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "form", _native.form_name(self.form))

    @property
    def label(self) -> str:
        return self.form if self.step is None else f"{self.form} in steps of {self.step:g}"

    def __repr__(self) -> str:
        return f"Refitted({self.form!r}{f', step={self.step}' * (self.step is not None)})"


class Mixture(Family, name="mixture"):
    """The average of several families' forecasts, each weighed by its evidence so far.

    A component drops out at the first outcome outside its support. Densities and probability
    masses cannot be mixed.
    """

    components: Iterable[FamilyLike]

    def __post_init__(self) -> None:
        if isinstance(self.components, str):
            raise TypeError("Mixture takes a list of families")
        components = tuple(map(resolve, self.components))
        object.__setattr__(self, "components", components)
        if any(component.labels for component in components):
            raise ValueError("a Mixture takes numbers, not labels: use Categorical(count) on codes")
        super().__post_init__()

    def spec(self) -> dict[str, Any]:
        components = [resolve(component).spec() for component in self.components]
        return {"family": self.name, "arguments": {"components": components}}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Any]) -> Family:
        return cls([from_spec(component) for component in arguments["components"]])

    def _call(self) -> str:
        return f"([{', '.join(resolve(component).label for component in self.components)}])"

    def __repr__(self) -> str:
        return f"Mixture({list(self.components)})"

"""The totals of a series."""

import math
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any

from flatleader import _native
from flatleader._errors import require
from flatleader._model import Model


def format_params(params: dict[str, Any]) -> str:
    """Parameters on one line, such as ``mean=4.1, sd=2.03``."""

    def show(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(show, value[:6]))}{', …' * (len(value) > 6)}]"
        if isinstance(value, dict):
            first = (f"{label!r}: {show(value[label])}" for label in islice(value, 6))
            return f"{{{', '.join(first)}{', …' * (len(value) > 6)}}}"
        return repr(value) if isinstance(value, str) else f"{value:.6g}"

    line = ", ".join(f"{name}={show(value)}" for name, value in params.items())
    return line + " (the Poisson limit)" * (params.get("r") == math.inf)


def with_text_keys(value: Any) -> Any:
    """Parameters as JSON and Polars take them: labels need not be text, but their fields must."""
    if isinstance(value, dict):
        return {str(name): with_text_keys(part) for name, part in value.items()}
    return value


@dataclass(slots=True, repr=False)
class Score:
    """How well a family has coded a series. All losses are in nats.

    Attributes:
        family: The family's name, with any arguments.
        n: The number of outcomes, not counting missing ones.
        missing: The number of missing outcomes.
        warmup: How many of the first outcomes were learnt from but not predicted.
        codelength: The two-part code of the warm-up, plus the loss of every later outcome.
        hindsight: The loss of the family's best member; −inf where no density is finite.
        regret: `codelength - hindsight`, to more digits than that subtraction keeps.
        params: That best member's parameters, by name.
    """

    family: str
    n: int
    missing: int
    warmup: int
    codelength: float
    hindsight: float
    regret: float
    params: dict[str, Any]

    @classmethod
    def of(cls, model: Model, predictor: _native.Predictor) -> "Score":
        score = cls(model.label, *predictor.score())
        score.params = model.design.name_params(model.family.name_params(score.params))
        return score

    def _row(self) -> dict[str, Any]:
        totals = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in totals.items() if name != "params"} | self.params

    def to_pandas(self) -> Any:
        """A pandas dataframe of one row, with a column for each total and each parameter."""
        return require("pandas", "pandas").DataFrame([self._row()])

    def to_polars(self) -> Any:
        """The same row as a Polars dataframe."""
        return require("polars", "polars").DataFrame([with_text_keys(self._row())])

    def __repr__(self) -> str:
        missing = f", missing={self.missing}" * (self.missing > 0)
        params = f", {format_params(self.params)}" * bool(self.params)
        regret = f", regret={self.regret:.2f}" * (not math.isnan(self.regret))
        totals = f"codelength={self.codelength:.2f}{regret}"
        return f"Score({self.family}, n={self.n}{missing}, {totals}{params})"

    def _repr_html_(self) -> str:
        from flatleader._display import html

        counts = {"n": self.n, "missing": self.missing, "warm-up": self.warmup}
        nats = {"codelength": self.codelength, "hindsight": self.hindsight, "regret": self.regret}
        cells = {
            "family": self.family,
            **{name: f"{count:,}" for name, count in counts.items()},
            **{name: f"{loss:,.2f}" for name, loss in nats.items()},
            "parameters": format_params(self.params),
        }
        return html.table(list(cells), [list(cells.values())], words=(0, len(cells) - 1))

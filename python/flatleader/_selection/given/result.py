"""The result of a selection among models that take exposure, trials or covariates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from flatleader._display import text
from flatleader._score import Score, format_params
from flatleader._selection.ranking import Ranking
from flatleader.families import Family

_SHOWN = 8


@dataclass(repr=False)
class RegressionSelection(Ranking):
    """The families and sets of covariates that explain a series, best first, in nats.

    Attributes:
        criterion: What was minimised.
        n: The rows that have an outcome and every input. Each candidate is scored on just those.
        missing: The other rows.
        codelengths: The criterion's value for each candidate, least first. With `subsets`, a name
            is such as "poisson ~ age + region".
        scores: Each of those candidates' totals and parameters.
        excluded: Why each other candidate has no codelength.
        models: Each candidate's family, and the names of its covariates (or their positions).
    """

    __module__ = "flatleader"

    criterion: str
    n: int
    missing: int
    codelengths: dict[str, float]
    scores: dict[str, Score]
    excluded: dict[str, str]
    models: dict[str, tuple[Family, list[Any]]]

    @property
    def stderr(self) -> Any:
        """The standard errors of the winner's coefficients."""
        return self.params.get("stderr", {})

    @property
    def family(self) -> Family:
        """The winner's family, for `losses`, `tails` and `Predictor`."""
        return self._winner()[0]

    @property
    def covariates(self) -> list[Any]:
        """The winner's covariates."""
        return self._winner()[1]

    def _winner(self) -> tuple[Family, list[Any]]:
        if self.best is None:
            reasons = "; ".join(dict.fromkeys(self.excluded.values())) or "there are no rows"
            raise ValueError(f"there is no winner: {reasons}")
        return self.models[self.best]

    def report(self) -> str:
        """The display with every candidate."""
        return self._text(len(self.codelengths))

    def __repr__(self) -> str:
        return self._text(_SHOWN)

    def _repr_html_(self) -> str:
        from flatleader._display import html

        return "".join(
            html.paragraph(part) if isinstance(part, str) else html.table(part[0], part[1:], [0])
            for block in self._blocks(_SHOWN)
            for part in block
        )

    def _text(self, count: int) -> str:
        def lines(part: str | list[list[str]]) -> str:
            return text.wrapped(part) if isinstance(part, str) else "\n".join(text.table(part, [0]))

        return "\n\n".join("\n".join(map(lines, block)) for block in self._blocks(count) if block)

    def _blocks(self, count: int) -> list[list[Any]]:
        """The display in paragraphs, each of sentences and of tables with a row of headings."""
        lead = f", by {self.margin:,.1f} nats" * math.isfinite(self.margin)
        verdict = f"{self.best} is best{lead}." if self.best else "There is no winner."
        least, ranked = min(self.codelengths.values(), default=0), list(self.codelengths.items())
        rows = [[name, f"{own:,.1f}", f"{own - least:,.1f}"] for name, own in ranked[:count]]
        more = [f"… and {len(ranked) - count} more"] * (len(ranked) > count)
        params = dict(self.params)
        values, errors = params.pop("coefficients", []), params.pop("stderr", [])
        names = values if isinstance(values, dict) else ["intercept", *range(len(values) - 1)]
        terms = [
            [str(n), f"{values[i]:.6g}", f"{errors[i]:.3g}"] for i, n in enumerate(names) if values
        ]
        return [
            [verdict, f"n={self.n:,}, missing={self.missing:,}, criterion={self.criterion}"],
            [[["model", "codelength", "behind"], *rows], *more] * bool(rows),
            [[["", "coefficient", "stderr"], *terms]] * bool(terms),
            [format_params(params)] * bool(params),
            [f"{name} is excluded: {why}" for name, why in self.excluded.items()],
        ]


def winners(each: Sequence[RegressionSelection]) -> dict[str, Any]:
    """The columns of a table with a row for each of these."""
    numbers = {
        name: np.array([getattr(one, name) for one in each]) for name in ("n", "missing", "margin")
    }
    return {"best": [one.best for one in each], **numbers, "params": [one.params for one in each]}

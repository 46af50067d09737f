"""The result of a selection."""

import math
from dataclasses import dataclass
from typing import Any

from flatleader._score import Score, format_params

CLOSE = 3.0
"""A lead of fewer nats than this, odds of 20 to 1, is a close call."""


@dataclass(repr=False)
class Selection:
    """The families that explain a series, best first. All losses are in nats."""

    criterion: str
    n: int
    missing: int
    codelengths: dict[str, float]
    scores: dict[str, Score]
    excluded: dict[str, str]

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

    def __repr__(self) -> str:
        return f"Selection({self.best}, margin={self.margin:.2f}, {format_params(self.params)})"

"""What every ranking of candidates offers."""

import json
import math
from typing import Any

import numpy as np

from flatleader._score import Score, with_text_keys
from flatleader._table import Table


class Ranking:
    """Candidates by their `codelengths`, least first, each with its `scores`."""

    codelengths: dict[str, float]
    scores: dict[str, Score]

    @property
    def best(self) -> str | None:
        """The winner's name, or None if every candidate is excluded."""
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

    def _standings(self) -> dict[str, Any]:
        nats = np.fromiter(self.codelengths.values(), np.float64)
        return {
            "family": list(self.codelengths),
            "codelength": nats,
            "behind": nats - nats[:1],
            "params": [self.scores[name].params for name in self.codelengths],
        }

    def to_pandas(self) -> Any:
        """The ranking as a pandas dataframe of `family`, `codelength`, `behind` and `params`."""
        return Table(self._standings()).to_pandas()

    def to_polars(self) -> Any:
        """The ranking as a Polars dataframe. `params` is JSON text, since its fields vary."""
        columns = self._standings()
        texts = (json.dumps(with_text_keys(params)) for params in columns["params"])
        return Table(columns | {"params": texts}).to_polars().cast({"family": str, "params": str})

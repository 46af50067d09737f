"""What a selection has found, before it is put in words or drawn."""

import functools
from dataclasses import dataclass, field

from flatleader._score import Score
from flatleader._selection.fits import Fits
from flatleader._selection.ranking import Ranking


@dataclass(repr=False)
class Findings(Ranking):
    """The fields of a `Selection`, which describes them."""

    criterion: str
    n: float
    missing: int
    codelengths: dict[str, float]
    scores: dict[str, Score]
    excluded: dict[str, str]
    reason: str | None
    notes: list[str]
    _series: Fits = field(compare=False)

    @property
    def close(self) -> list[str]:
        """The rivals within 3 nats of the winner, less those that merely contain it."""
        return self._series.close() if self.best else []

    @functools.cached_property
    def p_values(self) -> dict[str, float]:
        """The p-value, from `evidence`, of the claim that the data are i.i.d. from each family.

        The best of the candidates may still be refuted, and sorted or drifting data refute all.
        It is worked out on first use, unless `p_values=True` was passed, and is shown from then on.
        Labels have none, nor has a density that competed on the integers, nor a family that is
        only fitted from the sketch, nor any where values were weighted, censored or set aside.
        """
        return self._series.p_values()

    @property
    def known_p_values(self) -> dict[str, float]:
        """`p_values` if they have been worked out already, and otherwise an empty dict."""
        is_known = "p_values" in vars(self) or self._series.candidates.has_p_values
        return self.p_values if is_known else {}

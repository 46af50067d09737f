"""One series as a selector left it."""

import functools
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._score import Score
from flatleader._selection import notes
from flatleader._selection.candidates import Candidates, described
from flatleader._selection.reasons import Blame


@dataclass(frozen=True)
class Fits:
    """Every candidate's fit to one series. Later updates of its selector do not change it.

    Attributes:
        native: The selector of this series alone.
        values: Gives the numbers again, where the caller still has them.
    """

    native: _native.Selector
    values: Callable[[], Any] | None = None

    @classmethod
    def of(
        cls, native: _native.Selector, number: int, values: Callable[[int], Any] | None = None
    ) -> Self:
        """One series among many."""
        return cls(native.only(number), values and functools.partial(values, number))

    def __reduce__(self) -> tuple[Any, ...]:
        return Fits, (self.native,)

    @functools.cached_property
    def candidates(self) -> Candidates:
        return described(self.native.spec)

    @property
    def has_labels(self) -> bool:
        return bool(self._findings[0] == "labels")

    def counts(self) -> dict[Any, int] | None:
        """How often each label or number occurs, if they are few enough to have been counted."""
        if self.has_labels:
            labels = self.native.labels()
            return labels and dict(zip(*labels, strict=True))
        tally = self.native.tally()
        return None if tally is None else {_plain(x): count for x, count in tally}

    def fitted(self, name: str, x: NDArray[np.float64], on_integers: bool) -> list[float] | None:
        """The density or the probabilities of a family's best member, if it has one such."""
        position = list(self.candidates.families).index(name)
        return self.native.fitted(position, x.tolist(), on_integers)

    def fields(self) -> tuple[Any, ...]:
        """Those of its `Selection`, in order."""
        kind, n, missing, ranked, out = self._findings
        names = list(self.candidates.families)
        codelengths = {names[position]: nats for position, nats, *_ in ranked}
        scores = {names[one[0]]: self._score(names[one[0]], one[-1]) for one in ranked}
        excluded = {names[one]: Blame.of(*blamed) if blamed else why for one, why, blamed in out}
        reason, remarks = None, []
        if ranked:
            remarks = notes.on_ranking(n, kind, excluded, any(one[2] for one in ranked))
            remarks += notes.on_labels(n, self.counts() or {}) if self.has_labels else []
        else:
            reason = self._reason(kind, missing, excluded)
        return (
            self.candidates.criterion,
            n,
            missing,
            codelengths,
            scores,
            excluded,
            reason,
            remarks,
            self,
        )

    def p_values(self) -> dict[str, float]:
        """See `Selection.p_values`."""
        names, ranked = list(self.candidates.families), self._findings[3]
        if self.candidates.has_p_values:
            return {names[one]: p for one, _, _, p, _ in ranked if p is not None}
        families = self.candidates.families
        tested = [
            one for one in ranked if (own := families[names[one[0]]]) and not (own.labels or one[2])
        ]
        if not tested or self.has_labels:
            return {}
        if self.values is None:
            raise ValueError("this selection has not kept its data: pass p_values=True")
        spec = json.loads(self.native.spec)
        specs = [spec["arguments"]["families"][one[0]] for one in tested]
        spec["arguments"] = {"families": specs, "p_values": True}
        again = _native.Selector(json.dumps(spec))
        again.feed(self.values(), 0, None, True)
        found = {position: (p, totals) for position, _, _, p, totals in again.findings()[3]}
        # The values may be the caller's own array, and have been sorted or overwritten since.
        if 0 not in found or not math.isclose(found[0][1][3], tested[0][-1][3]):
            raise ValueError("the data have changed since the selection: pass p_values=True")
        return {
            names[tested[place][0]]: p for place, (p, _) in sorted(found.items()) if p is not None
        }

    @functools.cached_property
    def _findings(self) -> Any:
        return self.native.findings()

    def _score(self, name: str, totals: Any) -> Score:
        score = Score(name, *totals)
        params: dict[str, Any]
        if family := self.candidates.families[name]:
            params = family.name_params(score.params)
        elif "trials" in score.params:
            params = score.params | {"trials": int(score.params["trials"])}
        else:
            params = {"p": dict(zip(self.counts() or (), score.params["p"], strict=True))}
        score.params = params
        return score

    def _reason(self, kind: str, missing: int, excluded: dict[str, str]) -> str:
        if kind == "empty":
            return "every value is missing" if missing else "there are no values"
        if kind == "constant":
            return f"the column is constant, since every value is {min(self.counts() or ())}"
        # What stops the most accommodating family says the most.
        widest = "categorical" if kind == "labels" else "normal"
        reasons = set(excluded.values())
        return excluded.get(
            widest, "every family is excluded" if len(reasons) > 1 else min(reasons)
        )


def _plain(x: float) -> float:
    return int(x) if x.is_integer() and abs(x) < 1e16 else x

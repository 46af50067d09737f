"""One series as a selector left it."""

import functools
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from flatleader import _native
from flatleader._forecast import Forecast
from flatleader._model import model
from flatleader._score import Score
from flatleader._selection import notes
from flatleader._selection.candidates import Candidates, described
from flatleader._selection.distribution import Distribution
from flatleader._selection.reasons import Blame
from flatleader.families import Binomial, Categorical, Family, Refitted


class Check(NamedTuple):
    """How well the winner describes the data. The saving is a histogram's, in nats."""

    fits: bool
    ks: float
    histogram_saving: float


@dataclass
class Fits:
    """Every candidate's fit to one series. Later updates of its selector do not change it.

    Attributes:
        native: The selector of this series alone.
        values: Gives the rows again, where the caller still has them.
        threads: The most threads for the fits, or 0 for every core.
    """

    native: _native.Selector
    values: Callable[[], Any] | None = None
    threads: int = 0
    candidates: Candidates = field(init=False)
    findings: _native.Findings = field(init=False)

    def __post_init__(self) -> None:
        self.candidates = described(self.native.spec)
        self.findings = self.native.findings(self.threads)

    @classmethod
    def of(
        cls, native: _native.Selector, number: int, values: Callable[[int], Any] | None = None
    ) -> Self:
        """One series among many."""
        return cls(native.only(number), values and functools.partial(values, number))

    def __reduce__(self) -> tuple[Any, ...]:
        return Fits, (self.sketched.native,)

    @functools.cached_property
    def sketched(self) -> "Fits":
        """The same with a sketch. `select` puts that off where no candidate needs one."""
        if self.candidates.has_sketch or self.findings.has_sample or self.has_labels:
            return self
        return self._again("hindsight", sketch=None) or self

    @functools.cached_property
    def check(self) -> Check | None:
        found = self.sketched.findings.check()
        return found and Check(*found)

    @property
    def has_labels(self) -> bool:
        return self.findings.kind == "labels"

    def counts(self) -> dict[Any, Any] | None:
        """How often each label or number occurs, if they are few enough to have been counted."""
        if self.has_labels:
            labels = self.native.labels()
            return labels and dict(zip(*labels, strict=True))
        sample = self.findings.sample()
        return sample and {plain(x): count for x, _, count in sample[1]}

    def fields(self) -> tuple[Any, ...]:
        """Those of its `Selection`, in order."""
        names, kind, ranked = self.candidates.names, self.findings.kind, self.findings.ranked()
        weight, missing = self.findings.counts
        n = plain(weight)
        codelengths = {names[position]: nats for position, nats, *_ in ranked}
        scores = {names[one[0]]: self._score(names[one[0]], one[-1]) for one in ranked}
        excluded = {
            names[one]: Blame.of(*blamed) if blamed else why
            for one, why, blamed in self.findings.excluded()
        }
        reason, remarks = None, []
        if ranked:
            is_renormalised = (
                kind != "real"
                and not self.candidates.needs_sketch
                and any(one[2] for one in ranked)
            )
            remarks = notes.on_ranking(n, kind, excluded, is_renormalised)
            if self.candidates.is_automatic:
                remarks += notes.on_outliers(self.findings.outliers)
            if kind == "labels":
                remarks += notes.on_labels(n, self.counts() or {})
        else:
            reason = self._reason(kind, missing, excluded)
        criterion = self.candidates.criterion
        return criterion, n, missing, codelengths, scores, excluded, reason, remarks, self

    def close(self) -> list[str]:
        """See `Selection.close`."""
        return [self.candidates.names[position] for position in self.findings.close()]

    def p_values(self) -> dict[str, float]:
        """See `Selection.p_values`."""
        names, ranked = self.candidates.names, self.findings.ranked()
        if self.candidates.has_p_values:
            return {names[one]: p for one, _, _, p, _ in ranked if p is not None}
        families = (self.candidates.families[names[one[0]]] for one in ranked if not one[2])
        if self.has_labels or not any(map(_is_tested, families)):
            return {}
        if self.values is None:
            raise ValueError("this selection has not kept its data: pass p_values=True")
        if again := self._again("codelength", p_values=True):
            return again.p_values()
        raise ValueError("the data have changed since the selection: pass p_values=True")

    def stderr(self, name: str, score: Score) -> dict[str, Any]:
        """See `Selection.stderr`."""
        if isinstance(shares := score.params.get("p"), dict):
            return {"p": {x: math.sqrt(p * (1 - p) / score.n) for x, p in shares.items()}}
        found = dict(self.sketched.findings.standard_errors(self.candidates.names.index(name)))
        return {parameter: found.get(parameter, math.nan) for parameter in score.params}

    def distribution(self, name: str, params: dict[str, Any]) -> Distribution:
        """A candidate's best member."""
        position, family = self.candidates.names.index(name), self.candidates.families[name]
        source: Any = self.findings.distribution(position)
        if source is None and family and not isinstance(family, Categorical):
            if (predictor := self.native.predictor(position)) is None:
                raise ValueError(f"{name} has no distribution on these data")
            source = Forecast(model(family), predictor)
        return Distribution(name, params, source)

    def family(self, name: str, params: dict[str, Any]) -> Family:
        """A family that can forecast the column as this candidate describes it."""
        family = self.candidates.families[name]
        if family is None and name == "categorical":
            return Categorical(list(params["p"]))
        if "step" in params:
            return Refitted(name, params["step"])
        if family is None:
            return Binomial(params["trials"])
        # A model that dropped out, at a zero say, was then fitted to the cells.
        position = self.candidates.names.index(name)
        is_plain = family.label == family.name and _native.form_name(name)
        return Refitted(name) if is_plain and self.native.has_dropped_out(position) else family

    def _again(self, total: str, **arguments: Any) -> "Fits | None":
        """The selection of the same rows with other arguments, unless the rows are gone."""
        if self.values is None:
            return None
        spec = json.loads(self.native.spec)
        spec["arguments"] |= arguments
        native = _native.Selector(json.dumps(spec))
        native.feed(self.values(), self.threads, None, True)
        again = Fits(native, None, self.threads)
        # The rows may be the caller's own array, and have been sorted or overwritten since.
        own, new = (
            [getattr(Score("", *one[-1]), total) for one in sorted(fits.findings.ranked())]
            for fits in (self, again)
        )
        return (
            again
            if len(own) == len(new) and np.allclose(own, new, 1e-9, 0, equal_nan=True)
            else None
        )

    def _score(self, name: str, totals: Any) -> Score:
        score = Score(name, *totals)
        if family := self.candidates.families[name]:
            score.params = family.name_params(score.params)
        elif name == "categorical":
            score.params = {"p": dict(zip(self.counts() or (), score.params["p"], strict=True))}
        if "trials" in score.params:
            score.params["trials"] = int(score.params["trials"])
        return score

    def _reason(self, kind: str, missing: int, excluded: dict[str, str]) -> str:
        if kind == "empty":
            return "every value is missing" if missing else "there are no values"
        if kind == "constant" and (counts := self.counts()):
            return f"the column is constant, since every value is {min(counts)}"
        # What stops the most accommodating family says the most.
        widest = "categorical" if kind == "labels" else "normal"
        reasons = set(excluded.values())
        return excluded.get(
            widest, "every family is excluded" if len(reasons) > 1 else min(reasons)
        )


def _is_tested(family: Family | None) -> bool:
    return family is not None and not family.labels and not isinstance(family, Refitted)


def plain(x: float) -> Any:
    """A whole number as an int."""
    return int(x) if x.is_integer() and abs(x) < 1e16 else x

"""Who competes on rows that have inputs, and how they are ranked."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from flatleader._design import Design
from flatleader._model import Model, model
from flatleader._score import Score
from flatleader._selection.given.result import RegressionSelection
from flatleader.families import Auto, Family, FamilyLike, resolve

Subset = tuple[int, ...]
"""The positions of some covariates."""
Scoring = Callable[[Family, Subset], Score | str | None]
"""Gives a candidate's totals, why its family is excluded, or None if it is yet to be scored."""

_FIXED = ("ml", "aic", "bic")
_CRITERIA = ("mdl", "flattened", "plugin", *_FIXED)
_COUNTS, _DENSITIES = ["poisson", "negative_binomial"], ["normal", "lognormal", "gamma"]
# A normal whose sd is 1. A narrower density overstates the probability of a whole number.
_LEAST_ENTROPY = 0.5 * math.log(math.tau * math.e)


class Outcomes(NamedTuple):
    """What the rules need to know of one series."""

    n: int
    missing: int
    least: float
    greatest: float
    is_whole: bool


@dataclass(frozen=True)
class Contest:
    """The arguments of `select`, and the inputs that the rows have."""

    families: Iterable[FamilyLike] | FamilyLike | None
    subsets: Any
    criterion: str
    options: Mapping[str, Any]
    design: Design

    def __post_init__(self) -> None:
        if self.criterion not in _CRITERIA:
            raise ValueError(f"with exposure, trials or covariates, the criteria are {_CRITERIA}")
        if self.options.get("half_life") and self.criterion in _FIXED:
            raise ValueError(f"{self.criterion} ranks fixed members, so it takes no half_life")
        if self.design.time and not any(isinstance(one, Auto) for one in self.named):
            raise ValueError('only the candidate "auto" takes time: name it among the families')
        if self.subsets is not None and self.design.covariates is None:
            raise ValueError("subsets are of the covariates, so pass covariates=")

    @functools.cached_property
    def named(self) -> list[Family]:
        given = [self.families] if isinstance(self.families, str | Family) else self.families
        return list(dict.fromkeys(map(resolve, given or [])))

    @functools.cached_property
    def names(self) -> list[Any]:
        """Those of the covariates, or else their positions."""
        return self.design.names or list(range(self.design.width))

    @functools.cached_property
    def listed(self) -> list[Subset] | None:
        """The sets of covariates, or None if they are searched for."""
        if self.subsets is True:
            return None
        return list(dict.fromkeys(map(self._subset, self.subsets or [self.names])))

    def _subset(self, given: Any) -> Subset:
        names = [given] if isinstance(given, str | int) else list(given)
        if unknown := [name for name in names if name not in self.names]:
            raise ValueError(f"{unknown[0]!r} is not among the covariates {self.names}")
        return tuple(sorted(set(map(self.names.index, names))))

    def entrants(self, outcomes: Outcomes | None = None) -> list[Family]:
        """The families that compete on such outcomes, or that may on any."""
        if self.named:
            return self.named
        if self.design.trials:
            names = ["binomial", "beta_binomial"]
        elif self.design.exposure:
            names = _COUNTS
        elif outcomes is None:
            names = ["bernoulli", *_COUNTS, *_DENSITIES]
        elif outcomes.is_whole and outcomes.least >= 0:
            others = _DENSITIES if outcomes.least > 0 else _DENSITIES[:1]
            names = ["bernoulli"] if outcomes.greatest <= 1 else _COUNTS + others
        else:
            names = _DENSITIES if outcomes.least > 0 else _DENSITIES[:1]
        return list(map(resolve, names))

    def columns(self, subset: Subset) -> list[int]:
        """The places in a row of the numbers that stand for these covariates."""
        layout = self.design.covariates or 0
        widths = [1] * layout if isinstance(layout, int) else [len(one.terms) for one in layout]
        starts = [0, *itertools.accumulate(widths)]
        return [place for one in subset for place in range(starts[one], starts[one + 1])]

    def model(self, family: Family, subset: Subset) -> Model:
        """A candidate's model, or a `ValueError` that says why it has none."""
        layout, is_adaptive = self.design.covariates, isinstance(family, Auto)
        if is_adaptive and self.criterion in _FIXED:
            raise ValueError(f"{self.criterion} ranks fixed members, and it has none")
        if layout is not None:
            layout = len(subset) if isinstance(layout, int) else tuple(layout[i] for i in subset)
        # Independent outcomes are the same at any time.
        time = self.design.time if is_adaptive else None
        options = {**self.options, **({"strategy": "plugin"} if self.criterion == "plugin" else {})}
        return model(family, **options).given(replace(self.design, covariates=layout, time=time))

    def rank(self, outcomes: Outcomes, score: Scoring) -> RegressionSelection:
        """The selection for one series."""
        return _Ranking(self, outcomes, score).result()


class _Ranking:
    """The candidates that have been scored on one series."""

    def __init__(self, contest: Contest, outcomes: Outcomes, score: Scoring) -> None:
        self._contest, self._score, self._families = contest, score, contest.entrants(outcomes)
        self._has_masses = outcomes.is_whole and any(
            model(one).native.outcomes != "continuous" for one in self._families
        )
        self._found = RegressionSelection(contest.criterion, *outcomes[:2], {}, {}, {}, {})

    def result(self) -> RegressionSelection:
        found, listed = self._found, self._contest.listed
        for family in self._families:
            if listed is None:
                self._search(family)
            for subset in listed or []:
                self._codelength(family, subset)
        found.codelengths = dict(sorted(found.codelengths.items(), key=lambda item: item[1]))
        found.scores = {name: found.scores[name] for name in found.codelengths}
        if found.best:
            found.n, found.missing = found.scores[found.best].n, found.scores[found.best].missing
        return found

    def _search(self, family: Family) -> None:
        """From no covariates and from all, add or drop the one that helps most, while any does."""
        every = range(len(self._contest.names))
        for current in (), tuple(every):
            while self._codelength(family, ()) < math.inf or current:
                near = [current, *(tuple(sorted({*current} ^ {one})) for one in every)]
                best = min(near, key=lambda subset: self._codelength(family, subset))
                if best == current:
                    break
                current = best

    def _codelength(self, family: Family, subset: Subset) -> float:
        found, names = self._found, [self._contest.names[place] for place in subset]
        terms = " + ".join(name if isinstance(name, str) else f"x{name}" for name in names)
        name = family.label if self._contest.subsets is None else f"{family.label} ~ {terms or 1}"
        if name not in found.models and family.label not in found.excluded:
            found.models[name] = family, names
            try:
                chosen = self._contest.model(family, subset)
            except ValueError as error:
                found.excluded[family.label] = str(error)
                return math.inf
            if (score := self._score(family, subset)) is None:
                return math.inf
            if isinstance(score, str):
                found.excluded[family.label] = score
            elif isinstance(value := self._criterion(chosen, score), str):
                found.excluded[name] = value
            else:
                found.scores[name], found.codelengths[name] = score, value
        return found.codelengths.get(name, math.inf)

    def _criterion(self, chosen: Model, score: Score) -> float | str:
        """Its value, or why it has none."""
        # A column that the others explain has no standard error, and is no parameter.
        errors = np.asarray(score.params.get("stderr", []))
        k = chosen.native.parameters - int(np.isnan(errors).sum())
        if score.n < 2 * k or score.n <= score.warmup:
            return f"{score.n} rows are too few for it, or it fits them exactly"
        is_density = chosen.native.outcomes == "continuous"
        if self._has_masses and is_density and score.hindsight < _LEAST_ENTROPY * score.n:
            return "its density is too narrow to stand for whole numbers"
        bic = score.hindsight + 0.5 * k * math.log(score.n)
        values = {"ml": score.hindsight, "aic": score.hindsight + k, "bic": bic}
        if not self._contest.options.get("half_life") and not isinstance(chosen.family, Auto):
            values["mdl"] = math.log(2) - float(np.logaddexp(-bic, -score.codelength))
        return values.get(self._contest.criterion, score.codelength)

"""One series as a selector left it, and the selection that follows from that."""

import dataclasses
import functools
import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._score import Score
from flatleader._selection import refutation
from flatleader._selection.contest import Contest, labels_of
from flatleader._selection.display import listed
from flatleader._selection.labels import MOST_LABELS, Counts
from flatleader._selection.progress import Progress
from flatleader._selection.reasons import blames_zero
from flatleader._selection.result import Selection
from flatleader._selection.rules import Kind, Profile, kind_of

_FEW = 10
_IDENTIFIERS = "No label occurs twice, so these may be identifiers."
_NUMERALS = "Most values look like numbers, but text makes them labels: parse the column first."
_RENORMALISED = "The values are whole, so densities compete as distributions on the integers."


@dataclass(frozen=True, slots=True)
class Series:
    """The state of one series. Later updates of its selector do not change it.

    Attributes:
        progress: That of this series alone.
        values: Gives the numbers again, where the caller still has them.
    """

    progress: Progress
    values: Callable[[], Any] | None = None

    @classmethod
    def of(
        cls, progress: Progress, number: int, values: Callable[[int], Any] | None = None
    ) -> Self:
        """One series among many."""
        return cls(progress.only(number), values and functools.partial(values, number))

    def __reduce__(self) -> tuple[Any, ...]:
        return Series, (self.progress,)

    @property
    def contest(self) -> Contest:
        return self.progress.contest

    @property
    def labels(self) -> Counts | None:
        return self.progress.labels.get(0, {})

    @property
    def profile(self) -> Profile:
        return Profile(*self.progress.native.profiles()[0])

    def counts(self) -> Counts | None:
        """How often each label or number occurs, if they are few enough to have been counted."""
        if self.progress.declared is Kind.LABELS:
            return self.labels
        tally = self.progress.native.tally()
        return None if tally is None else {_plain(x): count for x, count in tally}

    def fitted(self, name: str, x: NDArray[np.float64], on_integers: bool) -> list[float] | None:
        """The density or the probabilities of a family's best member, if it has one such."""
        return self.progress.native.fitted(
            list(self.contest.runners).index(name), x.tolist(), on_integers
        )

    def selection(self) -> Selection:
        """Rank the candidates."""
        contest, profile = self.contest, self.profile
        kind = kind_of(profile, self.progress.declared)
        standings = self.progress.native.standings(contest.entered[kind])
        sitting_out = contest.sitting_out[kind]
        found = dict(zip(contest.runners, standings, strict=True))
        if kind is Kind.LABELS:
            self._stand_on_labels(found)

        ranked, excluded = [], {}
        for name, standing in found.items():
            if isinstance(standing, str):
                excluded[name] = sitting_out.get(name, standing)
            else:
                ranked.append((name, *standing))
        ranked.sort(key=lambda entry: entry[1])
        excluded |= contest.refused
        codelengths = {name: nats for name, nats, _, _ in ranked}
        scores = {name: self._score(name, totals, profile) for name, _, _, totals in ranked}

        n, missing = ranked[0][3][:2] if ranked and contest.width > 1 else profile[:2]
        if ranked:
            reason, notes = None, _notes(n, kind, excluded, any(entry[2] for entry in ranked))
            notes += _notes_on_labels(n, self.labels or {})
        else:
            reason, notes = self._reason(kind, profile, excluded), []
        return Selection(
            contest.criterion, n, missing, codelengths, scores, excluded, reason, notes, self
        )

    def p_values(self, scores: dict[str, Score]) -> dict[str, float]:
        """See `Selection.p_values`. `scores` are those of the ranked families."""
        contest, tests = self.contest, self.progress.tests
        runners = {name: runner for name in scores if (runner := contest.runners[name])}
        # Where masses compete, a density was ranked as a distribution on the integers.
        masses = [name for name, one in runners.items() if one.native.outcomes != "continuous"]
        names = masses if masses or len(runners) < len(scores) else list(runners)
        if not names or self.progress.declared is Kind.LABELS:
            return {}
        if tests is None:
            if self.values is None:
                raise ValueError("this selection has not kept its data: pass p_values=True")
            values, again = self.values(), _native.Predictor(runners[names[0]].native)
            # The values may be the caller's own array, and have been sorted or overwritten since.
            again.feed(values, 0)
            if not math.isclose(again.score()[3], scores[names[0]].codelength):
                raise ValueError("the data have changed since the selection: pass p_values=True")
            tests = refutation.start(contest, names)
            refutation.feed(tests, refutation.as_rows(values, contest))
        return {name: tests[name].p_value for name in names if name in tests}

    def _stand_on_labels(self, found: dict[str, Any]) -> None:
        """The crate has only seen numbers that stand in for the labels."""
        for name, runner in self.contest.runners.items():
            known = labels_of(runner)
            if name == "categorical" and self.labels is None:
                found[name] = f"there are over {MOST_LABELS:,} distinct labels"
            elif name == "categorical":
                found[name] = self.progress.native.categorical(list((self.labels or {}).values()))
            elif known and isinstance(found[name], str):
                strangers = (self.labels or {}).keys() - known
                stranger = min(map(reprlib.repr, strangers), default="a label")
                found[name] = f"{stranger} is not among the categories"

    def _score(self, name: str, totals: Any, profile: Profile) -> Score:
        score = Score(name, *totals)
        if runner := self.contest.runners[name]:
            score.params = runner.family.name_params(score.params)
            return score
        params: dict[str, Any]
        if name == "categorical":
            params = {"p": dict(zip(self.counts() or (), score.params["p"], strict=True))}
        else:
            params = score.params | {"trials": int(score.params["trials"])}
        return dataclasses.replace(score, missing=profile.missing, params=params)

    def _reason(self, kind: Kind, profile: Profile, excluded: dict[str, str]) -> str:
        if kind is Kind.EMPTY:
            return "every value is missing" if profile.missing else "there are no values"
        if kind is Kind.CONSTANT:
            return f"the column is constant, since every value is {_plain(profile.min)}"
        # What stops the most accommodating family says the most.
        widest = "categorical" if kind is Kind.LABELS else "normal"
        reasons = set(excluded.values())
        return excluded.get(
            widest, "every family is excluded" if len(reasons) > 1 else min(reasons)
        )


def _plain(x: float) -> float:
    return int(x) if x.is_integer() and abs(x) < 1e16 else x


def _notes_on_labels(n: int, labels: Counts) -> list[str]:
    numerals = sum(count for label, count in labels.items() if _is_numeral(label))
    if 2 * numerals > n and any(isinstance(label, str) for label in labels):
        return [_NUMERALS]
    return [_IDENTIFIERS] * (_FEW <= n == len(labels))


def _is_numeral(label: Any) -> bool:
    try:
        return math.isfinite(float(label))
    except (TypeError, ValueError, OverflowError):
        return False


def _notes(n: int, kind: Kind, excluded: dict[str, str], is_renormalised: bool) -> list[str]:
    notes = [_RENORMALISED] * is_renormalised
    barred = [name for name, why in excluded.items() if blames_zero(why) and name != "beta"]
    if kind is Kind.REAL and barred:
        notes.append(
            f"A zero rules out {listed(barred)}. "
            "If zeros stand for 'none', select on the positive values too."
        )
    if n < _FEW:
        notes.append("So few values say little about their distribution.")
    return notes

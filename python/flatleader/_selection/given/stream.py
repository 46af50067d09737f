"""Candidates on batches, side by side in one native model, with the keys and state of any other."""

import functools
import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from flatleader._design import Design
from flatleader._input import column, read_inputs
from flatleader._model import Model, model, plain_options
from flatleader._score import Score
from flatleader._selection.fits import plain
from flatleader._selection.given.contest import Contest, Outcomes, Subset
from flatleader._selection.given.result import RegressionSelection, winners
from flatleader._selection.reasons import Blame
from flatleader._stream import Stream, built_on
from flatleader._table import Table
from flatleader.families import Family, from_spec, resolve

MOST_SEARCHED = 6
"""A stream cannot go back to try another set of covariates, so it runs them all."""

Scores = dict[tuple[Family, Subset], Score | str]


class Regressions(Stream):
    """What a `Selector` is for rows that have inputs. Until those come, it has only its rules."""

    __slots__ = ()
    _KIND, _FAMILY = "regressions", "family"

    def __init__(self, arguments: Mapping[str, Any], threads: int | None) -> None:
        self._hold(built_on(resolve("normal"), self._KIND, dict(arguments)), threads)

    @classmethod
    def waiting(
        cls,
        families: Sequence[Family],
        subsets: Any,
        criterion: str,
        options: Mapping[str, Any],
        threads: int | None,
    ) -> Self:
        if subsets is not None and subsets is not True:
            subsets = [[one] if isinstance(one, str | int) else list(one) for one in subsets]
        rules = {
            "families": [family.spec() for family in families],
            "subsets": subsets,
            "criterion": criterion,
            "options": plain_options(dict(options)),
        }
        return cls({"rules": rules, "candidates": []}, threads)

    def contest(self, design: Design | None = None) -> Contest:
        """Its rules, for rows with these inputs or else with its own."""
        design = design or self._predictor._model.design
        rules = self.spec["arguments"]["rules"]
        return Contest(
            **rules | {"families": list(map(from_spec, rules["families"]))}, design=design
        )

    @property
    def _is_waiting(self) -> bool:
        return "inputs" not in self.spec["arguments"]

    def begun(self, design: Design, subsets: Sequence[Subset] | None = None) -> Self:
        """A fresh one for rows with these inputs, on these `subsets` or all that it may need."""
        contest = self.contest(design)
        subsets = subsets or contest.listed or _all_subsets(len(contest.names))
        candidates = [
            {"model": json.loads(chosen.native.spec), "columns": contest.columns(subset)}
            for _, subset, chosen in _entered(contest, subsets)
        ]
        more = {"candidates": candidates, "subsets": subsets, "inputs": design.spec()}
        return type(self)(self.spec["arguments"] | more, self._predictor._threads or None)

    def update(self, x: Any, by: Any, inputs: Mapping[str, Any]) -> None:
        """Score a batch. The first one decides which inputs it takes."""
        stream = self
        if self._predictor._is_fresh() and self._is_waiting:
            stream = self.begun(read_inputs(inputs, column(x, model("normal")).rows, x)[0])
        stream._predictor.learn(x, by, **inputs)
        self._predictor = stream._predictor

    def result(self) -> Any:
        """The `RegressionSelection` so far, or with keys the table of winners."""
        if self._is_waiting:
            criterion = self.spec["arguments"]["rules"]["criterion"]
            return RegressionSelection(criterion, 0, 0, {}, {}, {}, {})
        contest, each = self.contest(), []
        for outcomes, scores in self.findings():
            each.append(contest.rank(outcomes, functools.partial(_look_up, scores)))
        return self.gathered(each)

    def gathered(self, each: list[RegressionSelection]) -> Any:
        """The result, from the selection of each series."""
        return (
            Table({"key": self._predictor.score["key"], **winners(each)})
            if self.is_keyed
            else each[0]
        )

    def findings(self) -> Iterator[tuple[Outcomes, Scores]]:
        """What each series is like, and how its candidates have scored."""
        subsets = list(map(tuple, self.spec["arguments"]["subsets"]))
        entered = list(_entered(self.contest(), subsets))
        series: Any
        if self.is_keyed:
            table = self._predictor.score
            series = ({name: table[name][row] for name in table} for row in range(len(table)))
        else:
            n, missing, *_, figures = self._predictor._native.score()
            series = [{"n": n, "missing": missing, **figures}]
        for figures in series:
            least, greatest, has_fractions = figures["outcomes"]
            counts = int(figures["n"]), int(figures["missing"])
            score = functools.partial(_score, figures, counts, len(entered))
            scores = {(one[0], one[1]): score(place, one[2]) for place, one in enumerate(entered)}
            yield Outcomes(*counts, least, greatest, not has_fractions), scores

    def _brief(self) -> str:
        return f"candidates={len(self.spec['arguments']['candidates'])}"


def _look_up(scores: Scores, family: Family, subset: Subset) -> Score | str:
    return scores[family, subset]


def _all_subsets(count: int) -> list[Subset]:
    if count > MOST_SEARCHED:
        raise ValueError(
            f"a stream runs every subset of at most {MOST_SEARCHED} covariates, not {count}: "
            "list the subsets to try, or search with select"
        )
    sizes = range(count + 1)
    return [subset for size in sizes for subset in itertools.combinations(range(count), size)]


def _entered(contest: Contest, subsets: Sequence[Subset]) -> Iterator[tuple[Family, Subset, Model]]:
    """The candidates that have a model. The ranking says why any other has none."""
    for family, subset in itertools.product(contest.entrants(), subsets):
        try:
            yield family, subset, contest.model(family, subset)
        except ValueError:
            continue


def _score(
    figures: Mapping[str, Any], counts: tuple[int, int], count: int, place: int, chosen: Model
) -> Score | str:
    """One among `count` candidates, from the figures of the native model."""
    own = {
        name: np.reshape(values, (count, -1))[place].tolist()
        for name, values in figures.items()
        if np.ndim(values) and name not in ("key", "outcomes")
    }
    (row, value), (warmup, *totals) = own.pop("exits"), own.pop("totals", [math.nan])[:4]
    if math.isnan(warmup):
        if row < 0:
            return f"the data are too large or too small for {chosen.label} in 64-bit floats"
        return Blame.of(int(row), str(plain(value)), f"is outside the support of {chosen.label}")
    terms = 1 + chosen.design.width
    lengths = {"coefficients": terms, "stderr": terms, "effects": terms - 1}
    params = {
        name: values[: lengths[name]] if name in lengths else values[0]
        for name, values in own.items()
        if not math.isnan(values[0])
    }
    codelength, hindsight, regret = totals
    params = chosen.design.name_params(params)
    return Score(chosen.label, *counts, int(warmup), codelength, hindsight, regret, params)

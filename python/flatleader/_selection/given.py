"""Selection with exposure, trials or covariates: among families, and among sets of covariates.

No sketch of the outcomes stands for such rows, so each candidate reads the whole column.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._design import Design
from flatleader._errors import InvalidValue
from flatleader._input import Column, column, read_inputs
from flatleader._input.keys import group
from flatleader._input.outcomes import one_column
from flatleader._input.recognise import recognise
from flatleader._model import model, thread_count
from flatleader._score import Score
from flatleader._selection.regressions import RegressionSelection
from flatleader.families import Auto, Family, FamilyLike, resolve

Floats = NDArray[np.float64]
Subset = tuple[int, ...]

_FIXED = ("ml", "aic", "bic")
_CRITERIA = ("mdl", "flattened", "plugin", *_FIXED)
_DENSITIES = ["normal", "lognormal", "gamma"]
# A normal whose sd is 1. A narrower density overstates the probability of a whole number.
_LEAST_ENTROPY = 0.5 * math.log(math.tau * math.e)


def select_given(
    x: Any,
    families: Iterable[FamilyLike] | None,
    inputs: Mapping[str, Any],
    subsets: Any,
    criterion: str,
    by: Any,
    threads: int | None,
    options: Mapping[str, Any],
) -> Any:
    """`select` for rows that have inputs."""
    if criterion not in _CRITERIA:
        raise ValueError(f"with exposure, trials or covariates, the criteria are {_CRITERIA}")
    if options.get("half_life") and criterion in _FIXED:
        raise ValueError(f"{criterion} ranks fixed members, so it takes no half_life")
    named = (
        None
        if families is None
        else list(map(resolve, [families] if isinstance(families, str | Family) else families))
    )
    if "time" in inputs and not any(isinstance(one, Auto) for one in named or []):
        raise ValueError('only the candidate "auto" takes time: name it among the families')
    source = one_column(recognise(x), "a selection with inputs")
    outcomes, count = column(source, model("normal")), thread_count(threads)
    design, values = read_inputs(inputs, outcomes.rows, x)
    if subsets is not None and design.covariates is None:
        raise ValueError("subsets are of the covariates, so pass covariates=")
    y = outcomes.floats().copy()
    arrays = {name: _native.read_floats(own, 0, own.size) for name, own in values.items()}
    matrix = arrays.pop("covariates", np.empty(0))
    matrix = matrix.reshape(len(y), matrix.size // max(len(y), 1))
    y[np.isnan(matrix).any(axis=1)] = np.nan
    options = {**options, "strategy": "plugin"} if criterion == "plugin" else options

    def of(rows: Any) -> RegressionSelection:
        sizes = {name: own[rows] for name, own in arrays.items()}
        return _Search(y[rows], sizes, matrix[rows], design, criterion, count, options).result(
            named, subsets
        )

    if by is None:
        return of(slice(None))
    groups = group(by, len(y), count, x=x)
    codes = groups.native.codes()
    ends = np.bincount(codes).cumsum()
    each = [of(rows) for rows in np.split(np.argsort(codes, kind="stable"), ends)[:-1]]
    columns = {
        name: np.array([getattr(one, name) for one in each]) for name in ("n", "missing", "margin")
    }
    return groups.table(
        {"best": [one.best for one in each], **columns, "params": [one.params for one in each]}
    )


class _Search:
    """The candidates that have been scored on one series."""

    def __init__(
        self,
        y: Floats,
        sizes: dict[str, Floats],
        matrix: Floats,
        design: Design,
        criterion: str,
        threads: int,
        options: Mapping[str, Any],
    ) -> None:
        self._y, self._sizes, self._matrix, self._design = y, sizes, matrix, design
        self._threads, self._options, self._is_formula = threads, options, False
        self._present = y[~np.isnan(y)]
        self._is_whole = bool((self._present % 1 == 0).all())
        self._found = RegressionSelection(
            criterion, len(self._present), len(y) - len(self._present), {}, {}, {}, {}
        )
        layout = design.covariates or 0
        self._names: list[Any] = (
            list(range(layout)) if isinstance(layout, int) else [one.name for one in layout]
        )
        widths = [1] * layout if isinstance(layout, int) else [len(one.terms) for one in layout]
        self._columns = list(itertools.starmap(range, itertools.pairwise(np.cumsum([0, *widths]))))

    def result(self, named: list[Family] | None, subsets: Any) -> RegressionSelection:
        families, found = named or list(map(resolve, self._defaults())), self._found
        self._is_formula = subsets is not None
        self._has_masses = self._is_whole and any(
            model(one).native.outcomes != "continuous" for one in families
        )
        listed = None if subsets is True else list(self._listed(subsets))
        for family in families:
            if listed is None:
                self._search(family)
            for subset in listed or []:
                self._codelength(family, subset)
        found.codelengths = dict(sorted(found.codelengths.items(), key=lambda item: item[1]))
        found.scores = {name: found.scores[name] for name in found.codelengths}
        if found.best:
            found.n, found.missing = found.scores[found.best].n, found.scores[found.best].missing
        return found

    def _defaults(self) -> list[str]:
        if self._design.trials:
            return ["binomial", "beta_binomial"]
        if self._design.exposure:
            return ["poisson", "negative_binomial"]
        if np.isin(self._present, (0, 1)).all():
            return ["bernoulli"]
        least = self._present.min()
        counts = ["poisson", "negative_binomial"] if self._is_whole and least >= 0 else []
        return counts + (_DENSITIES if least > 0 else _DENSITIES[:1])

    def _listed(self, subsets: Any) -> Iterator[Subset]:
        for subset in [self._names] if subsets is None else subsets:
            names = [subset] if isinstance(subset, str) else list(subset)
            if unknown := [name for name in names if name not in self._names]:
                raise ValueError(f"{unknown[0]!r} is not among the covariates {self._names}")
            yield tuple(sorted(set(map(self._names.index, names))))

    def _search(self, family: Family) -> None:
        """From no covariates and from all, add or drop the one that helps most, while any does."""
        every = range(len(self._names))
        for current in (), tuple(every):
            while self._codelength(family, ()) < math.inf or current:
                near = [current, *(tuple(sorted({*current} ^ {one})) for one in every)]
                best = min(near, key=lambda subset: self._codelength(family, subset))
                if best == current:
                    break
                current = best

    def _codelength(self, family: Family, subset: Subset) -> float:
        found, names = self._found, [self._names[place] for place in subset]
        terms = " + ".join(name if isinstance(name, str) else f"x{name}" for name in names)
        name = f"{family.label} ~ {terms or 1}" if self._is_formula else family.label
        if name not in found.models:
            found.models[name] = family, names
            try:
                found.scores[name], found.codelengths[name] = self._scored(family, subset)
            except InvalidValue as error:
                if "covariate" in error.reason or error.reason.startswith(
                    ("is no ", "runs backwards")
                ):
                    raise
                found.excluded[family.label] = str(error)
            except ValueError as error:
                found.excluded[name] = str(error)
        return found.codelengths.get(name, math.inf)

    def _scored(self, family: Family, subset: Subset) -> tuple[Score, float]:
        layout = self._design.covariates
        inputs: dict[str, Any] = dict(self._sizes)
        if layout is not None:
            layout = len(subset) if isinstance(layout, int) else tuple(layout[i] for i in subset)
        if places := [place for one in subset for place in self._columns[one]]:
            inputs["covariates"] = self._matrix.take(places, axis=1).ravel()
        design = replace(self._design, covariates=layout)
        if not isinstance(family, Auto):  # Independent outcomes are the same at any time.
            design = replace(design, time=None)
            inputs = {key: own for key, own in inputs.items() if key not in ("time", "utc_offset")}
        elif self._found.criterion in _FIXED:
            raise ValueError(f"{self._found.criterion} ranks fixed members, and it has none")
        chosen = model(family, **self._options).given(design)
        predictor = _native.Predictor(chosen.native.whole())
        predictor.feed(Column(self._y, len(self._y), inputs=inputs).native, self._threads)
        score = Score.of(chosen, predictor)
        # A column that the others explain has no standard error, and is no parameter.
        k = chosen.native.parameters - int(
            np.isnan(np.asarray(score.params.get("stderr", []))).sum()
        )
        if score.n < 2 * k or score.n <= score.warmup:
            raise ValueError(f"{score.n} rows are too few for it, or it fits them exactly")
        if (
            self._has_masses
            and chosen.native.outcomes == "continuous"
            and score.hindsight < _LEAST_ENTROPY * score.n
        ):
            raise ValueError("its density is too narrow to stand for whole numbers")
        bic = score.hindsight + 0.5 * k * math.log(score.n)
        values = {"ml": score.hindsight, "aic": score.hindsight + k, "bic": bic}
        if not self._options.get("half_life") and not isinstance(family, Auto):
            values["mdl"] = math.log(2) - float(np.logaddexp(-bic, -score.codelength))
        return score, values.get(self._found.criterion, score.codelength)

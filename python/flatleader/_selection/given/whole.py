"""Candidates on a column in memory, where each gets its exact fit."""

import functools
from collections.abc import Callable, Mapping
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
from flatleader._model import model
from flatleader._score import Score
from flatleader._selection.given.contest import Contest, Outcomes, Subset
from flatleader._selection.given.result import RegressionSelection, winners
from flatleader._selection.reasons import Blame
from flatleader.families import Family

Floats = NDArray[np.float64]


def select_given(
    x: Any, inputs: Mapping[str, Any], by: Any, threads: int, rules: Callable[[Design], Contest]
) -> Any:
    """`select` for rows that have inputs."""
    outcomes = column(one_column(recognise(x), "a selection with inputs"), model("normal"))
    design, values = read_inputs(inputs, outcomes.rows, x)
    contest, y = rules(design), outcomes.floats().copy()
    arrays = {name: _native.read_floats(own, 0, own.size) for name, own in values.items()}
    matrix = arrays.pop("covariates", np.empty(0))
    matrix = matrix.reshape(len(y), matrix.size // max(len(y), 1))
    y[np.isnan(matrix).any(axis=1)] = np.nan

    def of(rows: Any) -> RegressionSelection:
        others = {name: own[rows] for name, own in arrays.items()}
        score = functools.partial(_score, contest, y[rows], others, matrix[rows], threads)
        return contest.rank(_outcomes(y[rows]), score)

    if by is None:
        return of(slice(None))
    groups = group(by, len(y), threads, x=x)
    codes = groups.native.codes()
    each = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum())[:-1]
    return groups.table(winners(list(map(of, each))))


def _outcomes(y: Floats) -> Outcomes:
    present = y[~np.isnan(y)]
    least, greatest = (present.min(), present.max()) if len(present) else (0.0, 0.0)
    is_whole = bool((present == np.floor(present)).all())
    return Outcomes(len(present), len(y) - len(present), least, greatest, is_whole)


def _score(
    contest: Contest,
    y: Floats,
    others: dict[str, Floats],
    matrix: Floats,
    threads: int,
    family: Family,
    subset: Subset,
) -> Score | str:
    chosen, inputs = contest.model(family, subset), dict[str, Any](others)
    if not chosen.design.time:
        inputs = {name: own for name, own in inputs.items() if name not in ("time", "utc_offset")}
    if places := contest.columns(subset):
        inputs["covariates"] = matrix.take(places, axis=1).ravel()
    try:
        predictor = _native.Predictor(chosen.native.whole())
        predictor.feed(Column(y, len(y), inputs=inputs).native, threads)
        return Score.of(chosen, predictor)
    except InvalidValue as error:
        # A bad input is the caller's mistake, and no reason to prefer another family.
        if "covariate" in error.reason or error.reason.startswith(("is no ", "runs backwards")):
            raise
        return Blame.of(error.row, error.value, error.reason)
    except ValueError as error:
        return str(error)

"""What comes next: the forecasts of a series or a panel, in one call."""

import functools
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._design import Inputs, Timing, split
from flatleader._forecasts import Forecasts
from flatleader._horizon import QUANTILES, Request
from flatleader._input import Column, column, frame_columns
from flatleader._input.keys import Grouping, as_column
from flatleader._input.named import name_column, without_named
from flatleader._input.times import Times, dates_of_index, labels, read_times
from flatleader._learner import Once
from flatleader._model import Keywords, model
from flatleader._table import Table
from flatleader.families import Auto, FamilyLike


def forecast(
    x: Any,
    horizon: int = 12,
    quantiles: Sequence[float] = QUANTILES,
    *,
    by: Any = None,
    cumulative: bool = False,
    future: Inputs | None = None,
    family: FamilyLike = "auto",
    threads: int | None = None,
    **options: Unpack[Keywords],
) -> Forecasts:
    """The mean and the quantiles of the next rows: a table with a row for each key and step.

    The series of one call borrow their start, their variance and their season from each other.
    Without `time`, they are taken to end at the same moment.

    Args:
        x: The outcomes, in order. In a dataframe, `by`, `time`, `exposure`, `trials` and
            `covariates` may name columns, and each other column is a series.
        horizon: How many rows ahead.
        quantiles: The probabilities of the quantiles.
        by: The key of each row. Keys come out in order of first appearance.
        cumulative: Forecast the total up to each step, in place of that step's outcome.
        future: The `exposure`, `trials` or `covariates` of the rows to come, by name: a row for
            each step, or for each key and step. Those not given stay at their recent mean.
        family: Any other family treats the outcomes as independent, and needs all of `future`.
        threads: The most threads to use; every core by default. It changes no bit of a result.
        **options: `season` gives periods in rows. `time` gives each row's time, which implies the
            day, the week and the year, and dates the forecasts. By default it is a pandas index of
            dates, if `x` has one in order. `exposure`, `trials` and `covariates` are as for
            `score`.
    """
    inputs: dict[str, Any] = {"by": by, **split(options)}
    once, names = Once(model(family, **options), threads), None
    if inputs.get("time") is None and isinstance(once.family, Auto):
        inputs["time"] = dates_of_index(x)
    x, by = without_named(x, inputs), inputs.pop("by")
    if len(columns := frame_columns(x) or []) > 1:
        names = Table({"key": as_column([name for name, _ in columns])})
        x, by = _stacked(columns, by, inputs, once)
    elif isinstance(x, np.ndarray) and x.ndim == 2 and x.shape[1] > 1:
        raise ValueError(
            "x must be one column. For an array with a series in each row, pass x.ravel() and "
            "by=np.repeat(np.arange(len(x)), x.shape[1])"
        )
    outcomes, groups = once._read(x, by, inputs)
    chosen = outcomes.model or once._model
    request = Request(chosen, horizon, quantiles, cumulative, future)
    past = functools.partial(_past, outcomes, groups, chosen.design.time)
    if groups is None:
        predictor = _native.Predictor(chosen.native)
        predictor.feed(outcomes.native, once._threads)
        found = predictor.forecast(request.native)
        if np.isnan(found[0][0]):
            raise ValueError(f"there are too few outcomes for {chosen.label} to make a forecast")
        return request.table(found, None, past)
    found = groups.native.forecast(chosen.native, outcomes.native, request.native, once._threads)
    return request.table(found, groups.table({}) if names is None else names, past)


def _stacked(
    columns: list[tuple[Any, Any]], by: Any, inputs: dict[str, Any], once: Once
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """A dataframe's columns end to end, and the key of each row. `inputs` is changed to match."""
    if by is not None or any(data is not None for name, data in inputs.items() if name != "time"):
        raise ValueError(
            "with by, exposure, trials or covariates, x must be one column: leave the others out"
        )
    parts = []
    for name, data in columns:
        try:
            parts.append(column(data, once._model).floats())
        except ValueError as error:
            name_column(error, name)
            raise
    if inputs.get("time") is not None:
        times = read_times(inputs["time"], len(parts[0]))
        offsets = None if times.offsets is None else np.tile(times.offsets, len(parts))
        inputs["time"] = Times(np.tile(times.seconds, len(parts)), times.kind, times.zone, offsets)
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), len(parts[0]))


def _past(
    outcomes: Column, groups: Grouping | None, timing: Timing | None, series: Sequence[int]
) -> list[tuple[NDArray[np.float64], Any]]:
    """The outcomes of some series, and their times if they have any."""
    values, times = outcomes.floats(), None
    if timing and outcomes.inputs:
        times = labels(np.asarray(outcomes.inputs["time"]), timing.kind or "dates")
    codes = np.zeros(len(values), np.uint8) if groups is None else groups.native.codes()
    masks = (codes == one for one in series)
    return [(values[own], None if times is None else times[own]) for own in masks]

"""Exposure, trials, covariates and times: the columns that go with the outcomes."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from flatleader._design import Design, Inputs, Timing, unexpected
from flatleader._errors import InvalidValue
from flatleader._input.cells import LARGEST_EXACT
from flatleader._input.covariates import read_covariates
from flatleader._input.outcomes import one_column
from flatleader._input.readers import Converted, Values
from flatleader._input.recognise import check_index, recognise
from flatleader._input.source import Single
from flatleader._input.times import read_times
from flatleader._native import read_floats

_FLOATS = frozenset([float, bool, np.float64])
_NUMBERS = _FLOATS | {int, np.int64}


def read_inputs(
    inputs: Mapping[str, Any], rows: int, x: Any = None, known: Design | None = None
) -> tuple[Design, dict[str, Values]]:
    """The design that `inputs` have and their numbers, for the `rows` outcomes `x`.

    `known` is the design of any earlier rows, to which these can only add levels.
    """
    given = {name: data for name, data in inputs.items() if data is not None}
    if unknown := inputs.keys() - Inputs.__annotations__:
        raise unexpected(min(unknown), Inputs.__annotations__)
    if known is not None and (odd := given.keys() ^ known.keywords):
        name = min(odd)
        raise ValueError(
            f"the earlier rows had no {name}, so these take none"
            if name in given
            else f"the earlier rows had {name}, so pass {name}="
        )
    layout, timing, values = None, None, dict[str, Values]()
    for name, data in given.items():
        check_index(x, data, name)
        if name == "time":
            times = read_times(data, rows)
            times = times.like(known.time) if known and known.time else times
            timing = (known and known.time) or Timing(times.has_calendar, times.kind, times.zone)
            values |= times.inputs
            continue
        if name != "covariates":
            values[name] = _sizes(name, data, rows)
            continue
        if rows > 1 and _are_names(data, rows):
            raise TypeError(f"covariates takes columns, not their names {reprlib.repr(data)}")
        layout, numbers = read_covariates(data, rows, None if known is None else known.covariates)
        if numbers.size:
            values[name] = numbers
    return Design("exposure" in given, "trials" in given, layout, timing), values


def one_row(
    inputs: Mapping[str, Any], design: Design
) -> tuple[float | None, float | None, list[float] | None] | None:
    """The exposure, trials and covariates, if they are one row of plain numbers that fits `design`.

    It spares a `read_inputs`.
    """
    exposure, trials, row = inputs.get("exposure"), inputs.get("trials"), inputs.get("covariates")
    layout = design.covariates
    if type(row) is np.ndarray:
        row = row.tolist()
    elif type(row) is dict and len(row) == len(design.names) > 0:
        row = [*map(row.get, design.names)]
    if not (
        (exposure is not None) == design.exposure
        and (trials is not None) == design.trials
        and len(inputs) == design.exposure + design.trials + (layout is not None)
        and (layout is None or (type(row) is list and len(row) == design.numbers))
    ):
        return None
    numbers = row or []
    if design.exposure or design.trials:
        numbers = [*numbers, *(size for size in (exposure, trials) if size is not None)]
    is_exact = _FLOATS.issuperset(map(type, numbers)) or (
        _NUMBERS.issuperset(map(type, numbers))
        and -LARGEST_EXACT < min(numbers) <= max(numbers) < LARGEST_EXACT
    )
    return (exposure, trials, row) if is_exact else None


def _are_names(data: Any, rows: int) -> bool:
    if isinstance(data, list | tuple) and 0 < len(data) != rows:
        return all(isinstance(one, str) for one in data)
    return isinstance(data, str)


def _sizes(name: str, data: Any, rows: int) -> Values:
    """A number for each row. One number stands for all."""
    if isinstance(data, str):
        raise TypeError(f"{name} takes a column, not its name {reprlib.repr(data)}")
    source = one_column(recognise(data), name)
    if isinstance(source, Single):
        try:
            [size] = read_floats(source.numbers(), 0, 1)
        except InvalidValue as error:
            raise ValueError(f"{name}: {error.value} {error.reason}") from None
        return Converted(rows, lambda start, stop: np.full(stop - start, size))
    if len(source) != rows:
        raise ValueError(
            f"{name} must have a value for each of the {rows} rows, but has {len(source)}"
        )
    return source.numbers()

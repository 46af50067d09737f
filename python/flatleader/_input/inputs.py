"""Exposure, trials and covariates: the columns that go with the outcomes."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from flatleader._design import Design, Inputs
from flatleader._errors import InvalidValue
from flatleader._input.covariates import read_covariates
from flatleader._input.outcomes import one_column
from flatleader._input.readers import Converted, Values
from flatleader._input.recognise import check_index, recognise
from flatleader._input.source import Single
from flatleader._native import read_floats


def read_inputs(
    inputs: Mapping[str, Any], rows: int, x: Any = None, known: Design | None = None
) -> tuple[Design, dict[str, Values]]:
    """The design that `inputs` have and their numbers, for the `rows` outcomes `x`.

    Where earlier rows have been learnt, `known` is their design, which these must keep to.
    """
    given = {name: data for name, data in inputs.items() if data is not None}
    if unknown := inputs.keys() - Inputs.__annotations__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    if known is not None and (odd := given.keys() ^ known.keywords):
        name = min(odd)
        raise ValueError(
            f"the earlier rows had no {name}, so these take none"
            if name in given
            else f"the earlier rows had {name}, so pass {name}="
        )
    layout, values = None, {}
    for name, data in given.items():
        check_index(x, data, name)
        if name != "covariates":
            values[name] = _sizes(name, data, rows)
            continue
        layout, numbers = read_covariates(data, rows, None if known is None else known.covariates)
        if numbers.size:
            values[name] = numbers
    return known or Design("exposure" in given, "trials" in given, layout), values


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

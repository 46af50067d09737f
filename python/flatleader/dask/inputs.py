"""Keywords that hold a value for each row, such as `exposure`, as Dask collections."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import dask
import dask.array as da
import numpy as np

from flatleader._design import Inputs
from flatleader._input.covariates import levels
from flatleader._input.named import has_names, resolve
from flatleader._input.recognise import recognise

_Function = TypeVar("_Function", bound=Callable[..., Any])
_COLUMNS = ("by", "order_by", "weights", "censored", *Inputs.__annotations__)


def taking_names(function: _Function) -> _Function:
    """Let keywords name columns of a dataframe `x`. The columns that are left are the outcomes."""

    @functools.wraps(function)
    def call(x: Any, *arguments: Any, **keywords: Any) -> Any:
        given = {name: keywords[name] for name in _COLUMNS if name in keywords}
        if hasattr(x, "divisions") and x.ndim == 2 and has_names(given):
            left = list(resolve({name: x[name] for name in x.columns}, given))
            x = x[left if left[1:] else left[0]]
        return function(x, *arguments, **keywords | given)

    return cast(_Function, call)


def settled(x: Any, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The inputs that were given, each one collection that has the same columns in every part.

    To learn the levels of covariates that do not declare them takes a pass over those columns.
    """
    found = {}
    for keyword, data in inputs.items():
        if isinstance(data, int | float | np.number):
            is_array = isinstance(x, da.Array)
            found[keyword] = (
                da.full_like(x, data, dtype=np.float64) if is_array else x.isna() * 0 + data
            )
        elif keyword == "covariates" and isinstance(data, Mapping):
            found[keyword] = _with_levels(_joined(data))
        elif keyword == "covariates" and hasattr(data, "divisions"):
            found[keyword] = _with_levels(data.to_frame() if data.ndim == 1 else data)
        elif data is not None:
            found[keyword] = data
    return found


def _joined(columns: Mapping[Any, Any]) -> Any:
    if not columns or not all(hasattr(one, "divisions") for one in columns.values()):
        raise TypeError("a dict of covariates must hold Dask series: stack arrays into a matrix")
    (name, first), *rest = ((str(name), one) for name, one in columns.items())
    return first.to_frame(name).assign(**dict(rest))


def _with_levels(frame: Any) -> Any:
    import pandas as pd

    def is_open(column: Any) -> bool:
        if isinstance(column.dtype, pd.CategoricalDtype):
            return not column.cat.known
        return bool(pd.api.types.is_string_dtype(column.dtype))

    names = [name for name in frame.columns if is_open(frame[name])]
    distinct = dask.compute(*(frame[name].unique() for name in names))
    for name, seen in zip(names, distinct, strict=True):
        source: Any = recognise(seen.astype(object))
        if source.kind() == "labels":
            frame = frame.astype({name: pd.CategoricalDtype(list(levels(source)))})
    return frame


def emptied(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Settled inputs with no rows."""
    return {
        keyword: data._meta
        if hasattr(data, "divisions")
        else np.empty((0, *np.shape(data)[1:]), getattr(data, "dtype", None))
        for keyword, data in inputs.items()
    }

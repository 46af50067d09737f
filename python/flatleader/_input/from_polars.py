"""Polars objects, without pyarrow. Results are series with the caller's name.

They hold null where an array would hold NaN, since Polars ranks NaN above every number: a filter
for large losses would otherwise keep the warm-up.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from flatleader._input.extensions import extension
from flatleader._input.readers import Converted, Values
from flatleader._input.source import Codes, Frame, Kind, Source
from flatleader._native import arrow_column

_NATIVE = {
    *(pl.Float64, pl.Float32, pl.Boolean),
    *(pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
}
_TEXT = (pl.String, pl.Categorical, pl.Enum)


def recognise(x: Any) -> Source | Frame | None:
    """`x`, if it is a container."""
    if isinstance(x, pl.Series) and type(x.dtype) in _NATIVE:
        return Series(x)
    if isinstance(x, pl.LazyFrame | pl.Expr):
        raise TypeError(
            f"a Polars {type(x).__name__} holds no data yet: collect it, or import "
            "flatleader.polars and use pl.col(...).flatleader"
        )
    if isinstance(x, pl.DataFrame):
        return _frame(x, "")
    if isinstance(x, pl.Series) and hasattr(x.dtype, "ext_name"):
        kind: Any = x.dtype
        return extension(x, kind.ext_name(), kind.ext_metadata(), Series(x.ext.storage()))
    if isinstance(x, pl.Series):
        return _frame(x.struct.unnest(), x.name) if x.dtype == pl.Struct else Series(x)
    return None


def _frame(frame: pl.DataFrame, name: str) -> Frame:
    columns = [(series.name, series) for series in frame.get_columns()]
    return Frame(list(columns), frame.height, lambda results: _series(name, results))


def _series(name: str, results: NDArray[np.float64]) -> pl.Series:
    return pl.Series(name, results, nan_to_null=True)


class Series(Source):
    """A series, in any number of chunks."""

    __slots__ = ()

    def objects(self, start: int, stop: int) -> Sequence[Any]:
        objects: list[Any] = self.data.slice(start, stop - start).to_list()
        return objects

    def kind(self) -> Kind:
        if self.data.dtype in _TEXT:
            return "labels"
        if type(self.data.dtype) in _NATIVE:
            return "booleans" if self.data.dtype == pl.Boolean else "numbers"
        return super().kind()

    def numbers(self) -> Values:
        kind = type(self.data.dtype)
        if kind.__name__ == "Float16":  # Polars before 1.36 has no such type.
            return Converted(
                len(self), lambda start, stop: self.data[start:stop].cast(pl.Float64).to_numpy()
            )
        is_native = kind in _NATIVE
        return (is_native and arrow_column(self.data.__arrow_c_stream__())) or super().numbers()

    def vectors(self, width: int) -> Values:
        dtype = self.data.dtype
        is_packed = isinstance(dtype, pl.Array) and dtype.shape == (width,)
        if is_packed and len(self) and not self.data.has_nulls():
            return Series(self.data.explode()).numbers()
        return super().vectors(width)

    def factorise(self) -> tuple[Codes, list[Any]]:
        series = self.data
        if series.dtype not in _TEXT and not series.dtype.is_integer():
            return super().factorise()
        labels = series.unique(maintain_order=True).drop_nulls()
        if labels.is_empty():
            return np.full(len(self), -1, np.int8), []
        if series.dtype == pl.String:
            codes = series.cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(-1)
        else:
            places = pl.int_range(len(labels), dtype=pl.Int32, eager=True)
            codes = series.to_physical().replace_strict(labels.to_physical(), places, default=-1)
        return codes.to_numpy(), labels.to_list()

    def categories(self) -> list[Any] | None:
        dtype = self.data.dtype
        return dtype.categories.to_list() if isinstance(dtype, pl.Enum) else None

    def wrap(self, results: NDArray[np.float64]) -> Any:
        return _series(self.data.name, results)

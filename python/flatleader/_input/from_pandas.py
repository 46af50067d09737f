"""pandas objects. Results are float64 series with the caller's index and name, and NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flatleader._errors import InvalidValue
from flatleader._input.cells import floats
from flatleader._input.extensions import Extension
from flatleader._input.from_numpy import Array
from flatleader._input.labels import looked_up
from flatleader._input.readers import Values
from flatleader._input.source import Codes, Frame, Kind, Source

_COLUMNS = (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
_NULLABLE = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def recognise(x: Any) -> Source | Frame | None:
    """`x`, if it is a container."""
    if isinstance(x, pd.DataFrame):
        return Frame(list(x.items()), len(x), lambda results: _series(results, x.index, None))
    if isinstance(x, _COLUMNS):
        return _column(x)
    if isinstance(x, (pd.api.typing.SeriesGroupBy, pd.api.typing.DataFrameGroupBy)):
        raise TypeError("pass the column itself, and its keys as by=, in place of a groupby")
    return None


def _column(x: Any) -> Source:
    series = Series(x)
    if isinstance(series.array, pd.arrays.ArrowExtensionArray):
        from flatleader._input.from_arrow import column

        if isinstance(found := column(series.array.__arrow_array__(), series.wrap), Extension):
            found.data = x  # Its index is checked against that of the keys.
            return found
    return series


def _series(results: NDArray[np.float64], index: Any, name: Any) -> Any:
    return pd.Series(results, index=index, name=name, copy=False)


class Series(Source):
    """A series, an index or an extension array."""

    __slots__ = ("array",)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        flat = data.to_flat_index() if isinstance(data, pd.MultiIndex) else data
        self.array = getattr(flat, "array", flat)

    def _storage(self) -> Source | None:
        """The memory under the column, where another module knows it."""
        array = self.array
        if isinstance(array, pd.arrays.NumpyExtensionArray):
            return Array(np.asarray(array))
        if isinstance(array, _NULLABLE):
            # pandas has no public way to these two arrays that does not copy them.
            return Array(np.ma.masked_array(array._data, array._mask))
        if isinstance(array, pd.arrays.ArrowExtensionArray):
            from flatleader._input.from_arrow import column

            return column(array.__arrow_array__(), np.asarray)
        return None

    def objects(self, start: int, stop: int) -> Sequence[Any]:
        return list(self.array[start:stop])

    def kind(self) -> Kind:
        if isinstance(self.array, pd.Categorical):
            return "labels"
        storage = self._storage()
        return super().kind() if storage is None else storage.kind()

    def numbers(self) -> Values:
        if (storage := self._storage()) is not None:
            return storage.numbers()
        if isinstance(self.array, pd.Categorical):
            try:
                table = floats(list(self.array.categories), 0)
            except InvalidValue:
                return super().numbers()  # That names the row, if the category is in use.
            return looked_up(self.array.codes, table)
        return super().numbers()

    def vectors(self, width: int) -> Values:
        storage = self._storage()
        return super().vectors(width) if storage is None else storage.vectors(width)

    def factorise(self) -> tuple[Codes, list[Any]]:
        try:
            codes, labels = self.array.factorize()
        except (TypeError, NotImplementedError):
            return super().factorise()
        return codes, labels.tolist()

    def categories(self) -> list[Any] | None:
        return list(self.array.categories) if isinstance(self.array, pd.Categorical) else None

    def wrap(self, results: NDArray[np.float64]) -> Any:
        if isinstance(self.data, pd.Series):
            return _series(results, self.data.index, self.data.name)
        return results

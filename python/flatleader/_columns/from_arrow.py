"""pyarrow objects. Results are Arrow arrays, with null where a NumPy array would hold NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from flatleader._columns.readers import Block, Values
from flatleader._columns.source import Codes, Frame, Kind, Single, Source


def recognise(x: Any) -> Source | Frame | None:
    """`x`, if it is a container or a scalar."""
    if isinstance(x, pa.Scalar):
        return Single([x.as_py()])
    if isinstance(x, pa.Table | pa.RecordBatch):
        columns = list(zip(x.column_names, x.columns, strict=True))
        return Frame(columns, x.num_rows, lambda results: _like(x, results))
    if not isinstance(x, pa.Array | pa.ChunkedArray):
        return None
    if pa.types.is_struct(x.type):
        columns = list(zip([field.name for field in x.type], x.flatten(), strict=True))
        return Frame(columns, len(x), lambda results: _like(x, results))
    return Chunks(x)


def _like(original: Any, results: NDArray[np.float64]) -> Any:
    array = pa.array(results, from_pandas=True)
    return pa.chunked_array([array]) if isinstance(original, pa.ChunkedArray | pa.Table) else array


def _is_native(dtype: Any) -> bool:
    return bool(pa.types.is_integer(dtype)) or dtype in (pa.float64(), pa.float32(), pa.bool_())


class Chunks(Source):
    """An array or a chunked array."""

    __slots__ = ()

    def objects(self, start: int, stop: int) -> Sequence[Any]:
        objects: list[Any] = self.data.slice(start, stop - start).to_pylist()
        return objects

    def kind(self) -> Kind:
        if pa.types.is_dictionary(self.data.type):
            return "labels"
        if _is_native(self.data.type):
            return "booleans" if self.data.type == pa.bool_() else "numbers"
        return super().kind()

    def numbers(self) -> Values:
        return self if _is_native(self.data.type) else super().numbers()

    @property
    def size(self) -> int:
        return len(self)

    def read(self, start: int, stop: int) -> Block:
        part = self.data.slice(start, stop - start)
        part = part.cast(pa.uint8()) if part.type == pa.bool_() else part
        return np.asarray(part.fill_null(0)), np.asarray(part.is_null())

    def factorise(self) -> tuple[Codes, list[Any]]:
        data = self.data
        try:
            if pa.types.is_dictionary(data.type):
                data = data.cast(data.type.value_type)
            encoded = data.dictionary_encode()
        except pa.ArrowNotImplementedError:
            return super().factorise()
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        return np.asarray(encoded.indices.fill_null(-1)), encoded.dictionary.to_pylist()

    def wrap(self, results: NDArray[np.float64]) -> Any:
        return _like(self.data, results)

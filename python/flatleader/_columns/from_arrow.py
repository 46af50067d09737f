"""pyarrow objects. Results are Arrow arrays, with null where a NumPy array would hold NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from flatleader._columns.readers import Converted, Values
from flatleader._columns.source import Codes, Frame, Kind, Single, Source
from flatleader._native import arrow_column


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


class Chunks(Source):
    """An array or a chunked array."""

    __slots__ = ()

    def objects(self, start: int, stop: int) -> Sequence[Any]:
        objects: list[Any] = self.data.slice(start, stop - start).to_pylist()
        return objects

    def kind(self) -> Kind:
        if pa.types.is_dictionary(self.data.type):
            return "labels"
        return "booleans" if self.data.type == pa.bool_() else super().kind()

    def numbers(self) -> Values:
        data = self.data
        if data.type == pa.float16():
            return Converted(
                len(self), lambda start, stop: np.asarray(data[start:stop]).astype(np.float64)
            )
        chunks = data if isinstance(data, pa.ChunkedArray) else pa.chunked_array([data])
        return arrow_column(chunks.__arrow_c_stream__()) or super().numbers()

    def vectors(self, width: int) -> Values:
        data = self.data
        is_packed = pa.types.is_fixed_size_list(data.type) and data.type.list_size == width
        if is_packed and not data.null_count:
            parts = data.chunks if isinstance(data, pa.ChunkedArray) else [data]
            flat = pa.chunked_array([part.flatten() for part in parts], data.type.value_type)
            return Chunks(flat).numbers()
        return super().vectors(width)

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

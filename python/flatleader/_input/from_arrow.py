"""pyarrow objects. Results are Arrow arrays, with null where a NumPy array would hold NaN."""

import functools
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from flatleader._input.extensions import extension
from flatleader._input.readers import Converted, Values
from flatleader._input.source import Codes, Frame, Kind, Single, Source, Wrap
from flatleader._native import arrow_column


def recognise(x: Any) -> Source | Frame | None:
    """`x`, if it is a container or a scalar."""
    if isinstance(x, pa.ExtensionScalar):
        array = pa.ExtensionArray.from_storage(x.type, pa.array([x.value], x.type.storage_type))
        return Single(column(array, np.asarray).objects(0, 1))
    if isinstance(x, pa.Scalar):
        return Single([x.as_py()])
    if isinstance(x, pa.RecordBatchReader):
        x = x.read_all()
    wrap = functools.partial(_like, x)
    if isinstance(x, pa.Table | pa.RecordBatch):
        return _frame(x.schema, x.columns, x.num_rows, wrap)
    return _array(x, wrap) if isinstance(x, pa.Array | pa.ChunkedArray) else None


def exported(x: Any) -> Source | Frame:
    """An object of any other library, through Arrow's PyCapsule interface. Results are NumPy's."""
    data = pa.chunked_array(x) if hasattr(x, "__arrow_c_stream__") else pa.array(x)
    return _array(data, np.asarray)


def _array(data: Any, wrap: Wrap) -> Source | Frame:
    if pa.types.is_struct(data.type):
        return _frame(data.type, data.flatten(), len(data), wrap)
    return column(data, wrap)


def _frame(fields: Iterable[Any], arrays: Iterable[Any], rows: int, wrap: Wrap) -> Frame:
    columns: list[tuple[Hashable, Any]] = []
    for field, data in zip(fields, arrays, strict=True):
        # pyarrow leaves the mark of an extension type that it does not know on the field.
        marks = field.metadata or {}
        if name := marks.get(b"ARROW:extension:name"):
            metadata = marks.get(b"ARROW:extension:metadata", b"")
            data = extension(data, name.decode(), metadata, Chunks(data, wrap))
        columns.append((field.name, data))
    return Frame(columns, rows, wrap)


def column(data: Any, wrap: Wrap) -> Source:
    """An array or a chunked array as one column, whose results go through `wrap`."""
    kind = data.type.value_type if pa.types.is_dictionary(data.type) else data.type
    if not isinstance(kind, pa.BaseExtensionType):
        return Chunks(data, wrap)
    parts = _parts(data)
    if pa.types.is_dictionary(data.type):
        parts = [part.dictionary.take(part.indices) for part in parts]
    storage = Chunks(pa.chunked_array([part.storage for part in parts], kind.storage_type), wrap)
    metadata = kind.__arrow_ext_serialize__() if isinstance(kind, pa.ExtensionType) else b""
    return extension(data, kind.extension_name, metadata, storage)


def _parts(data: Any) -> list[Any]:
    return list(data.chunks) if isinstance(data, pa.ChunkedArray) else [data]


def _like(original: Any, results: NDArray[np.float64]) -> Any:
    # This is several times quicker than `from_pandas`, which finds the NaNs one at a time.
    is_valid = np.packbits(results == results, bitorder="little")
    buffers = [pa.py_buffer(is_valid), pa.py_buffer(np.ascontiguousarray(results))]
    array = pa.Array.from_buffers(pa.float64(), len(results), buffers)
    return pa.chunked_array([array]) if isinstance(original, pa.ChunkedArray | pa.Table) else array


class Chunks(Source):
    """An array or a chunked array."""

    __slots__ = ("_wrap",)

    def __init__(self, data: Any, wrap: Wrap = np.asarray) -> None:
        super().__init__(data)
        self._wrap = wrap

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
            flat = pa.chunked_array([part.flatten() for part in _parts(data)], data.type.value_type)
            return column(flat, np.asarray).numbers()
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

    def categories(self) -> list[Any] | None:
        if not pa.types.is_dictionary(self.data.type):
            return None
        listed = (part.dictionary.drop_null().to_pylist() for part in _parts(self.data))
        return list(dict.fromkeys(label for labels in listed for label in labels))

    def wrap(self, results: NDArray[np.float64]) -> Any:
        return self._wrap(results)

"""One column of keys, in any container."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._input.cells import is_missing
from flatleader._input.extensions import Extension
from flatleader._input.keys.types import as_column, as_objects
from flatleader._input.source import Source
from flatleader._native import ArrowText, Groups

Rows: TypeAlias = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class KeyColumn:
    """The groups of one column, and the keys at any of its rows."""

    groups: Groups
    keys_at: Callable[[Rows], NDArray[Any]]


def library(data: Any) -> str:
    """The dataframe library that `data` comes from, if any."""
    packages = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), "")


def key_column(source: Source, threads: int) -> KeyColumn:
    """Group the rows of a column."""
    data = source.data
    if isinstance(source, Extension):
        return _of_codes(*source.factorise(), threads)
    if type(data) is np.ndarray:
        return _of_array(data, threads)
    if isinstance(data, np.ndarray):
        return _of_masked(np.ma.asarray(data), threads)
    if not library(data):
        return _of_objects(list(data), threads)
    if _is_exact_as_array(data):
        return _of_array(np.asarray(data), threads)
    if (text := _arrow_text(data)) is not None:
        return KeyColumn(text.groups(threads), lambda rows: as_column(text.take(rows)))
    if library(data) == "polars" and type(data.dtype).__name__ in ("Categorical", "Enum"):
        codes = data.to_physical().cast(int).fill_null(-1).to_numpy()
        groups = _of_array(codes, threads).groups
        return KeyColumn(groups, lambda rows: as_column(data.gather(rows).to_list()))
    return _of_codes(*source.factorise(), threads)


def _arrow_text(data: Any) -> ArrowText | None:
    """The column in place, if it is strings in Arrow memory."""
    if library(data) == "pandas":
        if getattr(data.dtype, "storage", None) != "pyarrow":
            return None
        data = getattr(data, "array", data).__arrow_array__()
    if library(data) == "polars" and str(data.dtype) != "String":
        return None
    if not hasattr(data, "__arrow_c_stream__"):
        data = sys.modules["pyarrow"].chunked_array([data])
    return ArrowText.of(data.__arrow_c_stream__())


def _is_exact_as_array(data: Any) -> bool:
    """Whether NumPy holds this library's column as it is. An integer column with nulls is not."""
    match library(data):
        case "polars":
            kind = data.dtype
            is_whole = kind.is_integer() and "128" not in str(kind) and not data.has_nulls()
            return bool(is_whole or kind.is_float() or str(kind).startswith(("Date", "Duration")))
        case "pyarrow":
            is_whole = str(data.type).startswith(("int", "uint")) and not data.null_count
            return is_whole or str(data.type).startswith(
                ("double", "date", "timestamp", "duration")
            )
    return isinstance(data.dtype, np.dtype)


def _of_array(array: NDArray[Any], threads: int) -> KeyColumn:
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind in "US" and size:
        rows = np.ascontiguousarray(array).view(np.uint8).reshape(len(array), size)
        return KeyColumn(Groups.of_bytes(rows, threads), lambda at: array[at].astype(object))
    if kind == "f":
        # Adding zero turns −0 into 0, and every NaN is one key.
        integers = np.where(np.isnan(array), np.nan, np.add(array, 0.0, dtype=float)).view(np.int64)
    elif kind == "b":
        integers = array.astype(np.int8)
    elif kind in "iumM":
        integers = np.require(array, array.dtype.newbyteorder("="), ["C", "A"]).view(f"i{size}")
    else:
        return _of_objects(array.tolist(), threads)
    return KeyColumn(Groups.of_integers(integers, threads), array.take)


def _of_objects(objects: list[Any], threads: int) -> KeyColumn:
    def keys_at(rows: Rows) -> NDArray[Any]:
        return as_column([_none_if_missing(objects[row]) for row in rows.tolist()])

    return KeyColumn(Groups.of_objects(objects, threads), keys_at)


def _none_if_missing(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_none_if_missing, key)) if len(key) != 1 else _none_if_missing(key[0])
    return key if type(key) in (str, int) or not is_missing(key) else None


def _of_masked(array: Any, threads: int) -> KeyColumn:
    plain = _of_array(np.asarray(array), threads)
    if not np.ma.is_masked(array):
        return plain
    codes = np.where(np.ma.getmaskarray(array), -1, plain.groups.codes().astype(np.int64))
    return _of_codes(codes, as_objects(plain.keys_at(plain.groups.first_rows())), threads)


def _of_codes(codes: NDArray[Any], labels: list[Any], threads: int) -> KeyColumn:
    """From each row's place among `labels`, which is −1 for a missing key."""
    named = _of_objects([*labels, None], threads)
    merged = codes
    if len(named.groups) <= len(labels):  # Such as NaN beside null.
        merged = named.groups.codes().take(codes)
    return KeyColumn(_of_array(merged, threads).groups, lambda rows: named.keys_at(codes[rows]))

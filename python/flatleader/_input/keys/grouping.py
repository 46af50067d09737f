"""Rows grouped by one column of keys, or by several."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._input.keys.columns import key_column, library
from flatleader._input.keys.types import as_column, as_objects
from flatleader._input.recognise import check_index, frame_columns, recognise
from flatleader._input.source import Frame, Single, Source
from flatleader._table import Table


class Grouping:
    """Which rows share a key. Group once, and pass the result as `by` to any number of calls.

    Attributes:
        native: The groups, numbered in order of first appearance.
    """

    def __init__(self, sources: list[tuple[str, Source]], threads: int) -> None:
        self._sources = sources
        self._columns = [key_column(source, threads) for _, source in sources]
        self.native = self._columns[0].groups
        for column in self._columns[1:]:
            self.native = self.native.within(column.groups, threads)

    def __len__(self) -> int:
        return len(self.native)

    @functools.cached_property
    def keys(self) -> NDArray[Any]:
        """The key of each group. Several columns make tuples."""
        rows = self.native.first_rows()
        parts = [column.keys_at(rows) for column in self._columns]
        if len(parts) == 1:
            return parts[0]
        plain = ([None if key != key else key for key in as_objects(part)] for part in parts)
        return as_column(list(zip(*plain, strict=True)))

    def with_keys(self) -> tuple[_native.Groups, _native.Keys]:
        """The groups and their keys, for state that lasts beyond one call."""
        if self.keys.dtype.kind == "i":
            return self.native, _native.Keys.of_integers(self.keys.astype(np.int64, copy=False))
        return self.native, _native.Keys(as_objects(self.keys))

    def table(self, columns: Mapping[str, Any], groups: Any = slice(None)) -> Table:
        """A table of the keys and these columns, which have one entry for each of `groups`."""
        rows, originals = self.native.first_rows()[groups], {}
        for name, source in self._sources:
            if library(source.data) == "polars":
                originals[name] = source.data.gather(rows)
            elif library(source.data) == "pandas" and hasattr(source.data, "iloc"):
                originals[name] = source.data.array.take(rows)
        is_whole = len(originals) == len(self._sources)
        return Table({"key": self.keys[groups], **columns}, originals if is_whole else None)


def group(by: Any, rows: int | None = None, threads: int = 0, *, x: Any = None) -> Grouping:
    """The `by` keyword as groups of `rows` rows. `x` is the outcomes as the caller gave them."""
    if isinstance(by, Grouping):
        _check_length(by.native.rows, rows)
        return by
    sources = _sources(by, rows)
    if not sources:
        raise ValueError("by has no column")
    for _, source in sources:
        _check_length(len(source), len(sources[0][1]) if rows is None else rows)
        check_index(x, source.data, "by")
    return Grouping(sources, threads)


def lasting(keys: Iterable[Any] | Grouping) -> _native.Keys:
    """The distinct keys among `keys`, which is anything that `by` takes."""
    return group(keys).with_keys()[1]


def _check_length(keys: int, rows: int | None) -> None:
    if rows not in (None, keys):
        raise ValueError(f"by must have one key for each of the {rows} rows, but has {keys}")


def _sources(by: Any, rows: int | None) -> list[tuple[str, Source]]:
    """The columns of `by`, with their names."""
    columns: Iterable[tuple[Any, Any]] | None = frame_columns(by)
    if isinstance(by, Mapping):
        columns = by.items()
    elif isinstance(by, np.ndarray) and by.ndim == 2:
        columns = enumerate(by.T)
    elif isinstance(by, list | tuple) and by and _is_column(by[0]):
        columns = [(getattr(one, "name", None) or place, one) for place, one in enumerate(by)]
    elif isinstance(by, tuple) and by and rows == 1:
        columns = [(0, [by])]
    if columns is None:
        columns = [(0, by)]
    return [(str(name), _source(column, rows)) for name, column in columns]


def _is_column(value: Any) -> bool:
    is_container = isinstance(value, Iterable) or hasattr(value, "__arrow_c_stream__")
    return is_container and not isinstance(value, str | bytes | tuple)


def _source(column: Any, rows: int | None) -> Source:
    found = recognise(column)
    if isinstance(found, Single) and rows != 1:
        raise TypeError(
            f"by must hold one key for each row, not be a single {type(column).__name__}: "
            "pass the column itself, not its name"
        )
    if isinstance(found, Frame) and len(found.columns) == 1:
        return _source(found.columns[0][1], rows)
    if isinstance(found, Frame) or getattr(found.data, "ndim", 1) != 1:
        raise ValueError("each column of by must be one-dimensional")
    return found

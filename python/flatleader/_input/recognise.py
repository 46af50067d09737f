"""Which kind of container the caller has. No library is imported to find that out."""

import functools
import importlib.util
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from flatleader._errors import require
from flatleader._input.from_numpy import Array
from flatleader._input.source import Frame, Single, Source

_SINGLE = (int, float, str, bytes, np.generic)
_MODULES = {"pandas": "from_pandas", "polars": "from_polars", "pyarrow": "from_arrow"}


@functools.lru_cache(maxsize=256)
def _library(kind: type) -> Callable[[Any], Source | Frame | None] | None:
    for base in kind.__mro__:
        if module := _MODULES.get(str(base.__module__).partition(".")[0]):
            return importlib.import_module(f"{__package__}.{module}").recognise  # type: ignore[no-any-return]
    return None


def _from_library(x: Any) -> Source | Frame | None:
    recogniser = _library(x.__class__)
    found = None if recogniser is None else recogniser(x)
    if found is not None or not (
        hasattr(x, "__arrow_c_stream__") or hasattr(x, "__arrow_c_array__")
    ):
        return found
    if hasattr(x, "__array__") and importlib.util.find_spec("pyarrow") is None:
        return None
    require("pyarrow", "arrow")
    from flatleader._input.from_arrow import exported

    return exported(x)


def recognise(x: Any) -> Source | Frame:
    """`x` as a column or a dataframe. An iterator is used up."""
    if isinstance(x, (Source, Frame)):
        return x
    if isinstance(x, (list, tuple, range)):
        return Source(x)
    if x is None or isinstance(x, _SINGLE):
        return Single([x])
    if (found := _from_library(x)) is not None:
        return found
    if hasattr(x, "__array__") or isinstance(x, memoryview):
        is_masked = type(x) is not np.ndarray and isinstance(x, np.ma.MaskedArray)
        array = x if is_masked else np.asarray(x)
        if array.dtype.names and array.ndim == 1:
            return Frame(
                [(name, array[name]) for name in array.dtype.names], len(array), np.asarray
            )
        return Array(array) if array.ndim else Single([array[()]])
    if isinstance(x, Set | Mapping):
        raise TypeError(f"expected outcomes in order, such as a list, not a {type(x).__name__}")
    return Source(list(x)) if isinstance(x, Iterable) else Single([x])


def frame_columns(x: Any) -> list[tuple[Hashable, Any]] | None:
    """The names and columns of a dataframe or a structured array; `None` for anything else."""
    found = recognise(x) if isinstance(x, np.ndarray | Frame) else _from_library(x)
    return found.columns if isinstance(found, Frame) else None


def check_index(x: Any, other: Any, keyword: str) -> None:
    """Rows are matched by position, where pandas would match them by label."""
    if hasattr(x, "iloc") and hasattr(other, "iloc") and not x.index.equals(other.index):
        advice = f"pass {keyword}.array" if other.ndim == 1 else "reset both"
        raise ValueError(
            f"x and {keyword} have different indexes: align them, or {advice} to match by position"
        )

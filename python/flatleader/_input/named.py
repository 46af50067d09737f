"""Keywords that name the columns of a dataframe, as in `by="shop"`."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from flatleader._input.recognise import frame_columns, recognise
from flatleader._input.source import Frame


def has_names(keywords: dict[str, Any]) -> bool:
    """Whether any of the keywords is text, or a list that begins with text."""
    firsts = (one[0] if isinstance(one, list | tuple) and one else one for one in keywords.values())
    return any(isinstance(one, str) for one in firsts)


def without_named(x: Any, keywords: dict[str, Any]) -> Any:
    """What is left of a dataframe once `keywords` have their columns. Any other `x` is kept."""
    found = recognise(x) if hasattr(type(x), "columns") else None
    if not isinstance(found, Frame) or len(dict(found.columns)) < max(len(found.columns), 2):
        return x
    left = resolve(dict(found.columns), keywords)
    if len(left) == len(found.columns):
        return x
    return Frame(list(left.items()), found.rows, found.wrap) if len(left) > 1 else left.popitem()[1]


def outcomes_of(x: Any, keywords: dict[str, Any], width: int) -> Any:
    """As `without_named`, if the dataframe has more columns than an outcome has numbers."""
    return without_named(x, keywords) if len(frame_columns(x) or ()) > width else x


def name_column(error: ValueError, name: Hashable) -> None:
    """Say which column of a dataframe was refused, and how to keep it from being a series."""
    error.add_note(
        f"That is in the column {name!r}. Each column is a series, unless time= or by= names it."
    )


def resolve(columns: dict[Hashable, Any], keywords: dict[str, Any]) -> dict[Hashable, Any]:
    """Put columns in place of their names in `keywords`, and return the columns that are left."""
    used: set[Hashable] = set()
    is_one_row = all(np.isscalar(data) or data is None for data in columns.values())

    def resolved(value: Any, keyword: str) -> Any:
        if isinstance(value, str) and value in columns:
            used.add(value)
            return columns[value]
        if isinstance(value, str) and not is_one_row:
            raise ValueError(f"{keyword} names no column of the dataframe: {value!r}")
        used.update(_names(value))
        return value

    def is_column(value: Any) -> bool:
        return value in columns if isinstance(value, str) else bool(_names(value))

    for keyword, value in keywords.items():
        is_list = isinstance(value, list | tuple) and len(value) > 0
        names = [value] if isinstance(value, str) else value if is_list else [None]
        if keyword == "covariates" and all(isinstance(one, str) for one in names):
            if is_column(names[0]) or not is_list:
                keywords[keyword] = {name: resolved(name, keyword) for name in names}
        # Keys may happen to be the names of columns, but then they repeat.
        elif is_list and len(value) <= len(columns) and all(map(is_column, value)):
            parts = [resolved(one, keyword) for one in value]
            keywords[keyword] = [[part] for part in parts] if is_one_row else parts
        else:
            keywords[keyword] = resolved(value, keyword)
    if used.issuperset(columns):
        raise ValueError("the dataframe has no column left for the outcomes")
    return {name: data for name, data in columns.items() if name not in used}


def _names(value: Any) -> list[Hashable]:
    """The name of a series, or those of a dataframe's columns."""
    if hasattr(value, "columns") and not hasattr(value, "name"):
        return [name for name in value.columns if isinstance(name, str)]
    name = getattr(value, "name", None)
    return [name] if isinstance(name, str) else []

"""Covariates as rows of numbers, with an indicator for each level of a label but the first."""

import reprlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._design import Covariate
from flatleader._errors import InvalidValue
from flatleader._input.from_numpy import Array
from flatleader._input.labels import distinct
from flatleader._input.readers import Values, by_rows, is_vector
from flatleader._input.recognise import recognise
from flatleader._input.source import Frame, Source
from flatleader._native import read_floats

Layout = int | tuple[Covariate, ...]


def read_covariates(data: Any, rows: int, known: Layout | None) -> tuple[Layout, Values]:
    """The layout of `data`, which can only add levels to a `known` one, and its numbers."""
    names, columns = _columns(data, rows, known)
    if isinstance(columns, Array):
        count = columns.data.shape[1]
        _check_rows("covariates", len(columns), rows)
        if not isinstance(known, tuple) or all(one.levels is None for one in known):
            _check_count(count, known)
            return count if known is None else known, columns.vectors(max(count, 1))
        columns = [Array(column) for column in columns.data.T]
    if isinstance(known, tuple) and names is not None:
        columns = _in_order(dict(zip(names, columns, strict=True)), [one.name for one in known])
    _check_count(len(columns), known)
    layout = _layout(names, columns, known)
    for (name, _), column in zip(layout, columns, strict=True):
        _check_rows(f"covariate {name!r}", len(column), rows)
    is_unnamed = names is None and all(one.levels is None for one in layout)
    has_names = isinstance(known, tuple) if known is not None else not is_unnamed
    return layout if has_names else len(layout), _expanded(layout, columns, rows)


def _columns(
    data: Any, rows: int, known: Layout | None
) -> tuple[list[str] | None, list[Source] | Array]:
    """The names, if there are any, and the columns or a matrix of numbers."""
    is_row = rows == 1 and hasattr(data, "iloc") and data.ndim == 1 and len(data) > 1
    if isinstance(data, Mapping) or is_row:
        return _named(list(data.items()))
    if isinstance(data, list | tuple) and data and all(hasattr(one, "name") for one in data):
        return _named([(one.name, one) for one in data])
    found = recognise(data)
    if isinstance(found, Frame):
        return _named(found.columns)
    if not isinstance(found, Array) and any(map(is_vector, found.objects(0, min(len(found), 1)))):
        table = [list(row) for row in found.objects(0, len(found))]
        if len(set(map(len, table))) > 1:
            raise ValueError("every row of covariates must have the same length")
        found = Array(np.array(table, object))
    shape = getattr(found.data, "shape", (len(found),))
    if len(shape) > 2:
        raise ValueError(f"covariates must be a matrix with a row for each outcome, not {shape}")
    if len(shape) == 2:
        is_numeric = found.data.dtype.kind in "biuf"
        return None, Array(found.data) if is_numeric else [Array(one) for one in found.data.T]
    if rows == 1 and len(found) != 1:
        if isinstance(found, Array) and found.data.dtype.kind in "biuf":
            return None, Array(found.data[np.newaxis])
        return None, [Source([value]) for value in found.objects(0, len(found))]
    if not rows and not len(found) and known is not None:
        return None, [found] * (known if isinstance(known, int) else len(known))
    name = getattr(found.data, "name", None)
    return [name] if name and isinstance(name, str) and known is None else None, [found]


def _named(columns: list[tuple[Any, Any]]) -> tuple[list[str], list[Source]]:
    names, sources = [str(name) for name, _ in columns], []
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two covariates are named {repeated[0]!r}")
    for name, (_, column) in zip(names, columns, strict=True):
        found = recognise(column)
        if isinstance(found, Frame) or getattr(found.data, "ndim", 1) != 1:
            raise ValueError(f"covariate {name!r} must be one column")
        sources.append(found)
    return names, sources


def _in_order(columns: dict[str, Source], names: list[str]) -> list[Source]:
    if columns.keys() != set(names):
        given, wanted = reprlib.repr(list(columns)), reprlib.repr(names)
        odd = next(name for name in [*names, *columns] if (name in names) != (name in columns))
        raise ValueError(
            f"the covariates were {wanted} and are now {given}: {odd!r} is not in both"
        )
    return [columns[name] for name in names]


def _check_count(count: int, known: Layout | None) -> None:
    wanted = len(known) if isinstance(known, tuple) else known
    if wanted not in (None, count):
        raise ValueError(f"the earlier rows had {wanted} covariates, but these have {count}")


def _check_rows(name: str, given: int, rows: int) -> None:
    if given != rows:
        raise ValueError(f"{name} must have a row for each of the {rows} outcomes, but has {given}")


def _layout(
    names: list[str] | None, columns: list[Source], known: Layout | None
) -> tuple[Covariate, ...]:
    if isinstance(known, tuple):
        return tuple(map(_grown, known, columns))
    names = names or [f"x{place}" for place in range(len(columns))]
    return tuple(
        Covariate(name, levels(column) if known is None and column.kind() == "labels" else None)
        for name, column in zip(names, columns, strict=True)
    )


def _grown(covariate: Covariate, column: Source) -> Covariate:
    """With any labels that it lacks after its own levels."""
    if covariate.levels is None:
        return covariate
    return Covariate(covariate.name, tuple(dict.fromkeys([*covariate.levels, *levels(column)])))


def levels(column: Source) -> tuple[Any, ...]:
    """The levels that the column's type declares, or else those that occur, sorted."""
    if (declared := column.categories()) is not None:
        return tuple(map(_plain, declared))
    found = map(_plain, distinct(column)[1])
    return tuple(sorted(found, key=lambda level: (isinstance(level, str), level)))


def _plain(label: Any) -> Any:
    """A label as saved state can hold it."""
    label = label.item() if isinstance(label, np.bool | np.integer | np.floating) else label
    return label if isinstance(label, str | int) else str(label)


def _places(covariate: Covariate, column: Source) -> NDArray[np.int32]:
    """Each row's place among the levels, or −1 if it is missing."""
    codes, labels = distinct(column)
    place = {level: place for place, level in enumerate(covariate.levels or ())}
    return np.array([*(place[_plain(label)] for label in labels), -1], np.int32)[codes]


def _expanded(layout: tuple[Covariate, ...], columns: list[Source], rows: int) -> Values:
    width = sum(len(one.terms) for one in layout)
    sources = [
        column.numbers() if one.levels is None else _places(one, column)
        for one, column in zip(layout, columns, strict=True)
    ]

    def block(start: int, stop: int) -> NDArray[np.float64]:
        numbers, first = np.empty((width, stop - start)), 0
        missing = np.zeros(stop - start, np.bool)
        for (name, known), source in zip(layout, sources, strict=True):
            try:
                values = read_floats(source, start, stop)
            except InvalidValue as error:
                reason = f"{error.reason} (covariate {name!r})"
                raise InvalidValue(error.row * width, error.value, reason) from None
            if known is None:
                numbers[first], first = values, first + 1
            else:
                others = np.arange(1, len(known))[:, np.newaxis]
                numbers[first : first + len(others)], first = values == others, first + len(others)
                missing |= values < 0
        numbers[:1, missing] = np.nan
        return numbers.T.ravel()

    return by_rows(rows, width, block)

"""The kinds of column that a command can ask for besides its outcomes and keys."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
import pyarrow as pa
import typer
from numpy.typing import NDArray

from flatleader.cli.errors import Refusal
from flatleader.cli.read import advice
from flatleader.cli.read.labels import labels, trimmed
from flatleader.cli.read.numbers import MISSING, NumberReader
from flatleader.cli.read.part import Commas
from flatleader.cli.read.source import Source

Reader: TypeAlias = Callable[[pa.Array, Commas], NDArray[Any]]
"""Reads one column's batches."""


@dataclass(frozen=True)
class Numbers:
    """Floats, NaN where missing. A list of names gives a matrix, with a column for each."""

    name: str | Sequence[str] | None

    def reader(self, source: Source) -> Reader:
        reader = NumberReader(source)
        return lambda column, commas: reader.read(column, commas)[0]


@dataclass(frozen=True)
class Labels:
    """Strings in an array of objects, None where missing."""

    name: str | Sequence[str] | None

    def reader(self, source: Source) -> Reader:
        return lambda column, _: labels(column, source.missing).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Covariates:
    """A structured array with a field for each name: strings if it holds words, or else floats.

    The `categories` are strings whatever they hold.
    """

    name: Sequence[str] | None
    categories: Sequence[str] = ()

    def readers(self, source: Source) -> list[Reader]:
        return [_Covariate(source, name in self.categories or None) for name in self.name or []]

    def joined(self, parts: list[NDArray[Any]]) -> NDArray[Any]:
        names = list(self.name or [])
        table = np.empty(len(parts[0]), [(n, p.dtype) for n, p in zip(names, parts, strict=True)])
        for name, part in zip(names, parts, strict=True):
            table[name] = part
        return table


class _Covariate:
    """Its first cells decide whether it reads labels or numbers."""

    def __init__(self, source: Source, is_label: bool | None) -> None:
        self._is_label = is_label
        self._numbers = NumberReader(source, "name it with --category, not --covariate")
        self._missing = [*MISSING, *(source.missing or [])]

    def __call__(self, column: pa.Array, commas: Commas) -> NDArray[Any]:
        if self._is_label is None:
            self._is_label = are_words(column, self._missing)
        if not self._is_label:
            return self._numbers.read(column, commas)[0]
        # "None" and "null" are ordinary levels.
        missing = [text for text in self._missing if text not in ("None", "null")]
        values: NDArray[Any] = labels(column, missing).to_numpy(zero_copy_only=False)
        return values


def are_words(column: pa.Array, missing: Sequence[str]) -> bool | None:
    """Whether the cells are labels, or None if all of them are missing."""
    if pa.types.is_primitive(column.type):
        return False
    cells = trimmed(column, missing).drop_null()
    return advice.are_words(cells[:1]) and advice.are_words(cells) if len(cells) else None


def _time(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Times", **settings)


@dataclass(frozen=True)
class Times:
    """The options for a column of times: `datetime64[us]`, or floats if it is plain numbers."""

    time: Annotated[str | None, _time(metavar="NAME", help="The time of each row.")] = None
    day_first: Annotated[
        bool | None,
        _time("--day-first/--month-first", help="Whether 01/02/2024 is in February or January."),
    ] = None
    time_format: Annotated[
        str | None, _time(metavar="TEXT", help="An unusual spelling: '%d.%m.%Y %H.%M', or excel.")
    ] = None

    def __post_init__(self) -> None:
        if self.time is None and (self.day_first is not None or self.time_format):
            raise Refusal("--day-first, --month-first and --time-format need --time")

    @property
    def name(self) -> str | None:
        return self.time

    def reader(self, source: Source) -> Reader:
        from flatleader.cli.read.times import TimeReader

        return TimeReader(source, self.day_first, self.time_format).read


Columns: TypeAlias = Mapping[str, Numbers | Labels | Covariates | Times]
"""Columns by their roles, such as "exposure". One whose name is None is left out."""


def names_of(column: Numbers | Labels | Covariates | Times) -> list[str]:
    """The names that the user gave for one role."""
    return [column.name] if isinstance(column.name, str) else list(column.name or [])

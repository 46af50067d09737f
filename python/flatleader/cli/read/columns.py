"""The kinds of column that a command can ask for besides its outcomes and keys."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import pyarrow as pa
import typer
from numpy.typing import NDArray

from flatleader.cli.errors import Refusal
from flatleader.cli.read.labels import labels
from flatleader.cli.read.numbers import NumberReader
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


Columns: TypeAlias = Mapping[str, Numbers | Labels | Times]
"""Columns by their roles, such as "exposure". One whose name is None is left out."""


def names_of(column: Numbers | Labels | Times) -> list[str]:
    """The names that the user gave for one role."""
    return [column.name] if isinstance(column.name, str) else list(column.name or [])

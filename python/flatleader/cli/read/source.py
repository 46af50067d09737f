"""The options that say what to read, and how their names meet the file's columns."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from flatleader.cli.errors import Refusal, quote


def _layout(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="File layout", **settings)


@dataclass(frozen=True)
class Source:
    """A file, the columns to take from it, and its layout."""

    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="CSV, TSV, JSON Lines (gzipped or not), Parquet, or - for a pipe."
        ),
    ]
    column: Annotated[
        list[str] | None,
        typer.Option(
            "--column", "-c", metavar="NAME", help="The outcomes. Repeat it for a vector."
        ),
    ] = None
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="One series for each value of this column. Repeatable."),
    ] = None
    delimiter: Annotated[
        str | None,
        _layout(metavar="CHAR", help="Between cells. By default, what the header has."),
    ] = None
    decimal: Annotated[Literal[".", ","], _layout(help="The decimal mark.")] = "."
    missing: Annotated[
        list[str] | None,
        _layout(metavar="TEXT", help="A cell that means no value, as NA does. Repeatable."),
    ] = None
    skip: Annotated[int, _layout(min=0, metavar="N", help="Lines above the header.")] = 0
    no_header: Annotated[
        bool, _layout("--no-header", help="The columns have no names: call them 1, 2, ...")
    ] = False
    totals: Annotated[
        Literal["drop", "keep"] | None, _layout(help="What to do with rows that start with Total.")
    ] = None
    encoding: Annotated[str, _layout(metavar="NAME", help="Such as cp1252 or utf-16.")] = "utf-8"

    @property
    def path(self) -> Path | None:
        """The local file, or None for standard input."""
        return None if self.file == "-" else Path(self.file)

    @property
    def wanted(self) -> list[str]:
        """The names of the outcome and key columns, as the user typed them."""
        return [*(self.column or []), *(self.by or [])]

    def locate(self, names: Sequence[str]) -> tuple[list[int], list[int]]:
        """The positions of the outcome columns and of the key columns."""
        keys = [_position(name, names) for name in self.by or []]
        if self.column:
            return [_position(name, names) for name in self.column], keys
        others = [position for position in range(len(names)) if position not in keys]
        if len(others) != 1:
            raise Refusal(f"choose a column with --column: the file has {_listed(names)}")
        return others, keys

    def needed(self, names: Sequence[str], every_column: bool) -> list[int]:
        """The positions of the columns to read."""
        outcomes, keys = self.locate(names)
        return list(range(len(names))) if every_column else sorted({*outcomes, *keys})


def matches(name: str, names: Sequence[str]) -> list[int]:
    """Where `name` is among `names`: exactly, or else apart from case, spaces and underscores."""
    exact = [position for position, other in enumerate(names) if other == name]
    return exact or [
        position for position, other in enumerate(names) if folded(other) == folded(name)
    ]


def folded(name: str) -> str:
    """What is left of a name apart from case, letter width, spaces and underscores."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def _position(name: str, names: Sequence[str]) -> int:
    found = matches(name, names)
    if not found:
        raise Refusal(f"no column {quote(name)}: the file has {_listed(names)}")
    if len(found) > 1:
        raise Refusal(f"{len(found)} columns are named {quote(name)}: rename all but one")
    return found[0]


def _listed(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + more or "none"

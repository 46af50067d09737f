"""The options that say what to read, and how their names meet a file's columns."""

import os
import re
import stat
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from flatleader.cli.errors import Refusal, listed, quote


def _layout(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="File layout", **settings)


@dataclass(frozen=True)
class Source:
    """Files, the columns to take from them, and their layout."""

    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE",
            help="CSV, TSV, JSON Lines, xlsx, Feather, Parquet or a folder of it; - is a pipe.",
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
    sheet: Annotated[
        str | None, _layout(metavar="NAME", help="A workbook's sheet, by name or from 1.")
    ] = None
    delimiter: Annotated[
        str | None,
        _layout(metavar="CHAR", help="Between cells. By default, what the header has."),
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        _layout(help="The decimal mark. By default a point, or between semicolons either."),
    ] = None
    thousands: Annotated[
        str | None, _layout(metavar="CHAR", help="The mark between groups of digits.")
    ] = None
    unit: Annotated[
        list[str] | None,
        _layout(metavar="TEXT", help="Text to drop from beside numbers, as $ or %. Repeatable."),
    ] = None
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

    def __post_init__(self) -> None:
        if self.thousands is not None and not re.fullmatch(r"[^\deE+-]", self.thousands):
            raise Refusal("--thousands takes one character, such as a comma, a point or a space")
        if self.thousands and self.thousands == self.decimal:
            raise Refusal("--thousands and --decimal must differ")
        bare = (file for file in self.files[1:] if not Path(file).suffix and file != "-")
        if not self.column and (word := next(filterfalse(os.path.exists, bare), None)):
            raise Refusal(f"there is no file {quote(word)}: name a column with --column")
        if self.files.count("-") > 1:
            raise Refusal("standard input can be read only once")

    @property
    def paths(self) -> list[Path]:
        """The local files and folders."""
        return [Path(file) for file in self.files if file != "-"]

    @property
    def is_live(self) -> bool:
        """Whether rows come from a pipe or a terminal, where they may be slow and cannot repeat."""
        files = (sys.stdin.fileno() if file == "-" else file for file in self.files)
        modes = (os.stat(file).st_mode for file in files)
        return any(not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) for mode in modes)

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the options settle it."""
        return self.decimal or {".": ",", ",": "."}.get(self.thousands or "")


@dataclass(frozen=True)
class Request:
    """What a command needs of each file."""

    source: Source
    others: list[str]
    """The columns that it names besides the outcomes and the keys."""
    every_column: bool

    @property
    def wanted(self) -> list[str]:
        """The names of all the columns that it uses, as the user typed them."""
        return [*(self.source.column or []), *(self.source.by or []), *self.others]

    def outcomes(self, names: Sequence[str]) -> list[int]:
        """The positions of the outcome columns."""
        if self.source.column:
            return [position(name, names) for name in self.source.column]
        taken = {position(name, names) for name in self.wanted}
        free = [place for place in range(len(names)) if place not in taken]
        free = [place for place in free if names[place]] or free
        if len(free) != 1:
            raise Refusal(f"choose a column with --column: the file has {listed(names)}")
        return free

    def used(self, names: Sequence[str]) -> list[int]:
        """The positions of the columns that it uses."""
        return sorted({*(position(name, names) for name in self.wanted), *self.outcomes(names)})

    def needed(self, names: Sequence[str]) -> list[int]:
        """The positions of the columns to read."""
        used = self.used(names)
        return list(range(len(names))) if self.every_column else used


def matches(name: str, names: Sequence[str]) -> list[int]:
    """Where `name` is among `names`: exactly, or else apart from case, spaces and underscores."""
    if name in names:
        return [place for place, other in enumerate(names) if other == name]
    plain = folded(name)
    return [place for place, other in enumerate(names) if folded(other) == plain]


def folded(name: str) -> str:
    """What is left of a name apart from case, letter width, spaces and underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


def position(name: str, names: Sequence[str]) -> int:
    """The place of the one column called `name`."""
    found = matches(name, names)
    if not found:
        parts = [part for part in name.split(",") if matches(part, names)]
        cure = "; repeat the option for each column" * (len(parts) > 1)
        raise Refusal(f"no column {quote(name)}: the file has {listed(names)}{cure}")
    if len(found) > 1:
        raise Refusal(f"{len(found)} columns are named {quote(name)}: rename all but one")
    return found[0]

"""The options that say where output goes, and files that change only if the run succeeds."""

import gzip
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Literal, cast

import typer

from flatleader._files import replacing
from flatleader.cli.errors import Refusal, blaming

Format = Literal["table", "csv", "tsv", "json", "jsonl", "parquet"]

_SUFFIXES: dict[str, Format] = {
    ".txt": "table",
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}


@dataclass(frozen=True)
class Destination:
    """Where to write, and in which format."""

    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, if the run succeeds."),
    ] = None
    format: Annotated[
        Format | None,
        typer.Option(metavar="NAME", help="table, csv, tsv, json, jsonl or parquet."),
    ] = None

    @property
    def path(self) -> Path | None:
        """The file, or None for standard output."""
        return None if self.output == Path("-") else self.output

    @property
    def on_terminal(self) -> bool:
        """Whether a person is watching the output."""
        return self.path is None and sys.stdout.isatty()

    def chosen_format(self, piped: Format) -> Format:
        """The format asked for, or the file name's, or a table on a terminal, or else `piped`."""
        if self.format == "parquet" and self.on_terminal:
            raise Refusal("Parquet is not for a terminal: pass --output")
        if self.format:
            return self.format
        if self.path:
            return _SUFFIXES.get(Path(self.path.name.lower().removesuffix(".gz")).suffix, piped)
        return "table" if self.on_terminal else piped

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The stream to write to."""
        if self.path is None:
            with blaming("standard output"), open(sys.stdout.fileno(), "wb", closefd=False) as out:
                yield out
            return
        with replacing(self.path) as file:
            if self.path.suffix.lower() != ".gz":
                yield file
                return
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                yield cast(IO[bytes], packed)


def check_distinct(**paths: Path | None) -> None:
    """Refuse to run if two of these roles fall to one file, since one would overwrite the other."""
    seen: dict[str, str] = {}
    for role, path in paths.items():
        if path and not path.is_char_device():
            other = seen.setdefault(os.path.realpath(path), role)
            if other != role:
                raise Refusal(f"{path} cannot be both the {other} and the {role}")

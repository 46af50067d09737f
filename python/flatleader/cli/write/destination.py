"""The options that say where output goes, and files that change only if the run succeeds."""

import gzip
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Literal, cast

import typer

from flatleader.cli.errors import Refusal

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
            with open(sys.stdout.fileno(), "wb", closefd=False) as standard_output:
                yield standard_output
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


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` when the block ends without an error."""
    if path.exists() and not path.is_file():  # A device or a pipe has nothing to keep.
        with open(path, "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    staged = target.with_name(f".flatleader-{secrets.token_hex(8)}.tmp")
    try:
        with open(staged, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, staged)
            yield file
            sync(file)
        staged.replace(target)
    except OSError as error:
        if error.filename in (None, str(staged)):
            error.filename = str(path)
        raise
    finally:
        staged.unlink(missing_ok=True)


def sync(file: IO[bytes]) -> None:
    """Put what was written on the disk, so that a full disk is noticed now."""
    file.flush()
    os.fsync(file.fileno())

"""Find the files that a source names, and tell the format of each from its first bytes."""

import io
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa

from flatleader.cli.errors import Refusal, blaming
from flatleader.cli.read.arrow import read_feather, read_parquet
from flatleader.cli.read.blocks import skip_lines, text_blocks
from flatleader.cli.read.delimited import read_delimited
from flatleader.cli.read.part import Part
from flatleader.cli.read.pipe import Pipe
from flatleader.cli.read.source import Request, Source

_MARKS = {
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "bz2": rb"BZh[1-9]1AY&SY",
    # With the tag that sets it apart from a column named PAR1, if that has come.
    "parquet": rb"PAR1(\x15|\Z)",
    "feather": rb"ARROW1\0\0",
    "zip": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "a tar archive": rb".{257}ustar(\0|  \0)",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "an xz archive": rb"\xfd7zXZ",
}


@dataclass(frozen=True)
class File:
    """A local file, or standard input."""

    path: Path | None
    constants: Mapping[str, str | None] = field(default_factory=dict)
    """The columns that folders named as year=2024 stand for."""

    def __str__(self) -> str:
        return str(self.path or "standard input")


def files(source: Source) -> list[File]:
    """The files in the order given. A folder stands for the Parquet files under it."""
    found: list[File] = []
    for name in source.files:
        if name != "-" and stat.S_ISDIR(os.stat(name).st_mode):
            found += _folder(Path(name))
        else:
            found.append(File(None if name == "-" else Path(name)))
    return found


def _folder(folder: Path) -> list[File]:
    def order(path: Path) -> list[Any]:  # part-2 comes before part-10.
        pieces = re.split(r"([0-9]+)", path.as_posix())
        return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]

    def fail(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        found += [Path(parent, name) for name in names if not name.startswith((".", "_"))]
    if not (paths := sorted(filter(_is_parquet, found), key=order)):
        raise Refusal(f"{folder} is a folder with no Parquet file: name the files to read")
    return [File(path, _partition(path.parent.relative_to(folder))) for path in paths]


def _is_parquet(path: Path) -> bool:
    if path.suffix.lower() == ".parquet" or not path.is_file():
        return path.suffix.lower() == ".parquet"
    with open(path, "rb") as file:
        return _format(file.read(5)) == "parquet"


def _partition(folders: Path) -> dict[str, str | None]:
    pairs = (map(unquote, part.split("=", 1)) for part in folders.parts if "=" in part)
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def read_file(
    file: File, request: Request, advance: Callable[[float], None], idle: Callable[[], None]
) -> Generator[Part, None, None]:
    """The file's rows. `advance` is told the share done, and `idle` is called in pauses."""
    with open(file.path or sys.stdin.fileno(), "rb", closefd=bool(file.path)) as opened:
        # Not `seekable`, which a pipe claims to be on Windows.
        status = os.fstat(opened.fileno())
        is_plain = stat.S_ISREG(status.st_mode)
        stream: Any = opened if is_plain else Pipe(opened.fileno(), idle)
        format = _format(stream.peek(512))
        with _unpacked(stream, format) as content:
            if content is not stream:
                format = _format(content.peek(512))
            if format is None:
                for part in _text(content, request):
                    if is_plain and status.st_size:
                        advance(opened.tell() / status.st_size)
                    yield part
            elif format.endswith("archive") or format in ("gzip", "zstd", "bz2"):
                raise _archive(format if format.endswith("archive") else "compressed twice")
            else:
                with _seekable(content, content is opened) as whole:
                    yield from _binary(whole, format, file, request, advance)


def _format(start: bytes) -> str | None:
    return next((name for name, mark in _MARKS.items() if re.match(mark, start, re.DOTALL)), None)


def _archive(kind: str) -> Refusal:
    return Refusal(f"the file is {kind}: unpack it first, or into a pipe")


@contextmanager
def _unpacked(stream: Any, format: str | None) -> Iterator[Any]:
    if format not in ("gzip", "zstd", "bz2"):
        yield stream
        return
    try:
        yield io.BufferedReader(pa.CompressedInputStream(pa.PythonFile(stream, "r"), format))
    except (OSError, pa.ArrowException) as error:
        if getattr(error, "filename", None):
            raise
        raise Refusal(f"the {format} file is damaged: {error}") from None


@contextmanager
def _seekable(stream: IO[bytes], is_seekable: bool) -> Iterator[IO[bytes]]:
    """The stream, or a copy of it, for the formats whose index is at the end."""
    if is_seekable:
        yield stream
        return
    import tempfile

    with tempfile.TemporaryFile() as copy:
        with blaming("a temporary copy of the input"):
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
        yield copy


def _text(stream: Any, request: Request) -> Iterator[Part]:
    blocks = skip_lines(text_blocks(stream, request.source.encoding), request.source.skip)
    first = next((block for block in blocks if block and not block.isspace()), b"")
    if re.match(rb'[\s\[]*\{\s*["}]', first):
        from flatleader.cli.read.json_lines import read_json_lines

        return read_json_lines(chain([first], blocks), request)
    return read_delimited(chain([first], blocks), request, is_live=isinstance(stream, Pipe))


def _binary(
    stream: IO[bytes], format: str, file: File, request: Request, advance: Callable[[float], None]
) -> Iterator[Part]:
    if format == "parquet":
        return read_parquet(stream, request, file.constants, advance)
    if format == "feather":
        return read_feather(stream, request)
    import zipfile

    from flatleader.cli.read.workbook import read_workbook

    if format == "zip":
        try:
            members = zipfile.ZipFile(stream).namelist()
        except zipfile.BadZipFile:
            raise Refusal("the file is a damaged workbook or zip archive") from None
        if not any(name.startswith("xl/") or name == "content.xml" for name in members):
            raise _archive("a zip archive")
        stream.seek(0)
    return read_workbook(stream, request)

"""The options that say where output goes, and files that change only if the run succeeds."""

import errno
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any, Literal, cast

import pyarrow as pa
import typer

from flatleader._files import Replacement
from flatleader.cli.errors import Refusal, blaming

Format = Literal["table", "csv", "tsv", "json", "jsonl", "parquet", "feather"]

_SUFFIXES: dict[str, Format] = {
    ".txt": "table",
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".feather": "feather",
    ".arrow": "feather",
}
_CODECS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
# A name that promises one of these would mislead the program that opens the file.
_NOT_WRITTEN = {
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".zip", ".tar", ".tgz", ".7z", ".xz", ".lz4"),
    *(".avro", ".orc", ".h5", ".npy", ".pkl", ".db", ".sqlite", ".pdf", ".png", ".svg"),
}


class Output(io.RawIOBase):
    """Standard output or a new file. A failure to write names it."""

    def __init__(self, name: str, target: Replacement | IO[bytes]) -> None:
        self._name, self._target = name, target

    @property
    def _file(self) -> IO[bytes]:
        return self._target.file if isinstance(self._target, Replacement) else self._target

    @property
    def is_public(self) -> bool:
        """Whether others can see what is written."""
        return not isinstance(self._target, Replacement) or self._target.is_in_place

    def publish(self) -> None:
        """Put the file in its place, whole so far. What is written later is added to it."""
        if isinstance(self._target, Replacement):
            self._target.commit()

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._file.isatty()

    def write(self, data: Any) -> int:
        try:
            with blaming(self._name):
                count = self._file.write(data)
                if self.is_public:
                    self._file.flush()
                return count
        except OSError as error:
            # This is how Windows says that the reader of a pipe has gone.
            if error.errno == errno.EINVAL and sys.platform == "win32" and self.is_public:
                raise BrokenPipeError from None
            raise


@dataclass(frozen=True)
class Destination:
    """Where to write, and in which format."""

    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, if the run succeeds."),
    ] = None
    format: Annotated[
        Format | None,
        typer.Option(metavar="NAME", help="table, csv, tsv, json, jsonl, parquet or feather."),
    ] = None

    @property
    def path(self) -> Path | None:
        """The file, or None for standard output."""
        return None if self.output == Path("-") else self.output

    @property
    def on_terminal(self) -> bool:
        """Whether a person is watching the output."""
        return self.path is None and sys.stdout.isatty()

    @property
    def codec(self) -> str | None:
        """The compression that the file's name asks for."""
        return _CODECS.get(self.path.suffix.lower()) if self.path else None

    def chosen_format(self, piped: Format) -> Format:
        """The format asked for, or the file name's, or a table on a terminal, or else `piped`."""
        if self.format in ("parquet", "feather") and self.on_terminal:
            raise Refusal(f"{self.format.title()} is not for a terminal: pass --output")
        if not self.path:
            return self.format or ("table" if self.on_terminal else piped)
        suffix = (Path(self.path.stem) if self.codec else self.path).suffix.lower()
        if suffix in _NOT_WRITTEN:
            raise Refusal(
                f"{self.path}: {suffix} files are not written: name a .csv file, which "
                "spreadsheets open, or one of .tsv, .json, .jsonl, .parquet, .feather and .txt"
            )
        return self.format or _SUFFIXES.get(suffix, piped)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The stream to write to. A file takes its place when the block ends without an error."""
        with self.opened() as output, self.packed(output) as stream:
            yield stream

    @contextmanager
    def opened(self) -> Iterator[Output]:
        """As `open`, but without compression, for a caller that may publish the file early."""
        if self.path is None:
            stream = open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115
            try:
                yield Output("standard output", stream)
            finally:
                stream.raw.close()  # Each write has been flushed, or has failed.
            return
        with Replacement(self.path) as replacement:
            yield Output(str(self.path), replacement)
            replacement.commit()

    @contextmanager
    def packed(self, output: Output) -> Iterator[IO[bytes]]:
        """`output`, compressed if the file's name asks for it."""
        with ExitStack() as stack:
            stream: Any = output
            if self.codec == "gzip":  # Arrow's has only its slowest level.
                import gzip

                stream = stack.enter_context(gzip.GzipFile("", "wb", 6, output, mtime=0))
            elif self.codec:
                stream = stack.enter_context(pa.CompressedOutputStream(output, self.codec))
            yield cast(IO[bytes], stream)


def check_distinct(**roles: Path | Sequence[Path] | None) -> None:
    """Refuse to run if two of these roles fall to one file, since one would overwrite the other."""
    seen: dict[str, str] = {}
    for role, paths in roles.items():
        for path in [paths] if isinstance(paths, Path) else paths or []:
            if path.is_char_device():
                continue
            real = Path(os.path.realpath(path))
            other = seen.setdefault(str(real), role)
            if other != role:
                raise Refusal(f"{path} cannot be both the {other} and the {role}")
            is_read = role == "output" and real.suffix.lower() in (".parquet", ".pq")
            if is_read and any(seen.get(str(folder)) == "input" for folder in real.parents):
                raise Refusal(f"{path} cannot be in the input's folder: it would be read next time")

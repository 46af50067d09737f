"""The file named by `--state`: one run at a time, and only with the columns that it has learnt."""

import codecs
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Generic, Protocol, Self, TypeVar

import typer

from flatleader._files import Replacement, locked
from flatleader._input.keys.spellings import with_metadata
from flatleader.cli.errors import Refusal, blaming, listed, tell
from flatleader.cli.read import Batch, Columns, Source
from flatleader.cli.read.columns import names_of
from flatleader.cli.read.files import files
from flatleader.cli.read.source import folded
from flatleader.cli.saved_keys import SavedKeys

_LOCK_SECONDS = 5.0
_MOST_FILES, _MARKED_BYTES = 1000, 1 << 16

State = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Resume from this file if it exists, and save to it."),
]


class Stream(Protocol):
    """What a learner needs for its state to be kept."""

    @property
    def spec(self) -> dict[str, Any]: ...
    @property
    def is_keyed(self) -> bool: ...
    def to_json(self) -> str: ...
    @classmethod
    def from_json(cls, text: str) -> Self: ...
    @classmethod
    def load(cls, path: Path) -> Self: ...


Learner = TypeVar("Learner", bound=Stream)


class Saved(Generic[Learner]):
    """A learner, and the file that it comes from and is saved to, if any."""

    def __init__(
        self, fresh: Learner, path: Path | None, source: Source, columns: Columns, learn: bool
    ) -> None:
        self.learner, self._path, self._learn = fresh, path, learn
        named = {"by": source.by, **{role: names_of(column) for role, column in columns.items()}}
        self._columns = {role: names for role, names in named.items() if names}
        self._metadata: dict[str, Any] = {}
        self._recorded: dict[str, list[str]] = {}
        self._is_checked = False
        self.keys = SavedKeys([])
        if path and (path.exists() or not learn):
            self._load(path, source.by or [])
        # Times show the library itself which rows it has seen.
        if path and learn and "time" not in self._columns:
            self._note_files(source)

    def _note_files(self, source: Source) -> None:
        """Point out a file that has been learnt, as when a job is run again."""
        learnt = self._metadata.get("files")
        learnt = learnt if isinstance(learnt, list) else []
        marks = {
            _mark(file.path): file for file in files(source) if file.path and file.path.is_file()
        }
        if again := next((file for mark, file in marks.items() if mark in learnt), None):
            tell(f"{self._path} has already learnt {again}, whose rows will now count twice")
        self._metadata["files"] = [*learnt, *marks][-_MOST_FILES:]

    def _load(self, path: Path, by: list[str]) -> None:
        import msgspec

        fresh = self.learner
        try:
            content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
            members = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
            metadata = msgspec.json.decode(members.pop("metadata", b"{}"))
            self.learner = type(fresh).from_json(msgspec.json.encode(members).decode())
        except (ValueError, msgspec.DecodeError, RecursionError):
            type(fresh).load(path)  # It says what is wrong.
            raise
        self._metadata = metadata if isinstance(metadata, dict) else {"note": metadata}
        try:
            self._recorded = msgspec.convert(
                self._metadata.get("columns", {}), dict[str, list[str]]
            )
        except msgspec.ValidationError as error:
            raise Refusal(f"{path}: the columns in its metadata are damaged: {error}") from None
        if _without_inputs(self.learner.spec) != _without_inputs(fresh.spec):
            own, wanted = getattr(self.learner, "family", None), getattr(fresh, "family", None)
            other = "other options" if own == wanted else getattr(own, "label", "another model")
            raise self._refusal(other)
        if self.learner.is_keyed != bool(by):
            raise Refusal(f"{path} was saved {'with' if self.learner.is_keyed else 'without'} --by")
        self.keys = SavedKeys(msgspec.json.decode(members.get("keys", b"[]")) or [])
        if self.keys.width not in (0, len(by)):
            self._check({"by": by})
            raise self._refusal(f"keys of {self.keys.width} column{'s' * (self.keys.width > 1)}")

    def _refusal(self, other: str) -> Refusal:
        cure = "repeat that command, or name a new --state"
        return Refusal(f"{self._path} was saved with {other}: {cure}")

    def _check(self, columns: dict[str, list[str]]) -> None:
        """Refuse other columns than the recorded ones. The library records none."""
        for role, names in columns.items() if self._recorded else []:
            own = self._recorded.get(role, [])
            if list(map(folded, own)) != list(map(folded, names)):
                raise self._refusal(f"{listed(own)} for {role}, and this run has {listed(names)}")

    def matched(self, batch: Batch) -> Batch:
        """`batch` with its keys as the state spells them. The first shows the outcomes' names."""
        if not self._is_checked:
            self._columns = {"column": batch.names, **self._columns}
            self._check({role: [] for role in self._recorded} | self._columns)
            self._metadata["columns"], self._is_checked = self._columns, True
        return replace(batch, respelt_keys=self.keys.match(batch.key_columns))

    def save(self, after: Callable[[], None]) -> None:
        """Write the state, call `after` to publish the rows, and only then replace the file.

        So a full disk changes neither file, and no row is learnt but not written.
        """
        if self._path is None or not self._learn:
            return
        with Replacement(self._path) as replacement:
            with blaming(self._path):
                replacement.file.write(
                    with_metadata(self.learner.to_json(), self._metadata).encode()
                )
            replacement.sync()
            after()
            replacement.commit()


def _mark(path: Path) -> str:
    """What tells a file from every other, and from itself once it is written again."""
    status = path.stat()
    with open(path, "rb") as file:
        start = zlib.crc32(bytes(path.resolve()) + file.read(_MARKED_BYTES))
    return f"{status.st_size:x}-{status.st_mtime_ns:x}-{start:x}"


def _without_inputs(spec: dict[str, Any]) -> dict[str, Any]:
    """A fresh learner has none yet: its first rows decide them."""
    given = spec.get("arguments", {}).items()
    return spec | {"arguments": {k: own for k, own in given if k not in ("inputs", "found")}}


@contextmanager
def resumed(
    path: Path | None, fresh: Learner, source: Source, columns: Columns, learn: bool
) -> Iterator[Saved[Learner]]:
    """The learner saved at `path`, or else `fresh`. No other run can save there meanwhile."""
    with locked(path, _LOCK_SECONDS) if path and learn else nullcontext():
        yield Saved(fresh, path, source, columns, learn)

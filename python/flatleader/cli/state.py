"""The file named by `--state`: one run at a time, and only with the columns that it has learnt."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any, Generic, Protocol, Self, TypeVar

import typer

from flatleader._files import Replacement, locked
from flatleader.cli.errors import Refusal, blaming
from flatleader.cli.read import Batch, Columns, Source

_LOCK_SECONDS = 5.0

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
    def load(cls, path: Path) -> Self: ...


Learner = TypeVar("Learner", bound=Stream)


class Saved(Generic[Learner]):
    """A learner, and the file that it is saved to, if any."""

    def __init__(self, learner: Learner, path: Path | None) -> None:
        self.learner, self._path = learner, path

    def matched(self, batch: Batch) -> Batch:
        """`batch` as the learner should see it."""
        return batch

    def save(self, after: Callable[[], None]) -> None:
        """Write the state, call `after` to publish the rows, and only then replace the file.

        So a full disk changes neither file, and no row is learnt but not written.
        """
        if self._path is None:
            return
        with Replacement(self._path) as replacement:
            with blaming(self._path):
                replacement.file.write(self.learner.to_json().encode())
            replacement.sync()
            after()
            replacement.commit()


@contextmanager
def resumed(
    path: Path | None, fresh: Learner, source: Source, columns: Columns, learn: bool
) -> Iterator[Saved[Learner]]:
    """The learner saved at `path`, or else `fresh`. No other run can save there meanwhile."""
    with locked(path, _LOCK_SECONDS) if path and learn else nullcontext():
        learner = fresh
        if path and (path.exists() or not learn):
            learner = type(fresh).load(path)
            _check_options(learner, fresh, path)
            if learner.is_keyed != bool(source.by):
                raise Refusal(f"{path} was saved {'with' if learner.is_keyed else 'without'} --by")
        yield Saved(learner, path if learn else None)


def _check_options(saved: Stream, fresh: Stream, path: Path) -> None:
    if saved.spec != fresh.spec:
        family, wanted = getattr(saved, "family", None), getattr(fresh, "family", None)
        other = "other options" if family == wanted else getattr(family, "label", "another model")
        raise Refusal(f"{path} was saved with {other}: repeat that command, or name a new --state")

"""A source's rows in batches, with the outcomes, keys and other columns that a command names."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from flatleader._errors import InvalidValue
from flatleader.cli.errors import BadRow, Refusal, listed, quote
from flatleader.cli.read.cells import BadColumn, Cells, Converter
from flatleader.cli.read.columns import Columns, names_of
from flatleader.cli.read.files import File, files, read_file
from flatleader.cli.read.part import gathered
from flatleader.cli.read.source import Request, Source, position


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of one file, and their columns as the library takes them."""

    rows: pa.RecordBatch
    """As they were read."""
    first_row: int
    """The number of the first row. The row below the first file's header is 1."""
    names: list[str]
    """The names of the outcome columns."""
    outcomes: NDArray[Any]
    key_columns: list[pa.Array]
    columns: dict[str, NDArray[Any]]
    """The other columns that were asked for and named, by their roles."""
    numerals: dict[int, pa.Array]
    """The plain spelling of each column of outcomes that was text, by its position."""
    origin: tuple[str, int] = ("", 0)
    """How a message names the file if there are several, and the rows in those before it."""
    respelt_keys: Any = None
    """The keys in the types of a saved state, if those are not text."""

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def keys(self) -> Any:
        """The key columns as `by` takes them."""
        if self.respelt_keys is not None:
            return self.respelt_keys
        return self.key_columns[0] if len(self.key_columns) == 1 else self.key_columns or None

    def head(self, count: int) -> Self:
        """The first rows."""
        return replace(
            self,
            rows=self.rows[:count],
            outcomes=self.outcomes[:count],
            key_columns=[column[:count] for column in self.key_columns],
            columns={role: values[:count] for role, values in self.columns.items()},
            numerals={place: text[:count] for place, text in self.numerals.items()},
            respelt_keys=None,
        )

    def blame(self, error: InvalidValue, columns: Columns | None = None) -> Refusal:
        """The library's refusal of a row, with the name of whichever of `columns` it is about."""
        cause, role = f"{error.value} {error.reason}", error.role
        if error.reason.startswith("runs backwards"):
            role = "time"
            cause += ", and if there are several, name their column with --by" * (self.keys is None)
        column = (columns or {}).get(role)
        return self.refusal(error.row, cause, names_of(column) if column else None)

    def refusal(self, index: int, cause: str, names: list[str] | None = None) -> Refusal:
        """An error about the outcome at `index`, or about that row of the columns `names`."""
        file, before = self.origin
        row = self.first_row - before + index
        return Refusal(f"{file}row {row:,}, column {listed(names or self.names)}: {cause}")


@contextmanager
def read_batches(
    source: Source,
    columns: Columns | None = None,
    *,
    every_column: bool = False,
    labelled: bool | frozenset[str] | None = False,
    progress: bool = True,
    idle: Callable[[], None] = lambda: None,
    saved_keys: Sequence[Collection[str]] = (),
) -> Iterator[Iterator[Batch]]:
    """The source's batches: at least one, though it may have no rows.

    The rows before a bad one are handed out before it is refused.

    Args:
        columns: What to read besides the outcomes and the keys.
        every_column: Whether `Batch.rows` must have the columns that are not named as well.
        labelled: Whether the outcomes are text, and not numbers. With None the cells decide.
            A set names the columns that are, and each other column's cells decide for it.
        progress: Whether to show a bar, if standard error is a terminal.
        idle: Called again and again while a live pipe is silent.
        saved_keys: For each key column, the keys that earlier runs have met.
    """
    named = {role: column for role, column in (columns or {}).items() if names_of(column)}
    request = Request(source, [n for c in named.values() for n in names_of(c)], every_column)
    converter = Converter(request, named, labelled, saved_keys)
    with (
        _progress_bar(progress and sys.stderr.isatty()) as advance,
        closing(_batches(request, converter, advance, idle)) as batches,
    ):
        yield batches


def read_whole(
    source: Source, columns: Columns | None = None, *, labelled: bool | None = False
) -> Batch:
    """All the rows as one batch, for a method that needs them at once. It has no `rows`."""
    with read_batches(source, columns, labelled=labelled) as batches:
        parts = [replace(batch, rows=None, numerals={}) for batch in batches]
    parts = [part for part in parts if len(part)] or parts[:1]
    return replace(
        parts[0],
        outcomes=np.concatenate([part.outcomes for part in parts]),
        key_columns=list(map(pa.concat_arrays, zip(*(p.key_columns for p in parts), strict=True))),
        columns={r: np.concatenate([p.columns[r] for p in parts]) for r in parts[0].columns},
        origin=("", 0),
    )


def _batches(
    request: Request,
    converter: Converter,
    advance: Callable[[float], None],
    idle: Callable[[], None],
) -> Generator[Batch, None, None]:
    found, done, first_names = files(request.source), 0, None
    is_live = request.source.is_live

    def batch(rows: pa.RecordBatch, cells: Cells) -> Batch:
        return Batch(rows, done + 1, *cells, origin=(label, before))

    for number, file in enumerate(found):
        label, before = f"{file}: " if found[1:] else "", done
        converter.start_file()
        parts = read_file(file, request, lambda s, n=number: advance((n + s) / len(found)), idle)  # type: ignore[misc]
        try:
            with closing(parts):
                for part in parts if is_live else gathered(parts, converter.has_many_keys):
                    rows = part.rows
                    if request.every_column and found[1:]:
                        first_names = first_names or rows.schema.names
                        rows = _aligned(rows, first_names, found[0])
                    cells, bad = converter.until_bad(rows, part.commas)
                    rows = rows[: bad.index] if bad else rows
                    yield batch(rows, cells)
                    done += len(rows)
                    if bad:
                        raise bad
        except BadColumn as bad:
            where = f"row {done - before + 1:,}, column {quote(bad.name)}"
            raise Refusal(f"{label}{where}: {bad}") from None
        except BadRow as bad:
            raise Refusal(f"{label}row {done - before + 1:,} {bad}") from None
        except Refusal as error:
            raise Refusal(f"{label}{error}") from None


def _aligned(rows: pa.RecordBatch, names: list[str], first: File) -> pa.RecordBatch:
    """A later file's rows under the first file's header."""
    own = rows.schema.names
    if own == names:
        return rows
    places = {name: place for place, name in enumerate(own)}
    if len(own) != len(names) or max(Counter(names).values()) > 1:
        raise Refusal(f"the file has {listed(own)}, where {first} has {listed(names)}")
    order = [places[name] if name in places else position(name, own) for name in names]
    return rows.select(order).rename_columns(names)


@contextmanager
def _progress_bar(shown: bool) -> Iterator[Callable[[float], None]]:
    """A function to call with the share that is done. Until it is called the bar pulses."""
    if not shown:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda share: bar.update(task, total=1, completed=share)

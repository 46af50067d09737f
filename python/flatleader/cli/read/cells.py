"""Convert the columns that a command uses, batch after batch."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from flatleader.cli.errors import BadCell, Refusal
from flatleader.cli.read.columns import (
    Columns,
    Covariates,
    Labels,
    Numbers,
    Reader,
    are_words,
    names_of,
)
from flatleader.cli.read.labels import labels
from flatleader.cli.read.lookalikes import Lookalikes
from flatleader.cli.read.numbers import MISSING, NumberReader
from flatleader.cli.read.part import Commas
from flatleader.cli.read.source import Request, position


class Cells(NamedTuple):
    """The fields of a `Batch` that come from its cells."""

    names: list[str]
    outcomes: NDArray[Any]
    key_columns: list[pa.Array]
    columns: dict[str, NDArray[Any]]
    numerals: dict[int, pa.Array]


class BadColumn(Refusal):
    """A bad cell, with the name of its column."""

    def __init__(self, name: str, cell: BadCell) -> None:
        super().__init__(str(cell))
        self.name, self.index = name, cell.index


class Converter:
    """Holds what earlier batches have settled, such as the decimal mark and the order of dates."""

    def __init__(
        self,
        request: Request,
        columns: Columns,
        labelled: bool | frozenset[str] | None,
        saved_keys: Sequence[Collection[str]],
    ) -> None:
        self._request, self._columns, self._labelled = request, columns, labelled
        self._source = request.source
        self._lookalikes = list(map(Lookalikes, saved_keys or [()] * len(self._source.by or [])))
        self._each: dict[str, bool | None] = {}
        self._numbers: list[NumberReader] = []
        self._readers: dict[str, list[Reader]] = {}

    def start_file(self) -> None:
        """Each file has its own decimal mark."""
        self._numbers = [NumberReader(self._source) for _ in self._source.column or [""]]
        for role, column in self._columns.items():
            if isinstance(column, Covariates):
                self._readers[role] = column.readers(self._source)
            elif role not in self._readers or isinstance(column, Numbers):
                self._readers[role] = [column.reader(self._source) for _ in names_of(column)]

    def has_many_keys(self) -> bool:
        """Whether a key column has had thousands of different keys."""
        return any(watcher.has_many for watcher in self._lookalikes)

    def until_bad(self, rows: pa.RecordBatch, commas: Commas) -> tuple[Cells, BadColumn | None]:
        """The cells of the rows before the first bad one, and its fault."""
        bad = None
        while True:
            try:
                return self._convert(rows, commas), bad
            except BadColumn as error:
                bad, rows = error, rows[: error.index]

    def _is_labelled(self, name: str, column: pa.Array) -> bool | None:
        if not isinstance(self._labelled, frozenset):
            return self._labelled
        if self._each.get(name) is None:
            missing = [*MISSING, *(self._source.missing or [])]
            self._each[name] = name in self._labelled or are_words(column, missing)
        return self._each[name]

    def _convert(self, rows: pa.RecordBatch, commas: Commas) -> Cells:
        source, header = self._source, rows.schema.names
        places = self._request.outcomes(header)
        names = source.column or [header[places[0]]]
        if self._labelled is None:
            self._labelled = are_words(rows.column(places[0]), [*MISSING, *(source.missing or [])])
        outcomes, numerals = [], {}
        for name, place, reader in zip(names, places, self._numbers, strict=True):
            if self._is_labelled(name, rows.column(place)):
                outcomes.append(Labels(name).reader(source)(rows.column(place), commas))
                continue
            with _naming(name):
                values, text = reader.read(rows.column(place), commas)
            outcomes.append(values)
            if text is not None:
                numerals[place] = text
        others = {}
        for role, column in self._columns.items():
            parts = []
            for name, read in zip(names_of(column), self._readers[role], strict=True):
                with _naming(name):
                    parts.append(read(rows.column(position(name, header)), commas))
            join = column.joined if isinstance(column, Covariates) else np.column_stack
            others[role] = parts[0] if isinstance(column.name, str) else join(parts)
        keys = [labels(rows.column(position(name, header))) for name in source.by or []]
        for watcher, key in zip(self._lookalikes, keys, strict=True):
            watcher.check(key)
        stacked = np.column_stack(outcomes) if outcomes[1:] else outcomes[0]
        return Cells(names, stacked, keys, others, numerals)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except BadCell as cell:
        raise BadColumn(name, cell) from None

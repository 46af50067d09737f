"""Cells to times: dates as people and programs spell them, in UTC if they name a zone."""

import datetime
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from flatleader.cli.errors import BadCell, Refusal, tell
from flatleader.cli.read.dates import TIME, BadDate, Dates
from flatleader.cli.read.labels import trimmed
from flatleader.cli.read.numbers import MISSING, NumberReader
from flatleader.cli.read.part import Commas
from flatleader.cli.read.source import Source

_EXCEL_1970 = 25_569
_COMPACT = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?$"


class TimeReader:
    """Reads one column, batch after batch. Its first cells settle how it is spelt."""

    def __init__(self, source: Source, day_first: bool | None, format: str | None) -> None:
        self._missing = [*MISSING, "NaT", *(source.missing or [])]
        self._numbers, self._spelt, self._format = NumberReader(source), Dates(day_first), format
        self._is_numeric: bool | None = None
        self._microseconds: float | None = None

    def read(self, column: pa.Array, commas: Commas) -> NDArray[Any]:
        """Dates as `datetime64[us]`, NaT where missing. Plain numbers stay floats."""
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            times: NDArray[Any] = column.to_numpy(zero_copy_only=False).astype(TIME)
            return times
        cells = trimmed(column, self._missing)
        if cells.null_count == len(cells):
            is_plain = self._is_numeric and not self._microseconds
            return np.full(len(cells), np.nan if is_plain else np.datetime64("NaT", "us"))
        if self._format == "excel":
            seconds = np.round((self._numbers.read(cells, commas)[0] - _EXCEL_1970) * 86_400, 3)
            return np.rint(seconds * 1e6).astype(TIME)
        if self._format:
            return self._formatted(cells, self._format)
        if self._is_numeric is None:
            self._settle(cells.drop_null())
        if not self._is_numeric:
            return self._dates(cells)
        if not self._microseconds:
            return self._numbers.read(cells, commas)[0]
        if self._microseconds < 1:  # Nanoseconds have more digits than a float.
            cells = pc.utf8_slice_codeunits(cells, 0, -3)
        counts = self._numbers.read(cells, commas)[0] * max(self._microseconds, 1)
        return np.rint(counts).astype(TIME)

    def _settle(self, cells: pa.Array) -> None:
        def all_match(pattern: str) -> bool:
            return bool(pc.all(pc.match_substring_regex(cells[:1000], pattern)).as_py())

        number = r"^[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?$"
        is_number = pc.match_substring_regex(cells[:1], number)[0].as_py()
        self._is_numeric = is_number and not all_match(_COMPACT)
        if all_match(r"^(2[2-9]|[34]\d|5[0-4])\d{3}([.,]\d+)?$"):  # From 1960 to 2050.
            cure = "if they are a spreadsheet's dates, pass --time-format excel"
            tell(f"the times are read as plain numbers: {cure}")
        # Unix time from 2001 to 2096, in seconds or their thousandths, millionths or billionths.
        for digits, microseconds in (9, 1e6), (12, 1e3), (15, 1.0), (18, 1e-3):
            if all_match(rf"^[1-3]\d{{{digits}}}(\.\d+)?$"):
                self._microseconds = microseconds

    def _formatted(self, cells: pa.Array, format: str) -> NDArray[Any]:
        coded, times = cells.dictionary_encode(), []
        for cell in coded.dictionary.to_pylist():
            try:
                times.append(datetime.datetime.strptime(cell, format))
            except ValueError as error:
                index = pc.index(cells, cell).as_py()
                raise BadCell(index, cell, f"does not fit --time-format: {error}") from None
            except Exception as error:  # `re` refuses a directive that comes twice.
                raise Refusal(f"--time-format cannot be used: {error}") from None
        parsed = pa.array(times, pa.timestamp("us", "UTC")).take(coded.indices)
        return np.asarray(parsed.to_numpy(zero_copy_only=False), TIME)

    def _dates(self, cells: pa.Array) -> NDArray[Any]:
        for has_zone in [False, True] if self._spelt.has_zone is None else [self._spelt.has_zone]:
            with suppress(pa.ArrowInvalid):
                kind = pa.timestamp("us", "UTC" if has_zone else None)
                cells[:8].cast(kind)  # A cast that fails on every cell is slow.
                times: NDArray[Any] = cells.cast(kind).to_numpy(zero_copy_only=False)
                self._spelt.has_zone = has_zone
                return times
        coded = cells.dictionary_encode()
        try:
            times = self._spelt.read(coded.dictionary)
        except BadDate as bad:
            cell = coded.dictionary[bad.index].as_py()
            raise BadCell(pc.index(cells, cell).as_py(), cell, bad.cause) from None
        return np.append(times, np.datetime64("NaT")).take(np.asarray(coded.indices.fill_null(-1)))

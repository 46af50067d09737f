"""Cells to numbers. A cell that would change on the way is refused, with the cure."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from flatleader.cli.errors import BadCell, Refusal
from flatleader.cli.read import advice
from flatleader.cli.read.advice import NUMBER
from flatleader.cli.read.labels import trimmed, without
from flatleader.cli.read.part import Commas
from flatleader.cli.read.source import Source
from flatleader.cli.text import NULL, as_text, first_true, holds

MISSING = ["NA", "N/A", "#N/A", "<NA>", "NaN", "null", "None", "\\N"]
_SPACES = "[ \u00a0\u2009\u202f]"


class NumberReader:
    """Reads one column, batch after batch, with one decimal mark throughout."""

    def __init__(self, source: Source, for_labels: str | None = None) -> None:
        self._source, self._mark, self._for_labels = source, source.mark, for_labels
        self._missing = [*MISSING, *(source.missing or [])]
        self._is_tidy = True
        # So that -999 also covers -999.0.
        texts = (text.replace(source.mark or ".", ".") for text in source.missing or [])
        self._codes = [float(text) for text in texts if re.match(NUMBER, text)]

    def read(self, column: pa.Array, commas: Commas) -> tuple[NDArray[np.float64], pa.Array | None]:
        """The numbers, NaN where missing, and their plain spelling if the cells were strings."""
        kind, text, values = column.type, None, None
        if pa.types.is_temporal(kind) or getattr(kind, "extension_name", "") == "pandas.period":
            raise Refusal(f"the outcomes must be numbers, and this column holds {kind}")
        if pa.types.is_primitive(kind):
            with suppress(pa.ArrowInvalid):  # A large integer: its text shows if it would round.
                values = _floats(column)
        if values is None:
            values, text = self._parsed(self._spelt(column), commas)
            text = text if pa.types.is_string(kind) or pa.types.is_large_string(kind) else None
        if self._codes:
            values = np.where(np.isin(values, self._codes), np.nan, values)
        if text is not None and (gaps := np.isnan(values)).sum() > text.null_count:
            text = pc.if_else(pa.array(gaps), NULL, text)
        return values, text

    def _spelt(self, column: pa.Array) -> pa.Array:
        """The cells as text. Those that are typed as numbers take the file's decimal mark."""
        text = as_text(column)
        if self._mark == "," and pa.types.is_decimal(column.type):
            return pc.replace_substring(text, ".", ",")
        if self._mark == "," and column.type == pa.json_():
            is_string = pc.starts_with(column.storage, '"')
            return pc.if_else(is_string, text, pc.replace_substring(text, ".", ","))
        return text

    def _parsed(self, cells: pa.Array, commas: Commas) -> tuple[NDArray[np.float64], pa.Array]:
        text, values = cells, None
        if self._is_tidy and self._mark != ",":
            with suppress(pa.ArrowInvalid):
                values = _floats(text)
        if values is None:
            self._is_tidy = False  # A cast that fails is slow.
            text = cells = trimmed(cells, self._missing)
            for unit in self._source.unit or []:
                text = advice.without_unit(text, unit)
            text = self._with_points(cells, text, commas)
            try:
                values = _floats(text)
            except pa.ArrowInvalid:
                text = self._respelt(cells, text)
                values = _floats(text)
        if commas and self._mark is None and holds(text, b"."):
            if (index := advice.doubtful_point(text, commas)) is not None:
                cell = text[index].as_py()
                cure = f"pass --thousands . if it is {cell.replace('.', '')}, or else --decimal ."
                _refuse(cells, index, f"could be thousands in a file with semicolons: {cure}")
            self._mark = "."
        _check_unchanged(cells, text, values)
        return values, text

    def _with_points(self, cells: pa.Array, text: pa.Array, commas: Commas) -> pa.Array:
        """`text` without thousands marks, and with a point for its decimal mark."""
        if self._mark is None and commas and advice.has_decimal_commas(text):
            self._mark = ","
        if thousands := self._source.thousands:
            mark = _SPACES if thousands.isspace() else f"\\x{{{ord(thousands):x}}}"
            grouped = rf"^[-+−]?\d{{1,3}}({mark}\d{{2,3}})*{mark}\d{{3}}([.,]\d*)?$"
            is_odd = pc.and_not(
                pc.match_substring_regex(text, rf"\d{mark}\d"),
                pc.match_substring_regex(text, grouped),
            )
            if (index := first_true(is_odd)) is not None:
                _refuse(cells, index, "does not have groups of three digits, as --thousands says")
            text = pc.replace_substring_regex(text, rf"{mark}(\d\d)", r"\1")
        if self._mark != ",":
            return text
        if holds(text, b"."):
            has_point = pc.match_substring_regex(text, r"\.\d")
            if (index := first_true(has_point)) is not None:
                cure = "if it separates thousands, pass --thousands ."
                _refuse(cells, index, f"has a point, where the decimal mark is a comma: {cure}")
        return pc.replace_substring(text, ",", ".")

    def _respelt(self, cells: pa.Array, text: pa.Array) -> pa.Array:
        """`text` with the rarer spellings put plainly."""
        text = without(pc.ascii_lower(text), [word.lower() for word in MISSING])
        for spelling, plain in ("^true$", "1"), ("^false$", "0"), ("^−", "-"):
            text = pc.replace_substring_regex(text, spelling, plain)
        is_bad = pc.invert(pc.match_substring_regex(text, NUMBER))
        if (index := first_true(is_bad)) is not None:
            cure = advice.cure(cells, is_bad, index, self._for_labels)
            _refuse(cells, index, f"is not a number: {cure}")
        return text


def _floats(column: pa.Array) -> NDArray[np.float64]:
    values: NDArray[np.float64] = column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def _check_unchanged(cells: pa.Array, text: pa.Array, values: NDArray[np.float64]) -> None:
    """Refuse a whole number that float64 rounds, and any number that it turns to 0 or infinity."""
    lengths = pc.binary_length(text).fill_null(0).to_numpy()
    if lengths.max(initial=0) < len("2e308"):
        return
    size = np.abs(values)
    is_lost = (size == 0) & (lengths >= len("1e-324")) | np.isinf(size)
    for suspects, pattern, cause in [
        (is_lost, r"^[^eE]*[1-9]", "is outside the range of 64-bit floats"),
        (size >= 2**53, r"^[-+]?\d+(\.0*)?$", "is a whole number that 64-bit floats would round"),
    ]:
        if not len(indices := np.flatnonzero(suspects)):
            continue
        fitting = pc.match_substring_regex(text.take(indices), pattern)
        for index in indices[fitting.to_numpy(zero_copy_only=False)].tolist():
            if (
                not 0 < size[index] < np.inf
                or Decimal(text[index].as_py()).copy_abs() != size[index]
            ):
                _refuse(cells, index, cause)


def _refuse(cells: pa.Array, index: int, cause: str) -> NoReturn:
    raise BadCell(index, cells[index].as_py(), cause)

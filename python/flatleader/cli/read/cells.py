"""Cells to numbers and labels. A cell that would change on the way is refused, with its row."""

import re
from decimal import Decimal
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from flatleader.cli.errors import Refusal, quote
from flatleader.cli.read.source import Source
from flatleader.cli.text import as_text

_MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"]
_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_NULL = pa.scalar(None, pa.string())


class BadCell(ValueError):
    """A cell that is no outcome; `index` counts from the start of its column."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


def labels(column: pa.Array, missing: list[str] | None = None) -> pa.Array:
    """The cells as text, without outer spaces and with accents composed; empty is missing."""
    text = pc.utf8_trim_whitespace(as_text(column))
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFC")
    return pc.if_else(pc.is_in(text, pa.array(["", *(missing or [])])), _NULL, text)


def numbers(column: pa.Array, source: Source) -> pa.Array:
    """The cells as float64, null where missing."""
    kind = column.type
    if pa.types.is_temporal(kind):
        raise Refusal(f"the outcomes must be numbers, and this column holds {kind}")
    if pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        values = column.cast(pa.float64())
    else:
        written = pa.types.is_string(kind) or pa.types.is_large_string(kind)
        values = _parsed(labels(column, source.missing), written and source.decimal == ",")
    if codes := _missing_codes(source):
        values = pc.if_else(pc.is_in(values, pa.array(codes)), None, values)
    return values


def _missing_codes(source: Source) -> list[float]:
    """The --missing options that are numbers, so that -999 also covers -999.0."""
    texts = (text.replace(source.decimal, ".") for text in source.missing or [])
    return [float(text) for text in texts if re.match(_NUMBER, text)]


def _parsed(cells: pa.Array, decimal_comma: bool) -> pa.Array:
    text = cells
    if decimal_comma:
        if (index := _first(pc.match_substring(cells, "."))) is not None:
            _refuse(cells, index, "has a point, and --decimal says that the mark is a comma")
        text = pc.replace_substring(cells, ",", ".")
    text = pc.ascii_lower(text)
    text = pc.if_else(pc.is_in(text, pa.array(_MISSING)), _NULL, text)
    try:
        values = text.cast(pa.float64())
    except pa.ArrowInvalid:
        text = pc.replace_substring_regex(text, "^true$", "1")
        text = pc.replace_substring_regex(text, "^false$", "0")
        if (index := _first(pc.invert(pc.match_substring_regex(text, _NUMBER)))) is not None:
            _refuse(cells, index, f"is not a number: {_cure(cells, index)}")
        values = text.cast(pa.float64())
    _check_unchanged(cells, text, values)
    return values


def _cure(cells: pa.Array, index: int) -> str:
    if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", cells[index].as_py()):
        return "if its comma is a decimal mark, pass --decimal ,"
    if len(cells) > 1 and not pc.any(pc.match_substring_regex(cells, r"^[-+.]?\d")).as_py():
        return "a column of labels needs the categorical family, as in --families categorical"
    return "correct it, or pass it to --missing to skip such cells"


def _check_unchanged(cells: pa.Array, text: pa.Array, values: pa.Array) -> None:
    """Refuse a whole number that float64 rounds, and any number that it turns to 0 or infinity."""
    size = np.abs(values.to_numpy(zero_copy_only=False))
    for suspects, pattern, cause in [
        ((size == 0) | np.isinf(size), r"^[^e]*[1-9]", "is outside the range of 64-bit floats"),
        (size >= 2**53, r"^[-+]?\d+(\.0*)?$", "is a whole number that 64-bit floats would round"),
    ]:
        indices = np.flatnonzero(suspects)
        fitting = pc.match_substring_regex(text.take(indices), pattern)
        for index in indices[fitting.to_numpy(zero_copy_only=False)].tolist():
            if (
                not 0 < size[index] < np.inf
                or Decimal(text[index].as_py()).copy_abs() != size[index]
            ):
                _refuse(cells, index, cause)


def _first(mask: pa.Array) -> int | None:
    index: int = pc.index(mask, True).as_py()
    return None if index < 0 else index


def _refuse(cells: pa.Array, index: int, cause: str) -> NoReturn:
    raise BadCell(index, f"{quote(cells[index].as_py())} {cause}")

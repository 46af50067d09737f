"""Labels as the codes 0, 1, … that a categorical family counts."""

import reprlib
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from flatleader._input.cells import is_missing, refusal
from flatleader._input.readers import Converted, Values
from flatleader._input.source import Codes, Source


def distinct(source: Source) -> tuple[Codes, list[Any]]:
    """As `Source.factorise`, also where a library takes NaN for a label."""
    codes, labels = source.factorise()
    present = np.array([not is_missing(label) for label in labels], np.bool)
    if present.all():
        return codes, labels
    renumbered = np.append(np.where(present, present.cumsum() - 1, -1), -1).astype(codes.dtype)
    return renumbered[codes], [label for label in labels if not is_missing(label)]


def looked_up(codes: Codes, places: Any) -> Values:
    """`places[code]` for each row, and NaN for the code −1."""
    table = np.append(np.asarray(places, np.float64), np.nan)
    return Converted(len(codes), lambda start, stop: table.take(codes[start:stop]))


def encode(source: Source, known: Mapping[Hashable, int], other: int | None = None) -> Values:
    """Each row's code: the `known` code of its label, or else `other` if there is one."""
    codes, labels = distinct(source)
    for code, label in enumerate(labels):
        if not isinstance(label, Hashable) or known.get(label, other) is None:
            reason = f"is not among the categories {reprlib.repr(list(known))}"
            raise refusal(int(np.argmax(codes == code)), label, reason)
    return looked_up(codes, [known.get(label, other) for label in labels])

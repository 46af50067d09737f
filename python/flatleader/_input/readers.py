"""Readers, which convert a column block by block as the native module asks for it.

Positions count numbers, so the rows of a vector family follow one another. That goes for the `row`
of an `InvalidValue` from a reader too; the pass that called it turns the position into a row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._errors import InvalidValue
from flatleader._input.cells import floats, is_missing, refusal
from flatleader._native import read_floats

if TYPE_CHECKING:
    from flatleader._native import _Values

Values: TypeAlias = "_Values"

# How many values Python converts at a time, where it sets the pace itself.
BATCH = 1 << 14
NATIVE = frozenset(map(np.dtype, "bBhHiIlLqQfd"))


@dataclass(frozen=True, slots=True)
class Converted:
    """A column whose numbers from `start` to `stop` are `read(start, stop)`."""

    size: int
    read: Callable[[int, int], NDArray[Any]]


@dataclass(frozen=True, slots=True)
class Masked:
    """A native array and a mask that is not zero where it is missing. Both are read in place."""

    data: NDArray[Any]
    mask: NDArray[np.uint8]

    @property
    def size(self) -> int:
        return len(self.data)


def in_place(array: NDArray[Any]) -> NDArray[Any] | None:
    """A view of `array` that the native module can read, if there is one."""
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    # A field of a packed record can start aligned and still step by a fraction of its size.
    if array.dtype in NATIVE and array.flags.aligned and not array.strides[0] % array.itemsize:
        return array
    return None


def native_block(block: NDArray[Any], first: int) -> NDArray[Any]:
    """A part of any flat NumPy array as native numbers, where it starts at position `first`."""
    kind = block.dtype.kind
    if kind not in "biuf":
        return floats(list(block), first)
    if type(block) is not np.ndarray:
        data, mask = native_block(np.ma.filled(block, 0), first), np.ma.getmaskarray(block)
        try:
            return read_floats(Masked(data, mask.copy().view(np.uint8)), 0, len(data))
        except InvalidValue as error:
            raise InvalidValue(first + error.row, error.value, error.reason) from None
    if kind in "iu":
        return block.astype(block.dtype.newbyteorder("="))
    if block.itemsize <= 8:
        return block.astype(np.float64)
    with np.errstate(all="ignore"):
        nearest = block.astype(np.float64)
    return nearest if np.array_equal(nearest, block, equal_nan=True) else floats(list(block), first)


def by_rows(rows: int, width: int, convert: Callable[[int, int], NDArray[Any]]) -> Converted:
    """A reader of vectors, where `convert(start, stop)` gives whole rows, flattened."""

    def numbers(start: int, stop: int) -> NDArray[Any]:
        first = start // width
        return convert(first, -(-stop // width))[start - first * width : stop - first * width]

    return Converted(rows * width, numbers)


def side_by_side(columns: Sequence[Values], rows: int) -> Converted:
    """The rows that these columns make together."""
    width = len(columns)

    def interleave(start: int, stop: int) -> NDArray[np.float64]:
        block = np.empty((stop - start, width))
        errors = []
        for place, values in enumerate(columns):
            try:
                block[:, place] = read_floats(values, start, stop)
            except InvalidValue as error:
                errors.append((error.row * width + place, error.value, error.reason))
        if errors:
            raise InvalidValue(*min(errors))
        return block.reshape(-1)

    return by_rows(rows, width, interleave)


def flatten(objects: Sequence[Any], first: int, width: int) -> NDArray[np.float64]:
    """Sequences of `width` numbers end to end, where the first of them is row `first`."""
    cells: list[Any] = []
    for row, vector in enumerate(objects, first):
        if is_missing(vector):
            vector = [None] * width
        elif not is_vector(vector) or len(vector) != width:
            floats(cells, first * width)  # An earlier row's error comes first.
            raise refusal(row * width, vector, f"is not a row of {width} numbers")
        cells.extend(vector)
    return floats(cells, first * width)


def is_vector(value: object) -> bool:
    """Whether `value` can be the row of a vector family."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)

"""Readers, which convert a column block by block as the native module asks for it.

Positions count numbers, so the rows of a vector family follow one another. That goes for the `row`
of an `InvalidValue` from a reader too; the pass that called it turns the position into a row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._columns.cells import LARGEST_EXACT, floats, is_missing, number, refusal
from flatleader._errors import InvalidValue

if TYPE_CHECKING:
    from flatleader._native import Reader

Values: TypeAlias = "NDArray[Any] | Reader"
Block: TypeAlias = tuple[NDArray[Any], NDArray[np.bool] | None]

# How many values Python converts at a time, where it sets the pace itself.
BATCH = 1 << 14
NATIVE = frozenset(map(np.dtype, "bBhHiIlLqQfd"))


@dataclass(frozen=True, slots=True)
class Converted:
    """A column whose numbers from `start` to `stop` are `convert(start, stop)`."""

    size: int
    convert: Callable[[int, int], NDArray[Any]]

    def read(self, start: int, stop: int) -> Block:
        return self.convert(start, stop), None


@dataclass(frozen=True, slots=True)
class Masked:
    """A native array and a mask that is true where it is missing."""

    data: NDArray[Any]
    mask: NDArray[np.bool]

    @property
    def size(self) -> int:
        return len(self.data)

    def read(self, start: int, stop: int) -> Block:
        mask = np.ascontiguousarray(self.mask[start:stop])
        return np.where(mask, 0, self.data[start:stop]), mask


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
    if isinstance(block, np.ma.MaskedArray):
        mask = np.ma.getmaskarray(block)
        if block.dtype.kind not in "biuf":
            return floats(list(block), first)
        filled = native_block(block.filled(0), first)
        return np.where(mask, np.nan, _exact_floats(filled, first))
    if block.dtype.kind in "iu":
        return block.astype(block.dtype.newbyteorder("="))
    if block.dtype.kind in "bf":
        with np.errstate(all="ignore"):
            nearest = block.astype(np.float64)
        if block.itemsize <= 8 or np.array_equal(nearest, block, equal_nan=True):
            return nearest
    return floats(list(block), first)


def _exact_floats(block: NDArray[Any], first: int) -> NDArray[np.float64]:
    if block.dtype.kind in "iu" and block.itemsize == 8:
        for at in np.flatnonzero((block > LARGEST_EXACT) | (block < -LARGEST_EXACT))[:1]:
            number(block[at], first + int(at))
    return block.astype(np.float64, copy=False)


def read_floats(values: Values, start: int, stop: int) -> NDArray[np.float64]:
    """The numbers from `start` to `stop` as floats, with NaN for the missing ones."""
    if isinstance(values, np.ndarray):
        return _exact_floats(values[start:stop], start)
    block, mask = values.read(start, stop)
    block = _exact_floats(block, start)
    return block if mask is None else np.where(mask, np.nan, block)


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

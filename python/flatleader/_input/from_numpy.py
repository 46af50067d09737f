"""NumPy arrays of any type and layout. Results are arrays, masked where the input can be."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._input.readers import (
    BATCH,
    Converted,
    Masked,
    Values,
    by_rows,
    in_place,
    native_block,
)
from flatleader._input.source import Codes, Kind, Source


class Array(Source):
    """An array with one row along its first axis for each outcome."""

    __slots__ = ()

    def objects(self, start: int, stop: int) -> Sequence[Any]:
        block = self.data[start:stop]
        # `tolist` would turn dates in nanoseconds into integers.
        return list(block) if block.dtype.kind in "mM" else block.tolist()

    def kind(self) -> Kind:
        if self.data.dtype.kind in "biuf":
            return "booleans" if self.data.dtype.kind == "b" else "numbers"
        return super().kind()

    def numbers(self) -> Values:
        return _flat(self.data)

    def vectors(self, width: int) -> Values:
        array = self.data
        if array.ndim == 1:
            return super().vectors(width)
        if array.flags.c_contiguous:
            return _flat(array.reshape(-1))
        return by_rows(
            len(array),
            width,
            lambda start, stop: native_block(array[start:stop].reshape(-1), start * width),
        )

    def factorise(self) -> tuple[Codes, list[Any]]:
        array = self.data
        if type(array) is not np.ndarray or array.dtype.kind not in "iu" or not len(array):
            return super().factorise()
        least = array.min()
        span = int(array.max()) - int(least) + 1
        if span > len(array):
            return super().factorise()
        # Integers that lie close together are looked up in a table.
        table, codes = np.full(span, -1, np.int32), np.empty(len(array), np.int32)
        labels: list[int] = []
        for start in range(0, len(array), BATCH):
            places = np.subtract(array[start : start + BATCH], least, dtype=np.intp)
            new = list(dict.fromkeys(places[table.take(places) < 0].tolist()))
            table[new] = range(len(labels), len(labels) + len(new))
            labels += [int(least) + place for place in new]
            codes[start : start + BATCH] = table.take(places)
        return codes, labels

    def wrap(self, results: NDArray[np.float64]) -> Any:
        if type(self.data) is np.ndarray:
            return results
        return np.ma.masked_array(results, np.isnan(results))


def _flat(array: NDArray[Any]) -> Values:
    data = in_place(np.asarray(array))
    if data is None:
        return Converted(len(array), lambda start, stop: native_block(array[start:stop], start))
    mask = None if type(array) is np.ndarray else np.ma.getmask(array)
    return Masked(data, mask.view(np.uint8)) if isinstance(mask, np.ndarray) else data

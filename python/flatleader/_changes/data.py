"""The rows that changes were found in, which the result keeps for its times and its picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._input.times import Floats, Times, labels


@dataclass(frozen=True, slots=True)
class Data:
    """The caller's rows.

    Attributes:
        values: A row of numbers for each outcome.
        sizes: The exposure or the trials of each.
        series: The number of each row's series.
        symbols: The labels that the values are the codes of.
    """

    values: Floats
    sizes: Floats | None
    series: NDArray[np.uint32]
    times: Times | None
    symbols: Sequence[Any] | None

    def time_of(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The times of these rows, of the caller's kind. Dates with a zone are in UTC."""
        if self.times is None:
            return rows
        own = self.times.labels(self.times.seconds[rows])
        return own if self.times.zone else _plain(self.times, rows, own)

    def positions(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Where these rows lie along a picture: dates are local."""
        if self.times is None:
            return rows
        seconds: Floats = self.times.seconds[rows]
        if not self.times.has_calendar:
            return seconds
        offsets = 0 if self.times.offsets is None else self.times.offsets[rows]
        return labels(seconds + offsets, "dates")


def _plain(times: Times, rows: NDArray[Any], own: NDArray[Any]) -> NDArray[Any]:
    """Times as dates, seconds or whole numbers, where the whole column is that."""
    if own.dtype.kind == "f":
        is_whole = times.kind != "numbers" or (times.seconds % 1 == 0).all()
        return own.astype(np.int64) if is_whole and (own % 1 == 0).all() else own
    for unit, seconds in ("D", 86_400), ("s", 1):
        if (times.seconds[rows] % seconds == 0).all() and (times.seconds[:64] % seconds == 0).all():
            return own.astype(f"{own.dtype.kind}8[{unit}]")
    return own

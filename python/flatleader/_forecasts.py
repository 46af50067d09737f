"""The table of forecasts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._dated import DatedTable
from flatleader._display import fan
from flatleader._display.axes import places_of
from flatleader._table import Table

Past: TypeAlias = Callable[[Sequence[int]], list[tuple[NDArray[np.float64], Any]]]
"""Gives the outcomes and the times of the series with these numbers."""

_SHOWN_KEYS = 6


class Forecasts(DatedTable):
    """A row for each key and step: `key`, `step` (from 1), `time`, `mean` and `quantiles`.

    `quantiles` has a column for each of `levels`. In a dataframe those are columns of their own,
    such as `q0.9`, and they answer to those names here too. Dates that have a zone are in UTC in
    the column `time`, and in their zone in a dataframe and when shown.

    Attributes:
        levels: The probabilities of the quantiles, in the order that they were asked for.
        cumulative: Whether each row is of the total up to its step.
    """

    __module__ = "flatleader"
    __slots__ = ("_past", "cumulative", "levels")

    def __init__(
        self,
        columns: Mapping[str, Any],
        originals: Mapping[str, Any],
        levels: Sequence[float],
        cumulative: bool,
        zone: str | None,
        past: Past | None = None,
    ) -> None:
        super().__init__(columns, originals, zone)
        self.levels, self.cumulative, self._past = tuple(levels), cumulative, past

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (
            self._columns,
            self._originals,
            self.levels,
            self.cumulative,
            self._zone,
        )

    def _flat(self) -> Table:
        columns = dict(self._columns)
        quantiles = zip(self.levels, columns.pop("quantiles").T, strict=True)
        return Table(columns | {f"q{level}": own for level, own in quantiles}, self._originals)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name] if name in self._columns else self._flat()[name]

    def plot(self, keys: Any = None, *, history: int | None = None, ax: Any = None) -> Any:
        """Draw a fan chart for each of some keys, and return the axes, or an array of them.

        Args:
            keys: A key or a list of them; the first six by default.
            history: How many past rows to draw, where the table came from `flatleader.forecast`.
            ax: The axes to draw on, one for each key; new ones by default.
        """
        if not len(self):
            raise ValueError("there is no forecast to draw")
        steps = int(self["step"][-1])
        series = self._numbers(keys, steps)
        pasts = self._past(series) if self._past else [(np.empty(0), None)] * len(series)
        axes = fan.grid(len(series)) if ax is None else np.ravel(ax)
        if len(axes) < len(series):
            raise ValueError(f"{len(series)} keys need as many axes: choose keys, or pass no ax")
        shown = max(4 * steps, 36) if history is None else history
        for own, number, (values, times) in zip(axes, series, pasts, strict=False):
            rows = slice(number * steps, (number + 1) * steps)
            before, after = self._positions(rows, len(values), times)
            first = max(len(values) - shown, 0)
            if not self.cumulative:
                fan.past(own, before[first:], values[first:])
            fan.future(own, after, self["mean"][rows], self["quantiles"][rows], self.levels)
            name = str(self["key"][rows.start]) if "key" in self._columns else "Forecast"
            title = name + ": total so far" * self.cumulative
            fan.finish(own, title, has_legend=own is axes[0], has_time="time" in self._columns)
        return axes[0] if len(series) == 1 else axes

    def _numbers(self, keys: Any, steps: int) -> list[int]:
        """The place of each of these keys among the series."""
        if keys is None:
            return list(range(min(len(self) // steps, _SHOWN_KEYS)))
        if "key" not in self._columns:
            raise ValueError("these forecasts have no keys: they were made without by")
        return places_of(keys, self["key"][::steps])

    def _positions(self, rows: slice, count: int, times: Any) -> tuple[Any, Any]:
        """Where one series' past and future lie along the horizontal axis: dates in local time."""
        if "time" not in self._columns:
            return np.arange(1 - count, 1), self["step"][rows]
        times = [self["time"][:0] if times is None else times, self["time"][rows]]
        before, after = (
            own / np.timedelta64(1, "s") if own.dtype.kind == "m" else self._local(own)
            for own in times
        )
        return before, after

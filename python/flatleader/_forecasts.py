"""The table of forecasts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._display import fan
from flatleader._input import zones
from flatleader._input.times import coarsest
from flatleader._table import Table

Past: TypeAlias = Callable[[Sequence[int]], list[tuple[NDArray[np.float64], Any]]]
"""Gives the outcomes and the times of the series with these numbers."""

_SHOWN_KEYS, _MOST_KEYS = 6, 48


class Forecasts(Table):
    """A row for each key and step: `key`, `step` (from 1), `time`, `mean` and `quantiles`.

    `quantiles` has a column for each of `levels`. In a dataframe those are columns of their own,
    such as `q0.9`, and they answer to those names here too. Dates that have a zone are in UTC in
    the column `time`, and in their zone in a dataframe and when shown.

    Attributes:
        levels: The probabilities of the quantiles, in the order that they were asked for.
        cumulative: Whether each row is of the total up to its step.
    """

    __module__ = "flatleader"
    __slots__ = ("_past", "_zone", "cumulative", "levels")

    def __init__(
        self,
        columns: Mapping[str, Any],
        originals: Mapping[str, Any],
        levels: Sequence[float],
        cumulative: bool,
        zone: str | None,
        past: Past | None = None,
    ) -> None:
        super().__init__(columns, originals)
        self.levels, self.cumulative, self._zone, self._past = tuple(levels), cumulative, zone, past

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

    def _local(self, times: NDArray[Any]) -> NDArray[Any]:
        """Times on the clock of their zone, if they have one."""
        if not self._zone:
            return times
        seconds = times.view("m8[us]") / np.timedelta64(1, "s")
        return np.asarray(
            times + zones.offsets(zones.zone_named(self._zone), seconds).astype("m8[s]")
        )

    def _shown(self) -> Table:
        flat = self._flat()
        if "time" in self._columns and self["time"].dtype.kind == "M":
            flat._columns["time"] = coarsest(self._local(self["time"]))
        return flat

    def __repr__(self) -> str:
        return repr(self._shown())

    def _repr_html_(self) -> str:
        return self._shown()._repr_html_()

    def to_pandas(self) -> Any:
        frame = self._flat().to_pandas()
        if self._zone:
            utc = frame["time"].dt.tz_localize("UTC")
            frame["time"] = utc.dt.tz_convert(zones.zone_named(self._zone))
        return frame

    def to_polars(self) -> Any:
        frame = self._flat().to_polars()
        if self._zone:
            zone = "UTC" if self._zone[0] in "+-" else self._zone  # Polars takes no fixed offset.
            utc = frame["time"].dt.replace_time_zone("UTC")
            frame = frame.with_columns(utc.dt.convert_time_zone(zone))
        return frame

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
        wanted = [keys] if isinstance(keys, str | tuple) or not np.iterable(keys) else list(keys)
        if not 0 < len(wanted) <= _MOST_KEYS:
            raise ValueError(f"a plot takes from 1 to {_MOST_KEYS} keys, not {len(wanted)}")
        places = {key: place for place, key in enumerate(self["key"][::steps])}
        return [places[key] for key in wanted]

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

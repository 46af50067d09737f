"""The `time` keyword: times from any library, as seconds since 1970 in UTC."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._design import Timing
from flatleader._input import zones
from flatleader._input.cells import is_missing, is_number, refusal
from flatleader._input.keys.columns import library
from flatleader._input.readers import Values
from flatleader._input.recognise import recognise
from flatleader._input.source import Frame, Source
from flatleader._native import read_floats

Floats: TypeAlias = NDArray[np.float64]

_UNIX = {"unix_s": 1.0, "unix_ms": 1e3, "unix_us": 1e6, "unix_ns": 1e9}


@dataclass(frozen=True, slots=True)
class Times:
    """A column of times.

    Attributes:
        seconds: Since 1970 began in UTC, or the plain numbers as they came. NaN where missing.
        kind: "dates", "durations", "numbers", or "unix_s" to "unix_ns" for numbers that can only
            be Unix times (from 2001 to 2096).
        zone: The name of the time zone, if the dates have one.
        offsets: The seconds by which each local time is ahead of UTC, if they have a zone.
    """

    seconds: Floats
    kind: str
    zone: str | None = None
    offsets: Floats | None = None

    @property
    def has_calendar(self) -> bool:
        """Whether the times have a place in the day, the week and the year."""
        return self.kind not in ("numbers", "durations")

    @property
    def inputs(self) -> dict[str, Values]:
        """The columns for `Column.inputs`."""
        offsets = {} if self.offsets is None else {"utc_offset": self.offsets}
        return {"time": self.seconds, **offsets}

    def like(self, earlier: Timing) -> "Times":
        """These times, read as the earlier ones of a stream were."""
        if np.isnan(self.seconds).all():
            return self
        kinds = {self.kind, earlier.kind or "dates"}
        if len(kinds) > 1 and kinds <= {"numbers", *_UNIX}:
            return Times(
                self.labels(self.seconds) / _UNIX.get(str(earlier.kind), 1.0), str(earlier.kind)
            )
        if self.has_calendar != earlier.calendar:
            raise ValueError(f"the earlier times were {earlier.kind}, but these are {self.kind}")
        if (self.zone is None) != (earlier.zone is None):
            had = f"were in the zone {earlier.zone}" if earlier.zone else "had no zone"
            raise ValueError(f"the earlier times {had}, so these cannot be compared with them")
        return self

    def part(self, start: int, stop: int) -> "Times":
        """The times of these rows."""
        offsets = None if self.offsets is None else self.offsets[start:stop]
        return Times(self.seconds[start:stop], self.kind, self.zone, offsets)

    def labels(self, seconds: Floats) -> NDArray[Any]:
        """Other times as values of this kind. Dates with a zone are given in UTC."""
        return labels(seconds, self.kind)


def labels(seconds: Floats, kind: str) -> NDArray[Any]:
    """Times as `datetime64[us]`, `timedelta64[us]` or numbers, as a `Times.kind` asks."""
    if kind in ("dates", "durations"):
        return np.rint(seconds * 1e6).astype("M8[us]" if kind == "dates" else "m8[us]")
    return seconds * _UNIX.get(kind, 1.0)


def coarsest(times: Any) -> Any:
    """Times as dates, or in whole seconds, if that loses nothing."""
    for unit in "D", "s", "ms", "us":
        if ((coarse := times.astype(f"M8[{unit}]")) == times)[~np.isnat(times)].all():
            return coarse
    return times


def read_times(time: Any, rows: int | None = None) -> Times:
    """The `time` keyword. Dates without a zone are taken as local times."""
    if isinstance(time, Times):
        times = time
    elif rows == 1 and not hasattr(time, "__len__"):
        times = _of_objects([time])
    elif isinstance(time, str) and rows != 1:
        raise TypeError("time must hold one time for each row: pass the column, not its name")
    else:
        found = recognise(time)
        if isinstance(found, Frame) or getattr(found.data, "ndim", 1) != 1:
            raise ValueError("time must be one column")
        times = _of_source(found)
    if rows not in (None, len(times.seconds)):
        count = len(times.seconds)
        raise ValueError(f"time must have one value for each of the {rows} rows, but has {count}")
    return times


def dates_of_index(x: Any) -> Any:
    """The index of a pandas series or dataframe, if it holds dates in order."""
    index = getattr(x, "index", None) if hasattr(x, "iloc") else None
    has_dates = hasattr(index, "day_of_week") and len(x) > 0
    return index if has_dates and x.index.is_monotonic_increasing else None


def _of_source(source: Source) -> Times:
    data = source.data
    kind, origin = getattr(data, "dtype", None), library(data)
    if origin == "pandas" and hasattr(data, "to_numpy"):
        array = getattr(data, "array", data)
        array = array.to_timestamp() if hasattr(array, "to_timestamp") else array
        if hasattr(kind, "pyarrow_dtype"):
            return _of_source(_arrow(array.__arrow_array__()))
        if hasattr(array, "tz_convert") and array.tz is not None:
            return _of_array(np.asarray(array.tz_convert(None)), array.tz)
        if array.dtype.kind in "mM":
            return _of_array(np.asarray(array))
    elif origin == "polars" and str(kind).startswith(("Date", "Duration")):
        return _of_array(data.to_numpy(), getattr(kind, "time_zone", None))
    elif origin == "pyarrow" and str(data.type).startswith(("timestamp", "date", "duration")):
        return _of_array(data.to_numpy(zero_copy_only=False), getattr(data.type, "tz", None))
    elif isinstance(data, np.ndarray) and data.dtype.kind in "mM":
        return _of_array(data)
    first = next(
        (one for one in source.objects(0, min(len(source), 64)) if not is_missing(one)), ""
    )
    if not is_number(first) or isinstance(first, np.timedelta64):
        return _of_objects(source.objects(0, len(source)))
    if float(first) > 2**53:  # The readers refuse nanoseconds, which a float rounds.
        return _of_numbers(np.array(source.objects(0, len(source)), float))
    return _of_numbers(read_floats(source.numbers(), 0, len(source)))


def _arrow(array: Any) -> Source:
    found = recognise(array)
    if isinstance(found, Frame):
        raise ValueError("time must be one column")
    return found


def _of_numbers(values: Floats) -> Times:
    present = values[~np.isnan(values)]
    for kind, unit in _UNIX.items():
        if len(present) and 1e9 * unit <= present.min() and present.max() < 4e9 * unit:
            return Times(values / unit, kind)
    return Times(values, "numbers")


def _of_array(values: NDArray[Any], zone: datetime.tzinfo | str | None = None) -> Times:
    if np.datetime_data(values.dtype)[0] not in ("s", "ms", "us", "ns"):
        values = values.astype(f"{values.dtype.kind}8[s]")
    elapsed, second = values.view(values.dtype.str.replace("M", "m")), np.timedelta64(1, "s")
    if np.datetime_data(values.dtype)[0] == "ns":  # A float would round them before the division.
        coarse = elapsed.astype("m8[us]")
        seconds = coarse / second + (elapsed - coarse) / second
    else:
        seconds = elapsed / second
    if zone is None:
        return Times(seconds, "dates" if values.dtype.kind == "M" else "durations")
    zone = zones.zone_named(zone) if isinstance(zone, str) else zone
    return Times(seconds, "dates", zones.name_of(zone), zones.offsets(zone, seconds))


def _of_objects(objects: Sequence[Any]) -> Times:
    moments = [None if is_missing(one) else _moment(row, one) for row, one in enumerate(objects)]
    present = [one for one in moments if one is not None]
    if present and all(isinstance(one, float) for one in present):
        return _of_numbers(np.array(moments, float))
    if present and all(isinstance(one, datetime.timedelta) for one in present):
        return _of_array(np.array(moments, "m8[us]"))
    kinds = {one.tzinfo is None if isinstance(one, datetime.datetime) else None for one in present}
    if len(kinds) > 1 or None in kinds:
        raise ValueError("time mixes dates with a zone, dates without one, or numbers")
    if kinds != {False}:
        return _of_array(np.array(moments, "M8[us]"))
    seconds = np.array([one and one.timestamp() for one in moments], float)
    offsets = np.array([one.utcoffset().total_seconds() if one else 0.0 for one in moments])
    # Text has offsets and no zone, and its latest offset is the best guess of the next.
    return Times(seconds, "dates", zones.name_of(present[-1].tzinfo), offsets)


def _moment(row: int, value: Any) -> Any:
    """One time as a `datetime`, a `timedelta` or a float."""
    value = value.to_timestamp() if hasattr(value, "to_timestamp") else value
    if isinstance(value, str):
        try:
            is_month = len(value) <= 7  # NumPy reads "2024" and "2024-03" too.
            value = np.datetime64(value) if is_month else datetime.datetime.fromisoformat(value)
        except ValueError:
            raise refusal(row, value, "is no ISO 8601 time: parse the dates first") from None
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, datetime.datetime | datetime.timedelta):
        return value
    if isinstance(value, datetime.date):
        return datetime.datetime(value.year, value.month, value.day)
    if is_number(value):
        return float(value)
    raise refusal(row, value, "is no time")

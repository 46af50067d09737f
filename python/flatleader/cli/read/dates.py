"""Dates as people spell them. Each spelling is a pattern, matched on a whole column at once."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_YEAR, _ANY_YEAR, _GAP = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)", r"[-/., ]+"
_MONTH, _DAY = r"(?P<month>\d\d?)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?[\s\pZ]*"
    r"(?:(?P<half>[ap])\.?m\.?)? *(?P<utc>z|utc|gmt)? *"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: utc)?"
)
_THEN_CLOCK = rf"(?:(?:[t:_]|,? +|,? at ){_CLOCK})?"
_SPELLINGS = [
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}{_THEN_CLOCK}",
    rf"(?P<first>\d\d?)(?P<gap>[-/.]) ?(?P<other>\d\d?)[-/.] ?{_ANY_YEAR}{_THEN_CLOCK}",
    rf"{_DAY}[-/., ]*{_NAME}[-/., ]*{_ANY_YEAR}{_THEN_CLOCK}",
    rf"{_NAME}{_GAP}{_DAY}{_GAP}{_ANY_YEAR}{_THEN_CLOCK}",
    rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY}{_THEN_CLOCK})?",
    rf"{_NAME} +{_DAY} +{_CLOCK} +{_YEAR}",
    rf"{_YEAR}年{_MONTH}月(?:{_DAY}日{_THEN_CLOCK})?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)"
    r"(?:[t _]?(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d)?(?P<utc>z)?)?",
    rf"{_YEAR}[-/m]{_MONTH}",
    rf"{_MONTH}[-/]{_YEAR}",
    rf"{_NAME}{_GAP}{_YEAR}",
    rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[- ]?{_YEAR}",
    rf"{_YEAR}[- ]?w(?P<week>\d\d?)(?:-(?P<weekday>[1-7]))?",
]
TIME = "datetime64[us]"


class BadDate(Exception):
    """A cell that is not a date, or not plainly one date."""

    def __init__(self, index: int, cause: str) -> None:
        self.index, self.cause = index, cause


class _Fields:
    """What one spelling found in the cells at `rows`."""

    def __init__(self, found: pa.StructArray, rows: NDArray[np.intp]) -> None:
        self._found, self.rows = found, rows

    def __contains__(self, name: str) -> bool:
        return bool(self._found.type.get_field_index(name) >= 0)

    def text(self, name: str) -> pa.Array:
        return self._found.field(name) if name in self else pa.repeat("", len(self.rows))

    def given(self, name: str, value: str | None = None) -> NDArray[np.bool]:
        mask = pc.equal(self.text(name), value) if value else pc.not_equal(self.text(name), "")
        return np.asarray(mask.to_numpy(zero_copy_only=False))

    def number(self, name: str, default: int = 0) -> NDArray[Any]:
        text = pc.if_else(pc.equal(self.text(name), ""), str(default), self.text(name))
        return np.asarray(pc.replace_substring(text, ",", ".").cast(pa.float64()))

    def check(self, is_bad: NDArray[np.bool], cause: str) -> None:
        if is_bad.any():
            raise BadDate(int(self.rows[is_bad.argmax()]), cause)


def _clock(fields: _Fields) -> NDArray[Any]:
    """The time since midnight, less the zone's offset."""
    hour, minute, second = map(fields.number, ("hour", "minute", "second"))
    has_half = fields.given("half")
    is_late = (hour > np.where(has_half, 12, 23)) & ((hour != 24) | (minute + second > 0))
    fields.check(is_late | (minute > 59) | (second >= 61), "is not a time of day")
    hour = np.where(has_half, hour % 12 + 12 * fields.given("half", "p"), hour)
    offset = 60 * fields.number("hours") + fields.number("minutes")
    minute = 60 * hour + minute + np.where(fields.given("sign", "-"), offset, -offset)
    return np.asarray(np.rint((60 * minute + second) * 1e6), np.int64).astype("timedelta64[us]")


def _week_days(fields: _Fields) -> NDArray[Any]:
    """ISO 8601's weeks start on Monday, and belong to the year that has their Thursday."""
    years = (fields.number("year") - 1970).astype(np.int64).astype("datetime64[Y]")
    weeks = fields.number("week").astype(np.int64) - 1
    thursdays = np.busday_offset(years.astype("datetime64[D]"), weeks, "forward", weekmask="Thu")
    fields.check(thursdays.astype(years.dtype) != years, "is not a week of the calendar")
    return np.asarray(thursdays + (fields.number("weekday", 1) - 4).astype(np.int64))


class Dates:
    """Reads the dates of one column, which agree on the order of day and month, and on zones."""

    def __init__(self, day_first: bool | None) -> None:
        self._day_first = day_first
        self.has_zone: bool | None = None

    def read(self, cells: pa.Array) -> NDArray[Any]:
        """Cells that are not null, in any mix of the spellings."""
        times, zoned = np.empty(len(cells), TIME), np.empty(len(cells), np.bool)
        left, text = np.arange(len(cells)), pc.utf8_lower(cells)
        for spelling in _SPELLINGS:
            found = pc.extract_regex(text.take(left), f"^{_WEEKDAY}{spelling}$")
            is_found = found.is_valid().to_numpy(zero_copy_only=False)
            if is_found.any():
                fields = _Fields(found.drop_null(), left[is_found])
                times[fields.rows] = self._days(fields) + _clock(fields)
                zoned[fields.rows] = fields.given("utc") | fields.given("sign")
            if not len(left := left[~is_found]):
                break
        else:
            cure = "correct it, or give its spelling, as in --time-format '%d.%m.%Y %H.%M'"
            raise BadDate(int(left[0]), f"is not a date: {cure}")
        if self.has_zone is None:
            self.has_zone = bool(zoned[0])
        if len(odd := np.flatnonzero(zoned != self.has_zone)):
            amount = "no" if self.has_zone else "a"
            raise BadDate(int(odd[0]), f"has {amount} time zone, unlike the times above it")
        return times

    def _days(self, fields: _Fields) -> NDArray[Any]:
        if "week" in fields:
            return _week_days(fields)
        year, month, day = fields.number("year"), fields.number("month", 1), fields.number("day", 1)
        if "first" in fields:
            first, other = fields.number("first"), fields.number("other")
            is_day_first = self._is_day_first(fields, first, other, year)
            day, month = (first, other) if is_day_first else (other, first)
        elif "name" in fields:
            month = pc.index_in(fields.text("name"), pa.array(_MONTHS)).to_numpy() + 1
        elif "quarter" in fields:
            month = 3 * fields.number("quarter") - 2
        year = year + np.where(year < 69, 2000, np.where(year < 100, 1900, 0))  # As in POSIX.
        months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
        days: NDArray[Any] = months + (day - 1).astype(np.int64).astype("timedelta64[D]")
        order = {True: " with the day first", False: " with the month first", None: ""}
        fields.check(
            (month < 1) | (month > 12) | (days.astype(months.dtype) != months),
            "is not a day of the calendar" + order[self._day_first if "first" in fields else None],
        )
        return days

    def _is_day_first(self, fields: _Fields, first: Any, other: Any, year: Any) -> bool:
        if self._day_first is None:
            has_dashes = pc.equal(fields.text("gap"), "-").to_numpy(zero_copy_only=False)
            fields.check(
                has_dashes & (year < 100),
                "could start with the day, the month or the year: "
                "pass --day-first, --month-first or --time-format %y-%m-%d",
            )
            if len(telling := np.flatnonzero((first > 12) | (other > 12))):
                self._day_first = bool(first[telling[0]] > 12)
            else:
                cure = "pass --day-first or --month-first"
                fields.check(first != other, f"could have its day and month swapped: {cure}")
        return bool(self._day_first)

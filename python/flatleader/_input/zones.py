"""Time zones: by name, and as the offsets from UTC that the crate takes."""

import datetime
import functools
import re
import zoneinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WEEK = 7 * 86_400
_BLOCK = 256 * _WEEK
# No zone's rules are known outside these years, 1900 to about 2200.
_KNOWN = (-2_208_988_800, 7_258_118_400)
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def zone_named(name: str) -> datetime.tzinfo:
    """The zone of a name such as "Europe/Paris", "UTC" or "+05:30"."""
    if name.upper() == "UTC":
        return datetime.UTC
    if fixed := re.fullmatch(r"([+-])(\d\d):?(\d\d)", name):
        offset = datetime.timedelta(hours=int(fixed[2]), minutes=int(fixed[3]))
        return datetime.timezone(offset if fixed[1] == "+" else -offset)
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        cure = "give one such as Europe/Paris, UTC or +05:30"
        raise ValueError(f"there is no time zone named {name!r}: {cure}") from None


def name_of(zone: datetime.tzinfo) -> str:
    """The name of a zone of zoneinfo or pytz, or of a fixed offset. Any other counts as UTC."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    minutes = (zone.utcoffset(None) or datetime.timedelta()) // datetime.timedelta(minutes=1)
    return (
        "{}{:02}:{:02}".format("-+"[minutes > 0], *divmod(abs(minutes), 60)) if minutes else "UTC"
    )


def changes(zone: datetime.tzinfo, first: float, last: float) -> NDArray[np.float64]:
    """A row of time and offset for each offset that holds from `first` to `last`, in seconds."""
    start, stop = (int(np.clip(time, *_KNOWN)) // _BLOCK for time in (first, last))
    # The zones of dateutil cannot be hashed.
    search = _search if zone.__hash__ is None else _remembered
    return np.array([row for block in range(start, stop + 1) for row in search(zone, block)], float)


def offsets(zone: datetime.tzinfo, seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The seconds by which the zone's clocks are ahead of UTC at each time."""
    if np.isnan(seconds).all():
        return np.zeros(len(seconds))
    table = changes(zone, np.nanmin(seconds), np.nanmax(seconds))
    return np.asarray(table[:, 1][np.searchsorted(table[1:, 0], seconds, side="right")])


def local(zone: datetime.tzinfo, times: NDArray[Any]) -> NDArray[Any]:
    """Times in UTC as the zone's clocks show them."""
    seconds = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return np.asarray(times + offsets(zone, seconds).astype("m8[s]"))


def _search(zone: datetime.tzinfo, block: int) -> list[tuple[int, float]]:
    """The standard library does not list a zone's changes, so they are found by bisection."""

    def offset(time: int) -> float:
        local = (_EPOCH + datetime.timedelta(seconds=time)).astimezone(zone)
        return (local.utcoffset() or datetime.timedelta()).total_seconds()

    found = [(block * _BLOCK, offset(block * _BLOCK))]
    for low in range(block * _BLOCK, (block + 1) * _BLOCK, _WEEK):
        high = low + _WEEK
        if offset(high) != found[-1][1]:
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if offset(middle) == found[-1][1] else (low, middle)
            found.append((high, offset(high)))
    return found


_remembered = functools.lru_cache(maxsize=1024)(_search)

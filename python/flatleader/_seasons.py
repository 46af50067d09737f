"""The `season` keyword."""

import math
import numbers
import reprlib
from collections.abc import Iterable
from typing import Literal, TypeAlias

Season: TypeAlias = float | Literal["day", "week", "year"]
SeasonLike: TypeAlias = Season | Iterable[Season] | None

CLOCK: dict[Season, float] = {"day": 86_400.0, "week": 604_800.0, "year": 31_557_600.0}
"""The seasons that dates imply, with their lengths in seconds."""


def read_seasons(season: SeasonLike) -> tuple[Season, ...] | None:
    """The `season` keyword as distinct seasons, the shortest first. A period of 1 is none."""
    if season is None:
        return None
    given = (
        list(season) if isinstance(season, Iterable) and not isinstance(season, str) else [season]
    )
    periods: set[float] = set()
    for one in given:
        if isinstance(one, str) and one in CLOCK:
            continue
        if isinstance(one, bool | str) or not isinstance(one, numbers.Real):
            raise TypeError(
                f"a season is a period in rows, 'day', 'week' or 'year', not {reprlib.repr(one)}"
            )
        period = float(one)
        if period != 1 and not (2 <= period <= 1e9):
            raise ValueError(f"a season's period must be from 2 to 10^9 rows, not {one}")
        periods.add(math.floor(period) if period.is_integer() else period)
    return (*sorted(periods - {1}), *(name for name in CLOCK if name in given))

"""What the pictures of series share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from flatleader._errors import require

_MOST_KEYS = 48


def places_of(keys: Any, known: Iterable[Any]) -> list[int]:
    """The place among `known` of each key to draw. A tuple is one key, of several columns."""
    wanted = [keys] if isinstance(keys, str | tuple) or not np.iterable(keys) else list(keys)
    if not 0 < len(wanted) <= _MOST_KEYS:
        raise ValueError(f"a plot takes from 1 to {_MOST_KEYS} keys, not {len(wanted)}")
    numbers = {key: place for place, key in enumerate(known)}
    if unknown := [key for key in wanted if key not in numbers]:
        raise KeyError(f"there is no key {unknown[0]!r}")
    return [numbers[key] for key in wanted]


def shorten_dates(ax: Any) -> None:
    """If the horizontal axis has dates, leave out what each shares with the one before."""
    dates = require("matplotlib.dates", "plot")
    if isinstance(locator := ax.xaxis.get_major_locator(), dates.AutoDateLocator):
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, locator.tz))

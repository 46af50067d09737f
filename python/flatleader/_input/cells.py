"""Python objects as floats. One that would change on the way is refused, with its position."""

import contextlib
import datetime
import math
import numbers
import reprlib
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._errors import InvalidValue

LARGEST_EXACT = 2**53
_BEYOND = "is beyond 2^53, where a 64-bit float cannot hold every integer"
# NumPy converts these in bulk. Those of the second set need a closer look if they are extreme.
_EXACT = {float, bool, type(None), np.float64, np.float32, np.int32, np.bool}
_ROUNDED = {int, np.int64, Decimal}
_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


def is_missing(value: object) -> bool:
    """Whether `value` is NaN, `None`, or a library's mark for a missing value."""
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    if isinstance(value, Decimal):
        return value.is_nan()
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def is_number(value: object) -> bool:
    """Whether `value` is a real number. NumPy counts a duration as an integer; this does not."""
    real = isinstance(value, numbers.Real | Decimal | np.bool)
    return real and not isinstance(value, np.timedelta64)


def is_measurement(value: object) -> bool:
    """Whether `value` is a quantity that is no real number, and would make a poor label."""
    return isinstance(value, (*_TIMES, complex, np.complexfloating, list, dict, np.ndarray))


def refusal(position: int, value: object, reason: str) -> InvalidValue:
    """The error for `value`, which is shown briefly and with no control character."""
    if isinstance(value, np.str_ | np.bytes_):
        value = value.item()
    if isinstance(value, int) and value.bit_length() > 256:
        text = f"an integer of {value.bit_length()} bits"
    elif is_number(value) or isinstance(value, (*_TIMES, np.generic)):
        text = str(value)
    else:
        text = reprlib.repr(value)
    return InvalidValue(position, text, reason)


def number(value: Any, position: int) -> float:
    """`value` as a float, which is NaN if it is missing."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if is_missing(value):
        return math.nan
    if not is_number(value):
        raise refusal(position, value, _why_no_number(value))
    if isinstance(value, numbers.Integral):
        if abs(int(value)) > LARGEST_EXACT:
            raise refusal(position, value, _BEYOND)
        return float(value)
    try:
        nearest = float(value)
    except OverflowError:
        nearest = math.inf
    if nearest == value:
        return nearest
    if isinstance(value, np.floating):
        reason = "does not fit in a 64-bit float; round it first, with astype(float)"
        raise refusal(position, value, reason)
    if not sys.float_info.min <= abs(nearest) < math.inf:
        raise refusal(position, value, "is outside the range of a 64-bit float")
    # A decimal or a fraction is rounded as its text would be, but no whole unit may be lost.
    if abs(nearest) >= LARGEST_EXACT and Decimal(repr(nearest)) != value:
        raise refusal(position, value, _BEYOND)
    return nearest


def _why_no_number(value: object) -> str:
    if isinstance(value, str | bytes):
        return "is text, not a number; parse it first, or use Categorical with labels"
    if isinstance(value, _TIMES):
        return "is a date, time or duration, not a number; convert it to the unit that you mean"
    if isinstance(value, complex | np.complexfloating):
        return "is complex, not a real number"
    if isinstance(value, Sequence | np.ndarray):
        return "is a sequence, where one number is expected"
    return f"is a {type(value).__name__}, not a number"


def floats(objects: Sequence[Any], first: int) -> NDArray[np.float64]:
    """`objects` as floats, where the first of them stands at position `first`."""
    types = set(map(type, objects))
    values, doubtful = np.empty(len(objects)), np.arange(len(objects))
    if types <= _EXACT | _ROUNDED:
        with contextlib.suppress(OverflowError, ValueError):
            values = np.array(objects, dtype=np.float64)
            if types <= _EXACT:
                return values
            least = sys.float_info.min if Decimal in types else 0.0
            doubtful = np.flatnonzero((abs(values) >= LARGEST_EXACT) | (abs(values) < least))
    values[doubtful] = [number(objects[at], first + at) for at in doubtful.tolist()]
    return values

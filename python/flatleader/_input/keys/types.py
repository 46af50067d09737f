"""Which Python values are the same key. The native module asks here about unusual types.

A key does not depend on its container: 1, 1.0 and `numpy.uint8(1)` are one key, and so are a date
and its midnight in any unit.
"""

import datetime
import json
import sys
import uuid
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._errors import require
from flatleader._input.cells import is_missing

_ATTOSECONDS = {
    **{"W": 604_800 * 10**18, "D": 86_400 * 10**18, "h": 3600 * 10**18, "m": 60 * 10**18},
    **{"s": 10**18, "ms": 10**15, "us": 10**12, "ns": 10**9, "ps": 10**6, "fs": 10**3, "as": 1},
}


def encode(value: Any) -> Any:
    """`value` as None, a bool, a 64-bit integer, a float, or the name of a type and some text."""
    if is_missing(value):
        return None
    match value:
        case np.datetime64():
            return "time", str(np.datetime_as_string(value, unit="auto"))
        case np.timedelta64():
            return "duration", _duration(value)
        case datetime.datetime() if hasattr(value, "to_datetime64"):  # pandas has nanoseconds.
            return encode(value.to_datetime64())
        case datetime.datetime() if value.tzinfo is not None:
            return encode(value.astimezone(datetime.UTC).replace(tzinfo=None))
        case datetime.date():
            return encode(np.datetime64(value))
        case datetime.timedelta():
            exact = getattr(value, "to_timedelta64", None)
            return encode(exact() if exact else np.timedelta64(value))
        case datetime.time():
            return "clock", value.isoformat()
        case np.bool():
            return bool(value)
        case np.floating():
            return float(value)
        case int() | np.integer():
            return int(value) if -(2**63) <= int(value) < 2**63 else ("integer", str(int(value)))
        case Decimal() if value.is_finite() and abs(value.adjusted()) < 400:
            if value == int(value):
                return encode(int(value))
            return "decimal", f"{value:f}".rstrip("0")
        case bytes():
            return "bytes", value.hex()
        case uuid.UUID():
            return "uuid", str(value)
    if pd := sys.modules.get("pandas"):
        if isinstance(value, pd.Period):
            return "period", f"{value.ordinal} {value.freqstr}"
        if isinstance(value, pd.Interval):
            return "interval", json.dumps([_end(value.left), _end(value.right), value.closed])
    raise TypeError(
        f"a {type(value).__name__} cannot be a key: use numbers, strings, booleans or dates"
    )


def _end(value: Any) -> Any:
    """An end of an interval, which is the same whether it is 1 or 1.0."""
    if isinstance(value, float | np.floating):
        return encode(int(value)) if value.is_integer() else float(value)
    return encode(value)


def _duration(value: np.timedelta64) -> str:
    unit, step = np.datetime_data(value.dtype)
    count = int(value.astype(np.int64)) * step
    if unit not in _ATTOSECONDS:
        return f"{count * 12} M" if unit == "Y" else f"{count} {unit}"
    total = count * _ATTOSECONDS[unit]
    return next(
        f"{total // size} {unit}" for unit, size in _ATTOSECONDS.items() if not total % size
    )


def _read_duration(text: str) -> Any:
    count, unit = text.split()
    return np.int64(count).astype(f"m8[{unit}]")


def _read_period(text: str) -> Any:
    ordinal, freq = text.split()
    return require("pandas", "pandas").Period(ordinal=int(ordinal), freq=freq)


def _read_interval(text: str) -> Any:
    pd = require("pandas", "pandas")
    *ends, closed = json.loads(text)
    kinds = {"time": pd.Timestamp, "duration": pd.Timedelta, "integer": float}
    left, right = (kinds[end[0]](decode(*end)) if isinstance(end, list) else end for end in ends)
    return pd.Interval(left, right, closed)


_DECODERS: dict[str, Callable[[str], Any]] = {
    "bytes": bytes.fromhex,
    "clock": datetime.time.fromisoformat,
    "decimal": Decimal,
    "duration": _read_duration,
    "float": float,
    "integer": int,
    "interval": _read_interval,
    "period": _read_period,
    "time": np.datetime64,
    "uuid": uuid.UUID,
}


def decode(kind: str, text: str) -> Any:
    """The value that `encode` gave this type and text for."""
    try:
        return _DECODERS[kind](text)
    except (LookupError, TypeError, ValueError, ArithmeticError):
        raise ValueError(f"the saved key {kind[:20]!r}: {text[:40]!r} is damaged") from None


def as_column(keys: Sequence[Any]) -> NDArray[Any]:
    """Keys as an array: of their own type if they share one and none is missing, or of objects."""
    kinds = set(map(type, keys))
    if kinds in ({bool}, {float}, {np.datetime64}, {np.timedelta64}):
        return np.array(keys)
    if kinds == {int} and min(keys) >= -(2**63) and max(keys) < 2**63:
        return np.array(keys, np.int64)
    return np.fromiter(keys, object, len(keys))


def as_objects(column: NDArray[Any]) -> list[Any]:
    """The values of an array. `tolist` would turn times in nanoseconds into integers."""
    return list(column) if column.dtype.kind in "mM" else column.tolist()

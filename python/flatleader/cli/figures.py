"""Numbers as people are shown them. The formats for programs keep every digit, and the order."""

import math
from collections.abc import Callable, Sequence
from typing import Any


def nats(value: float) -> str:
    """Two decimals, while the whole part is short enough to read."""
    if value != value:
        return ""
    return f"{value:,.2f}" if abs(value) < 1e15 else f"{value:.3g}"


def number(value: float) -> str:
    """Six digits, or all those of the whole part while it is short enough to read."""
    return f"{value:.0f}" if 999_999 < abs(value) < 1e15 else f"{value:.6g}"


def probability(log: float) -> str:
    """Two digits of exp(`log`), however far below the smallest float that is."""
    if log > -700 or log == -math.inf:
        return f"{math.exp(log):.2g}"
    return f"1e{log / math.log(10):.0f}" if log > -1e15 else "<1e-999"


def reading_order(keys: Sequence[Any]) -> list[int]:
    """The places of the keys: ascending if they are all numbers, and otherwise as they came."""
    places = list(range(len(keys)))
    parts = (key if isinstance(key, tuple) else (key,) for key in keys)
    try:
        numbers = [tuple(float(part or "inf") for part in key) for key in parts]
    except ValueError:
        return places
    return sorted(places, key=numbers.__getitem__)


SHOWN: dict[str, tuple[str, Callable[[float], str]]] = {
    "loss": ("loss", nats),
    "log_tail": ("tail", probability),
    "evidence": ("evidence", nats),
    "log_e": ("log_e", nats),
    "p_value": ("p_value", "{:.2g}".format),
}
"""The heading in a table and the spelling of each added column that is not a plain `number`."""

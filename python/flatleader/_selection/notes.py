"""What else a reader should know about a ranking."""

import math
from typing import Any

from flatleader._display.text import listed
from flatleader._selection.reasons import blames_zero

_FEW = 10
_IDENTIFIERS = "No label occurs twice, so these may be identifiers."
_NUMERALS = "Most values look like numbers, but text makes them labels: parse the column first."
_RENORMALISED = "The values are whole, so densities compete as distributions on the integers."


def on_labels(n: int, labels: dict[Any, int]) -> list[str]:
    """Notes on labels with these counts."""
    numerals = sum(count for label, count in labels.items() if _is_numeral(label))
    if 2 * numerals > n and any(isinstance(label, str) for label in labels):
        return [_NUMERALS]
    return [_IDENTIFIERS] * (_FEW <= n == len(labels))


def _is_numeral(label: Any) -> bool:
    try:
        return math.isfinite(float(label))
    except (TypeError, ValueError, OverflowError):
        return False


def on_ranking(n: int, kind: str, excluded: dict[str, str], is_renormalised: bool) -> list[str]:
    """Notes on a ranking that has a winner."""
    notes = [_RENORMALISED] * is_renormalised
    barred = [name for name, why in excluded.items() if blames_zero(why) and name != "beta"]
    if kind == "real" and barred:
        notes.append(
            f"A zero rules out {listed(barred)}. "
            "If zeros stand for 'none', select on the positive values too."
        )
    if n < _FEW:
        notes.append("So few values say little about their distribution.")
    return notes

"""What else a reader should know about a ranking."""

import math
from typing import Any

from flatleader._display.text import listed
from flatleader._selection.reasons import blames_zero

_FEW = 10
_POSITIVE = ("lognormal", "gamma", "inverse_gaussian")
_IDENTIFIERS = "No label occurs twice, so these may be identifiers."
_NUMERALS = "Most values look like numbers, but text makes them labels: parse the column first."
_RENORMALISED = "The values are whole, so densities compete as distributions on the integers."


def on_outliers(outliers: list[tuple[float, float]]) -> list[str]:
    """A note on the values that were set aside, each with how often it occurs."""
    if not outliers:
        return []
    shown = [f"{x:.10g}" + f" ({count:g} times)" * (count != 1) for x, count in outliers[:_FEW]]
    shown += [f"{len(outliers) - _FEW} more"] * (len(outliers) > _FEW)
    return [f"Set aside as likely errors, and left out of every fit: {listed(shown)}."]


def on_labels(n: float, labels: dict[Any, float]) -> list[str]:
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


def on_ranking(n: float, kind: str, excluded: dict[str, str], is_renormalised: bool) -> list[str]:
    """Notes on a ranking that has a winner."""
    notes = [_RENORMALISED] * is_renormalised
    barred = [name for name in _POSITIVE if name in excluded and blames_zero(excluded[name])]
    if barred and kind == "real":
        notes.append(f"A zero rules out {listed(barred)}, unless behind a hurdle.")
    if n < _FEW:
        notes.append("So few values say little about their distribution.")
    return notes

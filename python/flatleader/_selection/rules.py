"""The default candidates, and which of them suit what kind of column."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

# In a tie the earlier family wins, so the simpler ones come first.
COUNTS = ("poisson", "geometric", "negative_binomial")
DENSITIES = ("exponential", "normal", "lognormal", "gamma", "inverse_gaussian", "beta")
TALLIED = ("binomial", "categorical")
DEFAULTS = ("bernoulli", *COUNTS, *DENSITIES, *TALLIED)

# Ratings and small counts lie in this range. A bell curve over them would be a coincidence.
_SCALE_MIN, _SCALE_MAX = -3, 10
# Fractions are levels, such as half stars, if they are few and recur this often on average.
_LEAST_REPEATS = 5


class Profile(NamedTuple):
    """What a series' numbers are like. `distinct` is None if they are many, or not all finite."""

    n: int
    missing: int
    min: float
    max: float
    is_whole: bool
    distinct: int | None


class Kind(IntEnum):
    """What a column holds, as far as the choice of candidates goes."""

    EMPTY = auto()
    CONSTANT = auto()
    LABELS = auto()
    BOOLEANS = auto()
    BINARY = auto()
    SCALE = auto()
    SIGNED_SCALE = auto()
    WHOLE = auto()
    LEVELS = auto()
    REAL = auto()


def kind_of(profile: tuple[Any, ...], declared: Kind | None) -> Kind:
    """The kind of a series with this `Profile`, in a column whose type may declare one."""
    n, _, low, high, is_whole, distinct = profile
    if n == 0:
        return Kind.EMPTY
    if declared:
        return declared
    if distinct == 1:
        return Kind.CONSTANT
    if not is_whole:
        has_levels = distinct is not None and n >= _LEAST_REPEATS * distinct
        return Kind.LEVELS if has_levels else Kind.REAL
    if low < _SCALE_MIN or high > _SCALE_MAX:
        return Kind.WHOLE
    if low < 0:
        return Kind.SIGNED_SCALE
    return Kind.BINARY if high == 1 else Kind.SCALE


def _all_but(entered: str | None, reason: str) -> dict[str, str]:
    return {name: reason for name in DEFAULTS if name != entered}


_NOT_FOR_A_SCALE = dict.fromkeys(DENSITIES, "a few small whole numbers are not a continuous law")
ON_LABELS = "the values are labels, not numbers"
_NO_TRIALS = {"binomial": f"its trials are fitted only to counts from 0 to {_SCALE_MAX}"}

# Why default candidates sit out. The rest enter, and may yet meet a value outside their support.
SITTING_OUT: dict[Kind, dict[str, str]] = {
    Kind.EMPTY: {},
    Kind.CONSTANT: _all_but(None, "the column is constant"),
    Kind.BOOLEANS: _all_but("bernoulli", "the values are booleans"),
    Kind.BINARY: _NOT_FOR_A_SCALE | dict.fromkeys(TALLIED, "on 0 and 1, bernoulli stands for it"),
    Kind.SCALE: _NOT_FOR_A_SCALE,
    Kind.SIGNED_SCALE: _NOT_FOR_A_SCALE | _NO_TRIALS,
    Kind.WHOLE: _NO_TRIALS | {"exponential": "on whole numbers, geometric stands for it"},
    Kind.LEVELS: _all_but("categorical", "the values are a few repeated fractions"),
    Kind.REAL: dict.fromkeys(("bernoulli", *COUNTS, *TALLIED), "the values are not whole numbers"),
}

"""From the engine's two log tails to the side that the caller asks for."""

import math
from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flatleader._model import Model

Side: TypeAlias = Literal["upper", "lower", "both"]
_Tail: TypeAlias = Literal["lower_tails", "upper_tails"]

_NEEDED: dict[Side, tuple[_Tail, ...]] = {
    "upper": ("upper_tails",),
    "lower": ("lower_tails",),
    "both": ("lower_tails", "upper_tails"),
}


def needed(side: Side, model: Model) -> tuple[_Tail, ...]:
    """The per-row results that `side` is made from. Refuses outcomes that have no order."""
    if side not in _NEEDED:
        raise ValueError(f"side must be 'upper', 'lower' or 'both', not {side!r}")
    model.native.check_ordered()
    return _NEEDED[side]


def combine(results: Mapping[str, NDArray[np.float64]], side: Side) -> NDArray[np.float64]:
    """The log tail on `side`, written over one of the results."""
    if side != "both":
        return results[f"{side}_tails"]
    smaller = np.minimum(results["lower_tails"], results["upper_tails"], out=results["lower_tails"])
    smaller += math.log(2)
    np.minimum(smaller, 0.0, out=smaller)
    return smaller

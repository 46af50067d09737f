"""Whatever the caller has, as a column that the native module can read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flatleader._model import Model

if TYPE_CHECKING:
    from flatleader._native import Reader


def _unchanged(results: NDArray[np.float64]) -> Any:
    return results


@dataclass(slots=True)
class Column:
    """Outcomes, flattened row by row.

    Attributes:
        values: An array that is read in place, or a reader that converts block by block.
        rows: The number of outcomes.
        wrap: Gives per-row results the caller's own type.
    """

    values: "NDArray[Any] | Reader"
    rows: int
    wrap: Callable[[NDArray[np.float64]], Any] = _unchanged


def column(x: Any, model: Model) -> Column:
    """`x` as outcomes of `model`."""
    array = np.asarray(x)
    if array.dtype.kind == "b":
        array = array.view(np.uint8)
    if array.ndim == (model.width > 1):
        return Column(array.reshape(-1), 1, lambda results: results.item())
    return Column(array.reshape(-1), len(array))

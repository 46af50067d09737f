from typing import Any, Literal, Protocol, Self, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import NDArray

__all__ = ["VERSION", "Model", "Predictor"]

VERSION: str

@type_check_only
class Reader(Protocol):
    @property
    def size(self) -> int: ...
    def read(self, start: int, stop: int) -> tuple[NDArray[Any], NDArray[np.bool] | None]: ...

_Values: TypeAlias = NDArray[Any] | Reader
_Outputs: TypeAlias = list[NDArray[np.float64] | None] | None
_Totals: TypeAlias = tuple[int, int, int, float, float, float, dict[str, Any]]

@final
class Model:
    def __new__(cls, spec: str) -> Self: ...
    @property
    def spec(self) -> str: ...
    @property
    def parameters(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def outcomes(self) -> Literal["continuous", "counts", "symbols"]: ...

@final
class Predictor:
    def __new__(cls, model: Model) -> Self: ...
    def step(self, x: float) -> float: ...
    def feed(self, values: _Values, threads: int, arrays: _Outputs = None) -> None: ...
    def score(self) -> _Totals: ...

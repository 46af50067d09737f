"""Arrow's extension types, in any library. What they store is not what they mean."""

import json
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._errors import require
from flatleader._input.cells import refusal
from flatleader._input.readers import Converted, Values
from flatleader._input.source import Codes, Kind, Source
from flatleader._native import read_floats

_AS_STORED = ("arrow.json", "arrow.fixed_shape_tensor")


def extension(data: Any, name: str, metadata: str | bytes, storage: Source) -> Source:
    """The column `data` of the extension type `name`, which keeps its values in `storage`."""
    match name:
        case "arrow.bool8":
            return _Booleans(data, storage, bool)
        case "arrow.uuid":
            return Extension(data, storage, lambda value: uuid.UUID(bytes=value))
        case "pandas.period":
            pd, freq = require("pandas", "pandas"), json.loads(metadata)["freq"]
            return Extension(data, storage, lambda value: pd.Period(ordinal=value, freq=freq))
        case "pandas.interval":
            pd, closed = require("pandas", "pandas"), json.loads(metadata)["closed"]
            return _Records(data, storage, lambda ends: pd.Interval(**ends, closed=closed))
    return storage if name in _AS_STORED else _Unknown(data, storage, name)


class Extension(Source):
    """A column whose values are `meaning(stored)`."""

    __slots__ = ("meaning", "storage")

    def __init__(self, data: Any, storage: Source, meaning: Callable[[Any], Any]) -> None:
        super().__init__(data)
        self.storage, self.meaning = storage, meaning

    def objects(self, start: int, stop: int) -> Sequence[Any]:
        stored = self.storage.objects(start, stop)
        return [None if value is None else self.meaning(value) for value in stored]

    def factorise(self) -> tuple[Codes, list[Any]]:
        codes, stored = self.storage.factorise()
        return codes, list(map(self.meaning, stored))

    def wrap(self, results: NDArray[np.float64]) -> Any:
        return self.storage.wrap(results)


class _Records(Extension):
    """Its stored values are dicts, which cannot be numbered."""

    __slots__ = ()
    factorise = Source.factorise


class _Booleans(Extension):
    """Any byte but zero is true."""

    __slots__ = ()
    factorise = Source.factorise

    def kind(self) -> Kind:
        return "booleans"

    def numbers(self) -> Values:
        stored = self.storage.numbers()
        return Converted(len(self), lambda *rows: abs(np.sign(read_floats(stored, *rows))))


class _Unknown(Extension):
    """Equal storage means equal values, so it serves for keys and labels, but not for numbers."""

    __slots__ = ("name",)

    def __init__(self, data: Any, storage: Source, name: str) -> None:
        super().__init__(data, storage, lambda value: value)
        self.name = name

    def numbers(self) -> Values:
        return self.vectors(1)

    def vectors(self, width: int) -> Values:
        def refuse(start: int, stop: int) -> NDArray[np.float64]:
            reason = f"is only how the type {self.name[:40]!r} is stored; cast it to a number type"
            raise refusal(start, self.objects(start // width, start // width + 1)[0], reason)

        return Converted(len(self) * width, refuse)

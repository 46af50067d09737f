"""Streams whose model is not a family, such as a running test."""

import abc
import functools
import json
from typing import Any, ClassVar, Self

from flatleader import _native
from flatleader._checkpoint import Checkpoint
from flatleader._model import Model, thread_count
from flatleader._predictor import Predictor
from flatleader._table import Table
from flatleader.families import Family, from_spec, to_json


@functools.lru_cache(maxsize=32)
def _native_model(spec: str) -> _native.Model:
    return _native.Model(spec)


def built_on(family: Family, kind: str, arguments: dict[str, Any]) -> Model:
    """A model of another kind, which reads outcomes as `family` does."""
    return Model.of(_native_model(to_json({"family": kind, "arguments": arguments})), family)


class Stream(Checkpoint):
    """The keys and checkpoints of a predictor, for a model that is not a family."""

    __slots__ = ("_predictor",)
    __iter__ = None  # Otherwise Python would iterate by trying the keys 0, 1, …

    _KIND: ClassVar[str]
    _FAMILY: ClassVar[str]  # The argument of the model that holds the family.
    _predictor: Predictor

    def _hold(self, model: Model, threads: int | None, state: Any = None) -> Self:
        self._predictor = Predictor.__new__(Predictor)._hold(model, thread_count(threads), state)
        return self

    def _like(self, predictor: Predictor) -> Self:
        twin = object.__new__(type(self))
        twin._predictor = predictor
        return twin

    def _latest(self, *names: str) -> Any:
        """These of the model's figures, or with keys a table of them."""
        if self.is_keyed:
            table = self._predictor.score
            # A table of no keys has no columns for the figures.
            return Table({name: table[name] if len(table) else [] for name in ("key", "n", *names)})
        figures = self._predictor._native.score()[-1]
        return figures[names[0]] if len(names) == 1 else tuple(figures[name] for name in names)

    @property
    def family(self) -> Family | None:
        """The family that the data are supposed to come from, if one was given."""
        return self._predictor.family if self.spec["arguments"].get(self._FAMILY) else None

    @property
    def is_keyed(self) -> bool:
        """Whether it holds a series for each key, which its first update decides."""
        return self._predictor.is_keyed

    @property
    def spec(self) -> dict[str, Any]:
        """Its families and options as data: the `model` of saved state."""
        return self._predictor.spec

    @property
    def n(self) -> int:
        """The number of outcomes so far, over all keys, not counting missing ones."""
        if self.is_keyed:
            return int(self._predictor.score["n"].sum())
        return self._predictor._native.score()[0]

    def __getitem__(self, key: Any) -> Self:
        """A copy of the series of one key."""
        return self._like(self._predictor[key])

    def __contains__(self, key: Any) -> bool:
        return key in self._predictor

    def to_json(self) -> str:
        return self._predictor.to_json()

    @classmethod
    def from_json(cls, text: str, *, threads: int | None = None) -> Self:
        native, state = _native.load_predictor(text)
        spec = json.loads(native.spec)
        if spec["family"] != cls._KIND:
            raise ValueError(f"the saved state is of {spec['family']}, not of {cls._KIND}")
        # Without a family, outcomes are read as plain numbers.
        family = from_spec(spec["arguments"].get(cls._FAMILY) or {"family": "normal"})
        loaded = object.__new__(cls)._hold(Model.of(native, family), threads, state)
        loaded._predictor._saved_as(text)
        return loaded

    def __copy__(self) -> Self:
        return self._like(self._predictor.__copy__())

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        keyed = self.is_keyed
        state = f"keys={len(self._predictor._keyed)}" if keyed else f"n={self.n}, {self._brief()}"
        return f"{type(self).__name__}({f'{self.family!r}, ' if self.family else ''}{state})"

    @abc.abstractmethod
    def _brief(self) -> str:
        """The latest figures of a series without keys."""

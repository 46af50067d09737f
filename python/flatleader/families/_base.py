"""What every family has: immutable arguments, a label, and a description as data."""

import dataclasses
import json
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias, dataclass_transform, get_args

import numpy as np
from numpy.typing import ArrayLike

from flatleader import _native

Label: TypeAlias = str | int | float | bool

_MOST_NUMBERS = 1_000_000  # No family takes more, and a larger array is not worth converting.
BY_NAME: dict[str, type["Family"]] = {}


def to_json(spec: dict[str, Any]) -> str:
    """The text of a model's description, in which NumPy values count as plain ones."""

    def plain(value: object) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise TypeError(f"expected a number, not {value!r}")

    try:
        return json.dumps(spec, default=plain, allow_nan=False)
    except ValueError:
        raise ValueError(f"the arguments and options of {spec['family']} must be finite") from None


def _brief(argument: object) -> str:
    """An argument as text, with a long list cut short."""
    return reprlib.repr(argument) if isinstance(argument, tuple) else str(argument)


def frozen(name: str, values: ArrayLike, ndim: int) -> tuple[Any, ...]:
    """An array of numbers as nested tuples, so that a family stays a hashable value."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" and array.dtype != object:
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, but has shape {array.shape}")
    if array.size > _MOST_NUMBERS:
        raise ValueError(f"{name} is limited to {_MOST_NUMBERS} numbers, but has {array.size}")
    rows = array.astype(np.float64).tolist()
    return tuple(rows if ndim == 1 else map(tuple, rows))


def _check_single(family: "Family", field: "dataclasses.Field[Any]") -> None:
    """Refuse a column where an argument is one number."""
    value, kinds = getattr(family, field.name), set(get_args(field.type) or [field.type])
    is_column = isinstance(value, Iterable) and not isinstance(value, str)
    if kinds <= {int, float, type(None)} and is_column and getattr(value, "ndim", 1) != 0:
        raise ValueError(
            f"{field.name} of {family.name} must be one {'whole ' * (int in kinds)}number, "
            f"not a {type(value).__name__} of them"
            + "; leave it out to have it learnt" * (field.default is None and float in kinds)
            + "; leave it out, and pass trials= for a number per row"
            * (field.default is None and field.name == "trials")
        )


@dataclass_transform(frozen_default=True)
class Family:
    """A set of distributions, of which a predictor learns the best. Families are immutable values.

    With all of its parameters given, as in `Poisson(mean=2)`, it is one fixed distribution.

    Attributes:
        name: The name that stands for the family where it takes no argument.
    """

    __module__ = "flatleader.families"
    name: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, name: str) -> None:
        cls.name, cls.__module__ = name, "flatleader.families"
        BY_NAME[name] = dataclass(frozen=True, repr=False)(cls)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            _check_single(self, field)
            value = getattr(self, field.name)
            if value is not None and field.type == ArrayLike | None and field.name != "cov":
                object.__setattr__(self, field.name, frozen(field.name, value, 1))
        _native.Model(to_json(self.spec()))  # Refuses bad arguments now, not at first use.

    def _arguments(self) -> dict[str, Any]:
        values = ((field.name, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {name: value for name, value in values if value is not None}

    def spec(self) -> dict[str, Any]:
        """The family as data, as saved state holds it."""
        return {"family": self.name, "arguments": self._arguments()}

    @classmethod
    def _from_arguments(cls, arguments: dict[str, Any]) -> "Family":
        return cls(**arguments)

    @property
    def labels(self) -> tuple[Label, ...] | None:
        """The label of each code, or None where the outcomes are numbers."""
        return None

    def name_params(self, params: dict[str, Any]) -> dict[str, Any]:
        """Fitted parameters from the crate, which knows symbols by code, as users see them."""
        return params

    @property
    def label(self) -> str:
        """The name, with any arguments: ``"poisson"``, ``"gamma(shape=2)"``."""
        return self.name + (self._call() if self._arguments() else "")

    def _call(self) -> str:
        return (
            f"({', '.join(f'{name}={_brief(value)}' for name, value in self._arguments().items())})"
        )

    def __repr__(self) -> str:
        return type(self).__name__ + self._call()


FamilyLike: TypeAlias = Family | str

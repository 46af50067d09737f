"""A family together with the shared keywords."""

import functools
import json
import reprlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, get_args

import numpy as np

from flatleader import _native
from flatleader._design import PLAIN, Design, Inputs, unexpected
from flatleader.families import Auto, Family, FamilyLike, from_spec, resolve, to_json

Strategy = Literal["flattened", "plugin", "bayes", "snml", "kt", "laplace"]
_STRATEGIES = get_args(Strategy)


@dataclass(frozen=True)
class Start:
    """The paper's fake outcome: the estimate starts at `x0` with weight `n0`.

    `x0` is a mean of the family's statistic: one number for Poisson, the mean and the mean of
    squares for the normal. With a start there is no warm-up.
    """

    x0: float | Sequence[float]
    n0: float = 1.0

    def __post_init__(self) -> None:
        try:
            x0, n0 = np.asarray(self.x0, dtype=np.float64), float(self.n0)
        except (TypeError, ValueError) as error:
            raise type(error)("a Start takes numbers: a mean x0, and its weight n0") from None
        object.__setattr__(self, "x0", tuple(x0.ravel().tolist()) if x0.ndim else x0.item())
        object.__setattr__(self, "n0", n0)


class Options(TypedDict, total=False):
    """The keywords that say how a family forecasts.

    Attributes:
        strategy: "flattened" (the default), "plugin", "bayes", "snml", "kt" or "laplace".
        start: An explicit fake outcome, in place of the warm-up.
        warmup: How many first outcomes are learnt from but not predicted.
        half_life: The number of outcomes after which an outcome's weight has halved.
        season: For "auto", as `Auto(season)`.
    """

    strategy: Strategy | None
    start: Start | None
    warmup: int | None
    half_life: float | None
    season: Any


class Keywords(Options, Inputs, total=False):
    """The keywords of a call that takes a whole series."""


_TYPES: dict[str, tuple[Any, str]] = {
    "strategy": (str, "a name, such as 'plugin'"),
    "start": (Start, "a Start(x0, n0)"),
    "warmup": (int | np.integer, "a whole number"),
    "half_life": (int | float | np.integer | np.floating, "a number of outcomes"),
}


@dataclass(frozen=True, slots=True)
class Model:
    """A family and the native model that runs it, with the code of each label if it has any.

    `other` is the code of any other label, where that is an outcome and not a mistake.
    """

    family: Family
    native: _native.Model
    label: str
    width: int
    codes: dict[Hashable, int] | None = field(compare=False)
    design: Design = PLAIN
    other: int | None = None

    @classmethod
    def of(cls, native: _native.Model, family: Family | None = None) -> "Model":
        spec = json.loads(native.spec)
        family, design = family or from_spec(spec), Design.of(spec)
        codes: dict[Hashable, int] = {label: i for i, label in enumerate(family.labels or ())}
        return cls(
            family,
            native,
            family.label,
            native.width,
            codes or None,
            design if design.keywords else PLAIN,
            len(codes) if codes and spec["family"] == "evidence" else None,
        )

    def given(self, design: Design) -> "Model":
        """This model, for rows that come with these inputs."""
        return self if design == self.design else _given(self, json.dumps(design.spec()))


@functools.lru_cache(maxsize=128)
def _given(model: Model, inputs: str) -> Model:
    spec = json.loads(model.native.spec)
    spec["arguments"] = spec.get("arguments", {}) | {"inputs": json.loads(inputs)}
    if not spec["arguments"]["inputs"]:
        del spec["arguments"]["inputs"]
    return Model.of(_native.Model(json.dumps(spec)), model.family)


def check(options: Mapping[str, Any]) -> None:
    """Refuse keywords of the wrong name or type. The crate judges their values."""
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise unexpected(name, Options.__annotations__)
        if value is None:
            continue
        kind, wanted = _TYPES[name]
        if isinstance(value, bool) or not isinstance(value, kind):
            raise TypeError(f"{name} must be {wanted}, not {reprlib.repr(value)}")
        if name == "strategy" and value not in _STRATEGIES:
            choices = ", ".join(_STRATEGIES)
            raise ValueError(f"there is no strategy named {value!r}; choose from {choices}")
        if name == "warmup" and value < 0:
            raise ValueError(f"warmup must not be negative, but is {value}")
        if name == "warmup" and value > 2**53:
            raise ValueError(f"warmup must be at most 2^53 outcomes, not {value}")


def plain_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options as a model's description holds them."""
    start = options.get("start")
    return options | {"start": {"x0": np.ravel(start.x0), "n0": start.n0}} if start else options


@functools.lru_cache(maxsize=128)
def _cached(family: FamilyLike, **options: Any) -> Model:
    family = resolve(family)
    return Model.of(
        _native.Model(to_json({**family.spec(), "options": plain_options(options)})), family
    )


def seasonal(family: FamilyLike, season: Any) -> FamilyLike:
    """`family` with the keyword `season`, which only the adaptive model takes."""
    if season is None:
        return family
    if resolve(family) != Auto():
        raise ValueError(f'{resolve(family).label} takes no season: use "auto" for one')
    return Auto(season)


def model(family: FamilyLike, **options: Any) -> Model:
    """The model for these arguments. Models are kept, since they build tables on first use."""
    if options:
        family = seasonal(family, options.pop("season", None))
        check(options)
    return _cached(family if isinstance(family, str) else resolve(family), **options)


def probability(name: str, value: Any) -> float:
    """The keyword `name` as a number strictly between 0 and 1."""
    if not isinstance(value, float | int | np.floating | np.integer):
        given = reprlib.repr(value)
        raise TypeError(f"{name} must be one number between 0 and 1, not {given}")
    if not 0 < value < 1:
        hint = f": for {value:g}%, pass {value / 100:g}" * bool(1 < value < 100)
        raise ValueError(f"{name} must lie between 0 and 1, not {value}{hint}")
    return float(value)


def thread_count(threads: int | None) -> int:
    """The `threads` keyword as the crate takes it."""
    if threads is None:
        return 0
    if not isinstance(threads, int | np.integer):
        raise TypeError(f"threads must be a whole number, not {threads!r}")
    if threads < 1:
        raise ValueError(f"threads must be at least 1, or None for every core, not {threads}")
    return min(threads, 1024)

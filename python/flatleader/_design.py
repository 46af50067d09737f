"""What a model knows of each row beforehand: its exposure, trials and covariates."""

import functools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np


class Inputs(TypedDict, total=False):
    """The keywords that hold a value for each row. A row with a missing value is missing.

    Attributes:
        exposure: What each count is a rate of, such as requests or years insured.
        trials: What each count is out of.
        covariates: A matrix, a dataframe or a dict of columns. Text and categorical columns get a
            coefficient for each level but the first. The intercept is implied.
        time: When each row happened, for the adaptive model. It is never missing.
    """

    exposure: Any
    trials: Any
    covariates: Any
    time: Any


class Covariate(NamedTuple):
    """A named column: numbers, or labels among these `levels`."""

    name: str
    levels: tuple[Any, ...] | None = None

    @property
    def terms(self) -> list[str]:
        """The names of its coefficients."""
        if self.levels is None:
            return [self.name]
        return [f"{self.name}[{level}]" for level in self.levels[1:]]


class Timing(NamedTuple):
    """What kind of times the rows have: the fields of that name in `Times`."""

    calendar: bool
    kind: str | None = "dates"
    zone: str | None = None


class Coefficients(dict[str, float]):
    """Values by name, the intercept's first. They also answer to positions, and to NumPy."""

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(key) if isinstance(key, str) else list(self.values())[key]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(list(self.values()), dtype)


@dataclass(frozen=True)
class Design:
    """Which inputs a model takes. `covariates` is a count if they have no names."""

    exposure: bool = False
    trials: bool = False
    covariates: int | tuple[Covariate, ...] | None = None
    time: Timing | None = None

    @classmethod
    def of(cls, spec: dict[str, Any]) -> "Design":
        """The design in a model's description."""
        inputs = dict(spec.get("arguments", {}).get("inputs") or {})
        if isinstance(columns := inputs.get("covariates"), list):
            inputs["covariates"] = tuple(
                Covariate(one["name"], tuple(one["levels"]) if "levels" in one else None)
                for one in columns
            )
        if "time" in inputs:
            inputs["time"] = Timing(**inputs["time"])
        return cls(**inputs)

    @property
    def keywords(self) -> list[str]:
        """Those of `Inputs` that every row needs."""
        given = self.exposure, self.trials, self.covariates is not None, self.time is not None
        return [name for name, has in zip(Inputs.__annotations__, given, strict=True) if has]

    @functools.cached_property
    def names(self) -> list[str]:
        """Those of the covariates, if they have any."""
        return [one.name for one in self.covariates] if isinstance(self.covariates, tuple) else []

    @functools.cached_property
    def numbers(self) -> int | None:
        """How many covariates there are, if all of them are numbers."""
        if not isinstance(self.covariates, tuple):
            return self.covariates
        return len(self.covariates) if all(one.levels is None for one in self.covariates) else None

    @property
    def width(self) -> int:
        """The numbers in one row of covariates."""
        layout = self.covariates or 0
        return layout if isinstance(layout, int) else sum(len(one.terms) for one in layout)

    @property
    def terms(self) -> list[str] | None:
        """The names of the coefficients, if the covariates have names."""
        if not isinstance(self.covariates, tuple):
            return None
        unique = {"intercept": None}
        for term in (term for one in self.covariates for term in one.terms):
            while term in unique:
                term += "_"
            unique[term] = None
        return list(unique)

    def spec(self) -> dict[str, Any]:
        """The design as a model's description holds it."""
        inputs: dict[str, Any] = dict.fromkeys(self.keywords, True)
        if isinstance(self.covariates, tuple):
            inputs["covariates"] = [
                {"name": name} if levels is None else {"name": name, "levels": levels}
                for name, levels in self.covariates
            ]
        elif self.covariates is not None:
            inputs["covariates"] = self.covariates
        if self.time is not None:
            inputs["time"] = self.time._asdict()
        return inputs

    def name_params(self, params: dict[str, Any]) -> dict[str, Any]:
        """Fitted parameters, with the coefficients and their standard errors by name."""
        if self.terms and "effects" in params:
            return params | {
                "effects": Coefficients(zip(self.terms[1:], params["effects"], strict=True))
            }
        if not (terms := self.terms) or "coefficients" not in params:
            return params
        return params | {
            name: Coefficients(zip(terms, params[name], strict=True))
            for name in ("coefficients", "stderr")
        }

    def name_columns(self, totals: dict[str, Any]) -> dict[str, Any]:
        """The totals of many keys, with columns such as "stderr[age]" for named coefficients."""
        matrices = (name for name in ("coefficients", "stderr") if name in totals)
        return totals | {
            f"{name}[{term}]": totals[name][:, place]
            for name in matrices
            for place, term in enumerate(self.terms or [])
        }


PLAIN = Design()


def unexpected(name: str, known: Collection[str]) -> TypeError:
    """The error for a keyword that is not among the `known`, with where it does belong."""
    import difflib

    if name in Inputs.__annotations__:
        cure = "where it is taken, it goes with the rows: to a stream's update, or to score"
    elif name in ("season", "strategy", "start", "warmup", "half_life"):
        cure = "pass it when the stream is made"
    elif close := difflib.get_close_matches(name, [*known, *Inputs.__annotations__], 1):
        cure = f"did you mean {close[0]!r}?"
    else:
        cure = f"besides the arguments in its signature, the options are {', '.join(known)}"
    return TypeError(f"got an unexpected keyword argument {name!r}: {cure}")


def split(keywords: Any) -> Inputs:
    """Take the inputs out of a call's keywords, which leaves its options."""
    if not keywords:
        return {}
    inputs: Any = {name: keywords.pop(name) for name in Inputs.__annotations__ if name in keywords}
    return inputs  # type: ignore[no-any-return]

"""The candidates of a selection, built once for each set of arguments. The crate has the rules."""

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from flatleader import _native
from flatleader._model import Options, check, plain_options
from flatleader._seasons import SeasonLike
from flatleader.families import Auto, Family, FamilyLike, Refitted, from_spec, resolve, to_json

Criterion = Literal["mdl", "flattened", "plugin", "bayes", "nml", "ml", "aic", "bic"]
_CRITERIA = get_args(Criterion)

TALLIED = ("binomial", "categorical")
"""By name alone, these take their argument from the data."""


@dataclass(frozen=True, slots=True)
class Candidates:
    """Who competes, in the crate's order.

    Attributes:
        families: Each candidate by its label, with None for one of `TALLIED`.
        criterion: The name of what is minimised.
        is_automatic: Whether they are the defaults.
        has_p_values: Whether each is tested as the data are read.
        has_sketch: Whether the rows are sketched as they are read.
        needs_sketch: Whether some candidate is fitted from that sketch.
        names: The labels, by position.
    """

    families: dict[str, Family | None]
    criterion: str
    is_automatic: bool
    has_p_values: bool
    has_sketch: bool
    needs_sketch: bool
    names: list[str]


@functools.lru_cache(maxsize=32)
def described(spec: str) -> Candidates:
    """The candidates of a native selector with this `spec`."""
    arguments = json.loads(spec)["arguments"]
    families: dict[str, Family | None] = {}
    for own in arguments["families"]:
        family = None if own["family"] in TALLIED and not own.get("arguments") else from_spec(own)
        label = family.label if family else own["family"]
        # A long argument is cut short in a label, so that two families can share one.
        families[f"{label} #{len(families) + 1}" if label in families else label] = family
    needs = "binomial" in families or any(isinstance(one, Refitted) for one in families.values())
    has = needs or arguments["sketch"] is not False
    criterion, automatic, p_values = map(arguments.get, ("criterion", "automatic", "p_values"))
    return Candidates(families, criterion, automatic, p_values, has, needs, list(families))


def with_season(families: Any, season: SeasonLike) -> Any:
    """The candidates, with the keyword `season` given to the one that takes it."""
    if season is None:
        return families
    listed = [families] if isinstance(families, str | Family) else list(families or [])
    if "auto" not in listed and Auto() not in listed:
        raise ValueError('only the candidate "auto" takes a season: name it among the families')
    return [Auto(season) if one in ("auto", Auto()) else one for one in listed]


def fresh(
    families: Iterable[FamilyLike] | FamilyLike | None,
    criterion: Criterion,
    means: Iterable[float] | None,
    options: Options,
    *,
    p_values: bool = False,
    automatic: bool = False,
    sketch: bool = True,
) -> _native.Selector:
    """A native selector for these arguments of `select`. Without `sketch`, it may keep none."""
    if criterion not in _CRITERIA:
        choices = ", ".join(_CRITERIA)
        raise ValueError(f"there is no criterion named {criterion!r}; choose from {choices}")
    if means is not None:
        means = tuple(map(float, means))
        if criterion != "nml" or len(means) != 2 or not means[0] < means[1]:
            raise ValueError('means is (low, high) with low < high, for criterion="nml" only')
    if isinstance(families, str | Family):
        families = [families]
    if families is not None:
        families = tuple(one.lower() if isinstance(one, str) else resolve(one) for one in families)
        if not families:
            raise ValueError("give at least one family, or None to choose them from the data")
    check(options)
    return _cached(families, criterion, means, bool(p_values), automatic, sketch, **options).copy()


@functools.lru_cache(maxsize=32)
def _cached(
    families: tuple[FamilyLike, ...] | None,
    criterion: Criterion,
    means: Any,
    p_values: bool,
    automatic: bool,
    sketch: bool,
    /,
    **options: Any,
) -> _native.Selector:
    arguments = {
        "criterion": criterion,
        "means": means,
        "p_values": p_values,
        "automatic": automatic,
        "sketch": None if sketch or not families else False,
    }
    if families:
        distinct = dict.fromkeys(map(_candidate, families))
        arguments["families"] = [
            {"family": one} if isinstance(one, str) else one.spec() for one in distinct
        ]
    spec = {"family": "selection", "arguments": arguments, "options": plain_options(options)}
    return _native.Selector(to_json(spec))


def _candidate(given: FamilyLike) -> FamilyLike:
    """Without their argument, these families take it from the data."""
    if given in TALLIED:
        return given
    family = resolve(given)
    return Refitted(family.name) if family.label == "beta_binomial" else family

"""The candidates of a selection, built once for each set of arguments."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from flatleader import _native
from flatleader._model import Model, Options, model
from flatleader._selection import rules
from flatleader._selection.rules import Kind
from flatleader.families import Family, FamilyLike, resolve

Criterion = Literal["mdl", "flattened", "plugin", "bayes", "nml", "ml", "aic", "bic"]
_BY_FORECASTS = ("flattened", "plugin", "bayes")


@dataclass(frozen=True, slots=True)
class Contest:
    """Who competes, and by what criterion.

    Attributes:
        criterion: Its name.
        runners: Each candidate's model by label, or None for one that is fitted to counts.
        refused: Why each other family cannot run with these options.
        sitting_out: For each kind of column, why some runners are not entered.
        entered: For each kind of column, a byte for each runner that is 1 if it is entered.
    """

    criterion: Criterion
    runners: dict[str, Model | None]
    refused: dict[str, str]
    sitting_out: dict[Kind, dict[str, str]]
    entered: dict[Kind, bytes]

    def start(self) -> _native.Selector:
        """The runners, before any outcome."""
        runners = [runner.native if runner else name for name, runner in self.runners.items()]
        return _native.Selector(runners, self.criterion)


def contest(
    families: Iterable[FamilyLike] | FamilyLike | None, criterion: Criterion, options: Options
) -> Contest:
    """The contest for these arguments of `select`."""
    if criterion not in get_args(Criterion):
        choices = ", ".join(get_args(Criterion))
        raise ValueError(f"there is no criterion named {criterion!r}; choose from {choices}")
    if isinstance(families, str | Family):
        families = [families]
    if families is not None:
        families = tuple(one if isinstance(one, str) else resolve(one) for one in families)
    return _cached(families, criterion, **options)


@functools.lru_cache(maxsize=32)
def _cached(
    families: tuple[FamilyLike, ...] | None, criterion: Criterion, **options: Any
) -> Contest:
    if families == ():
        raise ValueError("give at least one family, or None to choose them from the data")
    if criterion in _BY_FORECASTS:
        if options.get("strategy") not in (None, criterion):
            raise ValueError(f"criterion={criterion!r} is a strategy itself: leave `strategy` out")
        options["strategy"] = criterion
    # A mistake in the options is the caller's. A family that cannot take them is only excluded.
    model("bernoulli", **options | {"start": None})

    runners: dict[str, Model | None] = {}
    refused: dict[str, str] = {}
    for given in families or rules.DEFAULTS:
        if given in rules.TALLIED:
            runners[str(given)] = None
            continue
        family = resolve(given)
        try:
            runners[family.label] = model(family, **options)
        except ValueError as error:
            refused[family.label] = str(error)

    if options.get("half_life") is not None:
        criterion = _with_forgetting(runners, criterion, options.get("strategy"))
    sitting_out = {kind: {} if families else rules.SITTING_OUT[kind] for kind in Kind}
    entered = {kind: bytes(name not in sitting_out[kind] for name in runners) for kind in Kind}
    return Contest(criterion, runners, refused, sitting_out, entered)


def _with_forgetting(runners: dict[str, Model | None], criterion: Criterion, strategy: Any) -> Any:
    """No single fit describes a drifting series, so only forecasts can be compared."""
    if criterion not in ("mdl", *_BY_FORECASTS):
        raise ValueError(
            f"criterion={criterion!r} ranks one fit to all the data, which half_life rules out"
        )
    kinds = {runner and runner.native.outcomes == "continuous" for runner in runners.values()}
    if None in kinds or len(kinds) > 1:
        raise ValueError(
            "with half_life only forecasts are ranked, so name families that are all continuous "
            "or all for counts, such as ['poisson', 'negative_binomial']"
        )
    return strategy if strategy in _BY_FORECASTS else "flattened"

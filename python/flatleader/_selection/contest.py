"""The candidates of a selection, built once for each set of arguments."""

import functools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

from flatleader import _native
from flatleader._model import Model, Options, check, model
from flatleader._selection import rules
from flatleader._selection.labels import stand_ins
from flatleader._selection.rules import Kind
from flatleader.families import Family, FamilyLike, resolve

Criterion = Literal["mdl", "flattened", "plugin", "bayes", "nml", "ml", "aic", "bic"]
_CRITERIA = get_args(Criterion)
_BY_FORECASTS = ("flattened", "plugin", "bayes")


@dataclass(frozen=True, slots=True)
class Contest:
    """Who competes, and by what criterion.

    Attributes:
        criterion: Its name.
        means: The range of means for NML, if one was given.
        families: Those that the caller named, or None if the data choose among the defaults.
        options: The shared keywords.
        runners: Each candidate's model by label, or None for one that is fitted to counts.
        refused: Why each other family cannot run with these options.
        sitting_out: For each kind of column, why some runners are not entered.
        entered: For each kind of column, a byte for each runner that is 1 if it is entered.
        stand_ins: The number that stands for each label that a runner knows.
        width: The numbers in one outcome.
    """

    criterion: Criterion
    means: tuple[float, float] | None
    families: tuple[FamilyLike, ...] | None
    options: Options
    runners: dict[str, Model | None]
    refused: dict[str, str]
    sitting_out: dict[Kind, dict[str, str]]
    entered: dict[Kind, bytes]
    stand_ins: dict[Hashable, float]
    width: int

    def __reduce__(self) -> tuple[Any, ...]:
        return contest, (self.families, self.criterion, self.means, self.options)

    def start(self) -> _native.Selector:
        """The runners, before any outcome."""
        candidates: list[Any] = []
        for name, runner in self.runners.items():
            if runner and (known := labels_of(runner)):
                symbols = sorted((self.stand_ins[label], code) for code, label in enumerate(known))
                candidates.append((runner.native, symbols))
            else:
                candidates.append(runner.native if runner else name)
        return _native.Selector(candidates, self.criterion, self.means)


def labels_of(runner: Model | None) -> tuple[Hashable, ...]:
    """The labels that are a runner's outcomes, if it has any."""
    return (runner.family.labels or ()) if runner else ()


def contest(
    families: Iterable[FamilyLike] | FamilyLike | None,
    criterion: Criterion,
    means: Iterable[float] | None,
    options: Options,
) -> Contest:
    """The contest for these arguments of `select`."""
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
    return _cached(families, criterion, means, **options)


@functools.lru_cache(maxsize=32)
def _cached(
    families: tuple[FamilyLike, ...] | None, criterion: Criterion, means: Any, /, **options: Any
) -> Contest:
    if criterion in _BY_FORECASTS:
        if options.get("strategy") not in (None, criterion):
            raise ValueError(f"criterion={criterion!r} is a strategy itself: leave `strategy` out")
        options["strategy"] = criterion
    runners, refused = _build(families or rules.DEFAULTS, options)
    if options.get("half_life") is not None:
        _check_forgetting(runners, criterion)
        strategy: Any = options.get("strategy") or "flattened"
        if strategy not in _BY_FORECASTS:
            raise ValueError(f"with half_life, select ranks by {' or '.join(_BY_FORECASTS)} only")
        criterion = strategy

    sitting_out = dict(rules.SITTING_OUT) if families is None else {kind: {} for kind in Kind}
    for_numbers = (name for name, one in runners.items() if not labels_of(one))
    sitting_out[Kind.LABELS] = {
        name: rules.ON_LABELS for name in for_numbers if name != "categorical"
    }
    entered = {kind: bytes(name not in sitting_out[kind] for name in runners) for kind in Kind}
    known = stand_ins(label for runner in runners.values() for label in labels_of(runner))
    width = max((runner.width for runner in runners.values() if runner), default=1)
    return Contest(
        criterion,
        means,
        families,
        cast(Options, options),
        runners,
        refused,
        sitting_out,
        entered,
        known,
        width,
    )


def _build(
    families: Iterable[FamilyLike], options: Any
) -> tuple[dict[str, Model | None], dict[str, str]]:
    """The runners, and why the other families cannot run."""
    # A mistake in the options is the caller's. A family that cannot take them is only excluded.
    model("bernoulli", **options | {"start": None})
    runners: dict[str, Model | None] = {}
    refused: dict[str, str] = {}
    for given in dict.fromkeys(one if one in rules.TALLIED else resolve(one) for one in families):
        name = label = given if isinstance(given, str) else given.label
        # A long argument is cut short in a label, so that two families can share one.
        if name in runners or name in refused:
            name = f"{label} #{len(runners) + len(refused) + 1}"
        try:
            runners[name] = None if isinstance(given, str) else model(given, **options)
        except ValueError as error:
            refused[name] = str(error)
    return runners, refused


def _check_forgetting(runners: dict[str, Model | None], criterion: Criterion) -> None:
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

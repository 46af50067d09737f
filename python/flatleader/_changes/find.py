"""The `changes` call."""

import json
import reprlib
from typing import Any

import numpy as np

from flatleader import _native
from flatleader._changes.data import Data
from flatleader._changes.result import Changes
from flatleader._input import survey
from flatleader._input.named import without_named
from flatleader._input.recognise import check_index, recognise
from flatleader._input.times import dates_of_index, read_times
from flatleader._learner import Once
from flatleader._model import model
from flatleader._seasons import CLOCK, SeasonLike, read_seasons
from flatleader.families import Categorical, FamilyLike

_FEW_LABELS = 12


def changes(
    x: Any,
    family: FamilyLike | None = None,
    by: Any = None,
    time: Any = None,
    *,
    season: SeasonLike = None,
    exposure: Any = None,
    trials: Any = None,
    threads: int | None = None,
) -> Changes:
    """The changes in `x`: its partition into segments that has the shortest code.

    Args:
        x: The outcomes, in order. Missing ones are skipped. In a dataframe, `by`, `time`,
            `exposure` and `trials` may name columns, and the rest are the outcomes.
        family: With none, changes of level, trend and spread are found, and outliers and
            autocorrelation are no changes. With a family, the outcomes are taken to be its
            independent draws, and any of its parameters may change. Labels imply "categorical".
        by: A key for each row. Each key is a series of its own.
        time: The time of each row, to date the changes by. With no family, trends are drawn
            against it, and any cycle of the day, the week or the year is taken out first. By
            default it is a pandas index of dates, if `x` has one in order.
        season: The cycles to take out in place of those: periods in rows, "day", "week" or
            "year". An empty list takes out none. With a family, each place in them has a member
            of its own.
        exposure: What each count is a rate of. The changes are then those of the rate.
        trials: What each count is out of. The changes are then those of the share.
        threads: The most threads to use; by default one for each core.
    """
    if hasattr(family, "dtype") and not isinstance(family, str):
        raise TypeError("the second argument is the family: pass the times as time=")
    time = dates_of_index(x) if time is None else time
    inputs = {"by": by, "time": time, "exposure": exposure, "trials": trials}
    x = without_named(x, inputs)
    by, time = inputs.pop("by"), inputs.pop("time")
    inputs = {name: data for name, data in inputs.items() if data is not None}
    if len(inputs) > 1:
        raise ValueError("give exposure or trials, not both")
    given, x = x, recognise(x)  # A stream can be read only once.
    if (family is None and not inputs) or family == "categorical":
        family = _of_labels(x, is_asked=family is not None)

    once = Once(model(family or ("auto" if inputs else "normal")), threads)
    outcomes, groups = once._read(x, by, inputs)
    for name, data in (inputs | {"by": by, "time": time}).items():
        check_index(given, data, name)
    own, times = outcomes.model or once._model, None
    if time is not None:
        times = read_times(time, outcomes.rows)
        outcomes.inputs = (outcomes.inputs or {}) | times.inputs
    seasons = read_seasons(season)
    if seasons is None:
        seasons = tuple(CLOCK) if times and times.has_calendar and family is None else ()
    elif times and not times.has_calendar and CLOCK.keys() & set(seasons):
        raise ValueError("the seasons 'day', 'week' and 'year' need times that are dates")

    native, grouped = (
        None if family is None else own.native,
        None if groups is None else groups.native,
    )
    found = _native.changes(outcomes.native, native, json.dumps(seasons), grouped, once._threads)
    found["params"] = list(map(own.family.name_params, found["params"]))
    sizes = next((outcomes.inputs[name] for name in inputs if outcomes.inputs), None)
    kept = Data(
        outcomes.floats().reshape(outcomes.rows, own.width),
        None if sizes is None else _native.read_floats(sizes, 0, outcomes.rows),
        np.zeros(outcomes.rows, np.uint32) if groups is None else groups.native.codes(),
        times,
        own.family.labels,
    )
    return Changes(found, groups, kept, None if family is None else own.label)


def _of_labels(x: Any, is_asked: bool) -> Categorical | None:
    """The categorical family of the labels in `x`, if it holds labels or is to be read so."""
    seen = survey(x, "changes with no family")
    if seen.labels is not None:
        if not is_asked and len(seen.labels) > max(_FEW_LABELS, seen.column.rows // 10):
            raise ValueError(
                f"x holds text, with {len(seen.labels):,} different values such as "
                f"{reprlib.repr(seen.labels[0])}: convert it to numbers, or pass 'categorical'"
            )
        return _categorical(seen.labels)
    if is_asked:
        values = seen.column.floats()
        return _categorical(np.unique(values[~np.isnan(values)]).tolist())
    return None


def _categorical(labels: list[Any]) -> Categorical:
    if len(labels) < 2:
        raise ValueError("x has fewer than two different labels, so their shares cannot change")
    return Categorical(labels)

"""Selection on Dask collections."""

import copy
import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from dask.base import is_dask_collection
from dask.utils import is_dataframe_like

from flatleader._design import split
from flatleader._errors import InvalidValue
from flatleader._input import read_inputs
from flatleader._score import Score
from flatleader._selection import Intervals, Selector
from flatleader._selection.batch import NOT_WITH_INPUTS
from flatleader._selection.given.contest import Subset
from flatleader._selection.given.stream import Regressions, Scores
from flatleader._selection.table import of_columns
from flatleader._selection.whole import unreadable
from flatleader.dask.inputs import emptied, settled, taking_names
from flatleader.dask.running import run
from flatleader.dask.scan import Job, Part
from flatleader.families import Family, FamilyLike


@taking_names
def select(
    x: Any,
    families: Iterable[FamilyLike] | None = None,
    *,
    by: Any = None,
    order_by: Any = None,
    weights: Any = None,
    censored: Any = None,
    threads: int | None = 1,
    **keywords: Any,
) -> Any:
    """Compute the `Selection`, or with `by` or for a dataframe a table of `Selections`.

    With `exposure`, `trials` or `covariates` it is a `RegressionSelection`, or a table of winners.
    """
    inputs = settled(x, split(keywords))
    fresh = Selector(families, threads=threads, **keywords)
    if inputs or fresh._given:
        if weights is not None or censored is not None:
            raise ValueError(NOT_WITH_INPUTS)
        return _select_given(x, by, order_by, inputs, fresh._given or fresh._waiting())
    given = {"weights": weights, "censored": censored}
    if isinstance(x, Intervals):
        x, given["high"] = x.low, x.high
    inputs = {name: column for name, column in given.items() if column is not None}
    summarise = functools.partial(_selecting, fresh.summarise) if _merges(fresh) else None
    after = functools.partial(Selector.after, threads=threads)
    job = Job(fresh, summarise, after, _select_part, by is not None)
    is_frame = is_dask_collection(x) and is_dataframe_like(x)
    if by is not None or not is_frame or fresh._native.width > 1:
        return run(x, by, order_by, job, None, inputs).compute().result()

    def of_column(name: Hashable) -> Any:
        try:
            return run(x[name], None, order_by, job, None, inputs).compute().result()
        except InvalidValue as error:
            return unreadable(fresh.result(), error)

    return of_columns([(name, of_column(name)) for name in x.columns])


def _select_given(
    x: Any, by: Any, order_by: Any, inputs: dict[str, Any], waiting: Regressions
) -> Any:
    """The partitions run in turn, once for each step of any search among the covariates."""
    design = read_inputs(emptied(inputs), 0)[0]
    contest = waiting.contest(design)
    known: defaultdict[int, Scores] = defaultdict(dict)
    wanted = dict.fromkeys(contest.listed or [(), tuple(range(len(contest.names)))])

    def score(scores: Scores, family: Family, subset: Subset) -> Score | str | None:
        if (family, subset) not in scores:
            wanted[subset] = None
        return scores.get((family, subset))

    while wanted:
        job = Job(waiting.begun(design, list(wanted)), None, copy.copy, _learn, by is not None)
        stream, each = run(x, by, order_by, job, None, inputs).compute(), []
        wanted.clear()
        for series, (outcomes, scores) in enumerate(stream.findings()):
            known[series] |= scores
            each.append(contest.rank(outcomes, functools.partial(score, known[series])))
    return stream.gathered(each)


def _learn(stream: Regressions, part: Part) -> None:
    stream.update(part.x, part.by, part.inputs)


def _merges(selector: Selector) -> bool:
    """Whether its candidates have summaries. Tests and sequential models have none."""
    try:
        selector.summarise([])
    except ValueError:
        return False
    return True


def _selecting(act: Callable[..., Any], x: Any, by: Any, high: Any = None, **inputs: Any) -> Any:
    return act(x if high is None else Intervals(x, high), by, **inputs)


def _select_part(selector: Selector, part: Part) -> None:
    _selecting(selector.update, part.x, part.by, **part.inputs)

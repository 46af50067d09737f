"""`score`, `select` and the per-row results on Dask arrays, series and dataframes.

Each partition is summarised, the summaries are merged in order, and each partition is scored from
the summary before it. So the result is that of one machine, and only summaries travel.

`by` and `order_by` are collections of the same kind and partitions as `x`, or lists of them. Rows
are scored in ascending `order_by`, with ties in their present order; that takes a shuffle.
`exposure`, `trials` and `covariates` are such collections too.
`threads` is for each task. The other arguments are as for the same function in `flatleader`.
"""

import copy
import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from flatleader import _tails
from flatleader._errors import InvalidValue, require

require("dask.array", "dask")  # Names the extra before an import below can fail.
# ruff: noqa: E402

import dask.array as da
from dask.base import is_dask_collection
from dask.utils import is_dataframe_like

from flatleader._compare import FIGURES, Comparison
from flatleader._design import Inputs, split
from flatleader._evidence import ConfidenceSequence, Evidence
from flatleader._horizon import QUANTILES, Request
from flatleader._input import read_inputs
from flatleader._input.named import resolve
from flatleader._learner import Learner
from flatleader._model import Keywords, Model, model
from flatleader._monitor import Monitor
from flatleader._predictor import Predictor
from flatleader._seasons import SeasonLike
from flatleader._selection import Intervals, Selector
from flatleader._selection.selector import unreadable
from flatleader._selection.table import of_columns
from flatleader._summary import summarise
from flatleader.dask import arrays
from flatleader.dask.inputs import emptied, settled
from flatleader.dask.monitoring import Monitoring, Progress
from flatleader.dask.scan import Job, Part, PerRow
from flatleader.families import FamilyLike

__all__ = [
    "compare",
    "confidence_sequence",
    "evidence",
    "forecast",
    "losses",
    "monitor",
    "regrets",
    "score",
    "select",
    "tails",
]


def score(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    order_by: Any = None,
    threads: int | None = 1,
    **options: Unpack[Keywords],
) -> Any:
    """Compute the `Score`, or with `by` a `Table` of one row for each key."""
    job, inputs, _ = _scoring(x, family, by, threads, options)
    return _run(x, by, order_by, job, None, inputs).compute().score


def forecast(
    x: Any,
    horizon: int = 12,
    quantiles: Sequence[float] = QUANTILES,
    *,
    by: Any = None,
    order_by: Any = None,
    cumulative: bool = False,
    future: Inputs | None = None,
    family: FamilyLike = "auto",
    threads: int | None = 1,
    **options: Unpack[Keywords],
) -> Any:
    """Compute the `Forecasts`. The partitions run in turn, and pass on the keys' states."""
    job, inputs, chosen = _scoring(x, family, by, threads, options)
    Request(chosen, horizon, quantiles, cumulative, None)  # Refuses bad arguments before the run.
    learnt = _run(x, by, order_by, job, None, inputs).compute()
    return learnt.forecast(horizon, quantiles, cumulative=cumulative, future=future)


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
    """Compute the `Selection`, or with `by` or for a dataframe a table of `Selections`."""
    if asked := [name for name, data in split(keywords).items() if data is not None]:
        raise ValueError(
            f"a selection with {asked[0]} reads its rows many times: compute them, and call "
            "flatleader.select"
        )
    fresh = Selector(families, threads=threads, **keywords)
    given = {"weights": weights, "censored": censored}
    if isinstance(x, Intervals):
        x, given["high"] = x.low, x.high
    inputs = {name: column for name, column in given.items() if column is not None}
    summarise = functools.partial(_selecting, fresh.summarise) if _merges(fresh) else None
    after = functools.partial(Selector.after, threads=threads)
    job = Job(fresh, summarise, after, _select_part, by is not None)
    is_frame = is_dask_collection(x) and is_dataframe_like(x)
    if by is not None or not is_frame or fresh._native.width > 1:
        return _run(x, by, order_by, job, None, inputs).compute().result()

    def of_column(name: Hashable) -> Any:
        try:
            return _run(x[name], None, order_by, job, None, inputs).compute().result()
        except InvalidValue as error:
            return unreadable(fresh.result(), error)

    return of_columns([(name, of_column(name)) for name in x.columns])


def losses(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    order_by: Any = None,
    threads: int | None = 1,
    **options: Unpack[Keywords],
) -> Any:
    """Each outcome's loss, as a lazy array or series with the rows and partitions of `x`."""
    job, inputs, chosen = _scoring(x, family, by, threads, options)
    wanted = PerRow(functools.partial(_output, "losses"), chosen.native.is_mixture)
    return _run(x, by, order_by, job, wanted, inputs)


def regrets(
    x: Any,
    family: FamilyLike,
    *,
    by: Any = None,
    order_by: Any = None,
    threads: int | None = 1,
    **options: Unpack[Keywords],
) -> Any:
    """The regret after each outcome, in the form of `losses`."""
    wanted = PerRow(functools.partial(_output, "regrets"), needs_totals=True)
    job, inputs, _ = _scoring(x, family, by, threads, options)
    return _run(x, by, order_by, job, wanted, inputs)


def tails(
    x: Any,
    family: FamilyLike,
    side: _tails.Side = "upper",
    log: bool = False,
    *,
    robust: bool = True,
    by: Any = None,
    order_by: Any = None,
    threads: int | None = 1,
    **options: Unpack[Keywords],
) -> Any:
    """Each outcome's tail probability, in the form of `losses`.

    Whether an outcome is set aside depends on all before it, so the partitions are learnt in turn.
    """
    job, inputs, chosen = _scoring(x, family, by, threads, options)
    _tails.needed(side, chosen)
    watch = functools.partial(_log_tails, side, robust)
    # The tails of a mixture, and so of the negative binomial, follow from no summary either.
    if robust or chosen.native.is_mixture or not job.summarise:
        job = job._replace(summarise=None, after=copy.copy, learn=watch)
    logs = _run(x, by, order_by, job, PerRow(watch, needs_totals=not job.summarise), inputs)
    return logs if log else np.exp(logs)


def evidence(
    x: Any,
    against: FamilyLike,
    using: FamilyLike | None = None,
    *,
    by: Any = None,
    order_by: Any = None,
    threads: int | None = 1,
    **options: Unpack[Keywords],
) -> Any:
    """The running log e-value, in the form of `losses`. The partitions run in turn."""
    inputs = settled(x, split(options))
    fresh = Evidence(against, using, threads=threads, **options)  # type: ignore[misc]
    job = Job(fresh, None, copy.copy, _update, by is not None)
    return _run(x, by, order_by, job, PerRow(_update, needs_totals=True), inputs)


def confidence_sequence(
    x: Any,
    family: FamilyLike | None = None,
    level: float = 0.95,
    *,
    by: Any = None,
    order_by: Any = None,
    threads: int | None = 1,
    **keywords: Any,
) -> tuple[Any, Any]:
    """The `(lower, upper)` bounds, each in the form of `losses`. The partitions run in turn."""
    inputs = settled(x, split(keywords))
    fresh = ConfidenceSequence(family, level, threads=threads, **keywords)
    job = Job(fresh, None, copy.copy, _update, by is not None)
    lower, upper = (PerRow(functools.partial(_bound, end), needs_totals=True) for end in (0, 1))
    return _run(x, by, order_by, job, lower, inputs), _run(x, by, order_by, job, upper, inputs)


def compare(
    x: Any,
    arm: Any,
    family: FamilyLike | None = None,
    level: float = 0.95,
    *,
    baseline: Any = None,
    by: Any = None,
    order_by: Any = None,
    trials: Any = None,
    exposure: Any = None,
    threads: int | None = 1,
) -> dict[str, Any]:
    """`difference`, `lower`, `upper` and `log_e` by name, each in the form of `losses`."""
    inputs = settled(x, {"arm": arm, "trials": trials, "exposure": exposure})
    fresh = Comparison(family, level, baseline=baseline, threads=threads)
    job = Job(fresh, None, copy.copy, functools.partial(_compared, "log_e"), by is not None)
    wanted = {name: PerRow(functools.partial(_compared, name), True) for name in FIGURES}
    return {name: _run(x, by, order_by, job, own, inputs) for name, own in wanted.items()}


def monitor(
    x: Any,
    time: Any = None,
    by: Any = None,
    season: SeasonLike = None,
    alpha: float = 1e-4,
    *,
    exposure: Any = None,
    trials: Any = None,
    order_by: Any = None,
    threads: int | None = 1,
) -> Monitoring:
    """The incidents, computed on demand, and lazy per-row results. The partitions run in turn."""
    given = {"time": time, "by": by, "exposure": exposure, "trials": trials, "order_by": order_by}
    names = None
    if is_dask_collection(x) and is_dataframe_like(x):
        names = list(resolve({name: x[name] for name in x.columns}, given))
        x = x[names]
    by, order_by = given.pop("by"), given.pop("order_by")
    if isinstance(given["time"], int | float):
        raise TypeError("time must hold one time for each row")
    run = functools.partial(
        _run, x, by, order_by, inputs=settled(x[names[0]] if names else x, given)
    )
    fresh = Progress(Monitor(season=season, alpha=alpha, threads=threads), names)
    return Monitoring(run, fresh, by is not None, getattr(x, "ndim", 1) > 1)


def _scoring(
    x: Any, family: FamilyLike, by: Any, threads: int | None, options: Any
) -> tuple[Job, dict[str, Any], Model]:
    """The job for a family, its inputs, and the model that those call for."""
    inputs = settled(x, split(options))
    empty = emptied(inputs)
    chosen = model(family, **options).given(read_inputs(empty, 0)[0])
    summarised = functools.partial(summarise, family=family, threads=threads, **options)
    job = Job(
        Predictor(family, threads=threads, **options),
        summarised if chosen.native.merges else None,
        functools.partial(Predictor.after, threads=threads),
        _learn,
        by is not None,
        empty,
    )
    return job, inputs, chosen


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


def _bound(end: int, sequence: ConfidenceSequence, part: Part) -> Any:
    return sequence.update(part.x, part.by, **part.inputs)[end]


def _compared(name: str, comparison: Comparison, part: Part) -> Any:
    found, wrap = comparison._learn(part.x, by=part.by, wanted=[name], **part.inputs)
    return wrap(found[name])


def _update(stream: Evidence | ConfidenceSequence, part: Part) -> Any:
    return stream.update(part.x, part.by, **part.inputs)


def _learn(learner: Learner, part: Part) -> None:
    learner.learn(part.x, part.by, **part.inputs)


def _output(output: str, learner: Learner, part: Part) -> Any:
    return learner._per_row(part.x, output, part.by, part.inputs)


def _log_tails(side: _tails.Side, robust: bool, learner: Learner, part: Part) -> Any:
    return learner.watch(part.x, part.by, side=side, robust=robust, **part.inputs)[1]


def _run(
    x: Any,
    by: Any,
    order_by: Any,
    job: Job,
    wanted: PerRow | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> Any:
    """The lazy per-row results if some are wanted, and otherwise the lazy learner of all rows.

    `inputs` are the other keywords that hold a value for each row, once `settled`.
    """
    keys, order, inputs = _listed(by, "by"), _listed(order_by, "order_by"), inputs or {}
    columns, mark = [x, *keys, *order, *inputs.values()], "a" if isinstance(x, da.Array) else "i"
    roles = ["x", *"k" * len(keys), *"o" * len(order), *(mark + name for name in inputs)]
    if isinstance(x, da.Array):
        columns = arrays.aligned(x, columns[1:])
        if not order and wanted:
            return arrays.per_row(columns, roles, job, wanted)
        if not order:
            return arrays.total(columns, roles, job)
    elif not (is_dask_collection(x) and hasattr(x, "divisions")):
        raise TypeError(f"expected a Dask array, series or dataframe, not a {type(x).__name__}")

    from flatleader.dask import frames  # It imports pandas, which arrays can do without.

    frame = (arrays.as_frame if isinstance(x, da.Array) else frames.bundled)(columns, roles)
    if wanted is None:
        return frames.total(frame, job)
    results = frames.per_row(frame, job, wanted)
    if isinstance(x, da.Array):
        return arrays.like(results, x)
    return results.rename(x.name if x.ndim == 1 else None)


def _listed(columns: Any, keyword: str) -> list[Any]:
    if not isinstance(columns, list | tuple):
        return [] if columns is None else [columns]
    if not columns:
        raise ValueError(f"{keyword} has no column")
    return list(columns)

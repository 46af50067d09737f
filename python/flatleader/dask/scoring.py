"""A family on Dask collections: its totals, its forecasts and its per-row results."""

import copy
import functools
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from flatleader import _tails
from flatleader._design import Inputs, split
from flatleader._horizon import QUANTILES, Request
from flatleader._input import read_inputs
from flatleader._learner import Learner
from flatleader._model import Keywords, Model, model
from flatleader._predictor import Predictor
from flatleader._summary import summarise
from flatleader.dask.inputs import emptied, settled, taking_names
from flatleader.dask.running import run
from flatleader.dask.scan import Job, Part, PerRow
from flatleader.families import FamilyLike


@taking_names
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
    return run(x, by, order_by, job, None, inputs).compute().score


@taking_names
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
    learnt = run(x, by, order_by, job, None, inputs).compute()
    return learnt.forecast(horizon, quantiles, cumulative=cumulative, future=future)


@taking_names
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
    return run(x, by, order_by, job, wanted, inputs)


@taking_names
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
    return run(x, by, order_by, job, wanted, inputs)


@taking_names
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
    logs = run(x, by, order_by, job, PerRow(watch, needs_totals=not job.summarise), inputs)
    return logs if log else np.exp(logs)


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


def _learn(learner: Learner, part: Part) -> None:
    learner.learn(part.x, part.by, **part.inputs)


def _output(output: str, learner: Learner, part: Part) -> Any:
    return learner._per_row(part.x, output, part.by, part.inputs)


def _log_tails(side: _tails.Side, robust: bool, learner: Learner, part: Part) -> Any:
    return learner.watch(part.x, part.by, side=side, robust=robust, **part.inputs)[1]

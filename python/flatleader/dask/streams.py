"""Tests, bounds and the monitor on Dask collections. Their partitions run in turn."""

import copy
import functools
from typing import Any, Unpack

from dask.base import is_dask_collection
from dask.utils import is_dataframe_like

from flatleader._compare import FIGURES, Comparison
from flatleader._design import split
from flatleader._evidence import ConfidenceSequence, Evidence
from flatleader._input.named import resolve
from flatleader._model import Keywords
from flatleader._monitor import Monitor
from flatleader._seasons import SeasonLike
from flatleader.dask.inputs import settled, taking_names
from flatleader.dask.monitoring import Monitoring, Progress
from flatleader.dask.running import run
from flatleader.dask.scan import Job, Part, PerRow
from flatleader.families import FamilyLike


@taking_names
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
    return run(x, by, order_by, job, PerRow(_update, needs_totals=True), inputs)


@taking_names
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
    return run(x, by, order_by, job, lower, inputs), run(x, by, order_by, job, upper, inputs)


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
    return {name: run(x, by, order_by, job, own, inputs) for name, own in wanted.items()}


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
    running = functools.partial(
        run, x, by, order_by, inputs=settled(x[names[0]] if names else x, given)
    )
    fresh = Progress(Monitor(season=season, alpha=alpha, threads=threads), names)
    return Monitoring(running, fresh, by is not None, getattr(x, "ndim", 1) > 1)


def _bound(end: int, sequence: ConfidenceSequence, part: Part) -> Any:
    return sequence.update(part.x, part.by, **part.inputs)[end]


def _compared(name: str, comparison: Comparison, part: Part) -> Any:
    found, wrap = comparison._learn(part.x, by=part.by, wanted=[name], **part.inputs)
    return wrap(found[name])


def _update(stream: Evidence | ConfidenceSequence, part: Part) -> Any:
    return stream.update(part.x, part.by, **part.inputs)

"""The result of `monitor` on Dask. The partitions run in turn, and the keys share threads."""

import copy
import functools
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, Self

import dask
import numpy as np

from flatleader._input.recognise import recognise
from flatleader._monitor import Monitor, plot
from flatleader._monitor.incidents import Log
from flatleader._monitor.stream import check_order
from flatleader._monitor.watcher import OUTPUTS
from flatleader._table import Table
from flatleader.dask.scan import Job, Part, PerRow


class Progress:
    """A monitor, and the incidents that it has found. `names` are those of a dataframe.

    `batches` are the latest rows, if they are kept for a picture.
    """

    def __init__(self, monitor: Monitor, names: list[Hashable] | None) -> None:
        self.monitor, self.names = monitor, names
        self.log = Log()
        self.batches: deque[plot.Batch] = deque()

    def __copy__(self) -> Self:
        twin = type(self)(copy.copy(self.monitor), self.names)
        twin.log, twin.batches = copy.copy(self.log), self.batches.copy()
        return twin

    def update(self, part: Part) -> Any:
        x = part.x
        if self.names is not None:
            x = {name: x.iloc[:, place] for place, name in enumerate(self.names)}
        # Without their names, no input can be taken for one of the columns to watch.
        inputs = {
            name: own.array if hasattr(own, "iloc") else own for name, own in part.inputs.items()
        }
        found = self.monitor.update(x, part.by, **inputs)
        self.log.add(found.incidents, found.ongoing)
        return found

    def update_and_keep(self, part: Part) -> None:
        if len(found := self.update(part)):
            plot.keep(self.batches, found._batch)


def _output(name: str, progress: Progress, part: Part) -> Any:
    return recognise(part.x).wrap(np.asarray(progress.update(part)[name], np.float64))


class Monitoring:
    """What `monitor` finds. Indexing gives a lazy collection, and all else computes."""

    def __init__(
        self, run: Callable[..., Any], fresh: Progress, is_keyed: bool, is_wide: bool
    ) -> None:
        self._run, self._job = run, Job(fresh, None, copy.copy, Progress.update, is_keyed)
        self._names = ("alert", "tail") if is_wide else OUTPUTS

    def __getitem__(self, name: str) -> Any:
        """One of the per-row results, with the rows and the partitions of the input."""
        if name not in self._names:
            raise KeyError(f"there is no column {name!r}, only {', '.join(self._names)}")
        results = self._run(self._job, PerRow(functools.partial(_output, name), needs_totals=True))
        return results > 0 if name == "alert" else results

    def __repr__(self) -> str:
        return f"Monitoring on Dask: the lazy columns {', '.join(self._names)}, and incidents"

    @functools.cached_property
    def incidents(self) -> Table:
        """The table of incidents. With `order_by`, it numbers the rows in that order."""
        return self._finished(self._job).log.table()

    def to_pandas(self) -> Any:
        """The per-row results as a pandas dataframe in memory."""
        return self._table().to_pandas()

    def to_polars(self) -> Any:
        """The per-row results as a Polars dataframe in memory."""
        return self._table().to_polars()

    def plot(self, keys: Any = None, *, ax: Any = None) -> Any:
        """Draw the last five million rows or so, as `flatleader.Monitoring.plot` does."""
        progress = self._finished(self._job._replace(learn=Progress.update_and_keep))
        if not progress.batches:
            raise ValueError("there is nothing to draw: no rows were watched")
        return plot.draw(progress.batches, progress.log.table(), keys, ax)

    def _table(self) -> Table:
        columns = dask.compute(*(self[name] for name in self._names))
        return Table(dict(zip(self._names, map(np.asarray, columns), strict=True)))

    def _finished(self, job: Job) -> Progress:
        progress: Progress = self._run(job, None).compute()
        check_order(progress.monitor.skipped, progress.monitor.rows)
        return progress

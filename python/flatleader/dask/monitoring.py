"""The result of `monitor` on Dask. The partitions run in turn, and the keys share threads."""

import copy
import functools
from collections.abc import Callable, Hashable
from typing import Any, Self

import numpy as np

from flatleader._input.recognise import recognise
from flatleader._monitor import Monitor
from flatleader._monitor.incidents import Log
from flatleader._monitor.stream import check_order
from flatleader._monitor.watcher import OUTPUTS
from flatleader._table import Table
from flatleader.dask.scan import Job, Part, PerRow


class Progress:
    """A monitor, and the incidents that it has found. `names` are those of a dataframe."""

    def __init__(self, monitor: Monitor, names: list[Hashable] | None) -> None:
        self.monitor, self.names = monitor, names
        self.log = Log()

    def __copy__(self) -> Self:
        twin = type(self)(copy.copy(self.monitor), self.names)
        twin.log = copy.copy(self.log)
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


def _output(name: str, progress: Progress, part: Part) -> Any:
    return recognise(part.x).wrap(np.asarray(progress.update(part)[name], np.float64))


class Monitoring:
    """What `monitor` finds. Indexing gives a lazy collection, and `incidents` computes."""

    def __init__(
        self, run: Callable[..., Any], fresh: Progress, is_keyed: bool, is_wide: bool
    ) -> None:
        self._run = functools.partial(run, Job(fresh, None, copy.copy, Progress.update, is_keyed))
        self._names = ("alert", "tail") if is_wide else OUTPUTS

    def __getitem__(self, name: str) -> Any:
        """One of the per-row results, with the rows and the partitions of the input."""
        if name not in self._names:
            raise KeyError(f"there is no column {name!r}, only {', '.join(self._names)}")
        results = self._run(PerRow(functools.partial(_output, name), needs_totals=True))
        return results > 0 if name == "alert" else results

    def __repr__(self) -> str:
        return f"Monitoring on Dask: the lazy columns {', '.join(self._names)}, and incidents"

    @functools.cached_property
    def incidents(self) -> Table:
        """The table of incidents. With `order_by`, it numbers the rows in that order."""
        progress: Progress = self._run(None).compute()
        check_order(progress.monitor.skipped, progress.monitor.rows)
        return progress.log.table()

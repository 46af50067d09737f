"""What a monitor says of some rows."""

import functools
from collections.abc import Hashable
from typing import Any, Self

import numpy as np

from flatleader._monitor import incidents, plot
from flatleader._monitor.incidents import Incidents
from flatleader._monitor.plot import Batch, Trace
from flatleader._table import Table


class Monitoring(Table):
    """A table with a row for each row that was watched, and the incidents among them.

    `alert` is true on the row that opens an incident. `expected` is the forecast, and a value
    outside `lower` and `upper` is an incident by itself. `tail` is about the smallest `alpha` at
    which the row would be odd. All but `alert` are NaN for a row that was not judged.

    For a dataframe, `alert` and `tail` cover all its columns, the others have a column for each,
    and `column(name)` gives the results of one. Converted, those are such as `expected[name]`.

    Attributes:
        incidents: A `Table` of the incidents that these rows opened, in order.
        ongoing: The same for those that an earlier update opened, and these rows continue.
        skipped: The number of rows that had been seen before.
    """

    __module__ = "flatleader"
    __slots__ = ("_batch", "incidents", "ongoing", "skipped")

    _batch: Batch
    incidents: Incidents
    ongoing: Incidents
    skipped: int

    @classmethod
    def _holding(cls, batch: Batch, opened: Incidents, ongoing: Incidents) -> Self:
        each = [trace.results for trace in batch.traces.values()]
        columns = dict(each[0])
        if None not in batch.traces:
            columns = {name: np.column_stack([one[name] for one in each]) for name in columns}
            columns["alert"] = functools.reduce(np.fmax, [one["alert"] for one in each])
            columns["tail"] = functools.reduce(np.fmin, [one["tail"] for one in each])
        new = cls(columns | {"alert": columns["alert"] > 0})
        new._batch, new.incidents, new.ongoing = batch, opened, ongoing
        new.skipped = int(np.count_nonzero(np.isnan(columns["alert"])))
        return new

    def _flat(self) -> Table:
        columns: dict[str, Any] = {}
        for name, values in self._columns.items():
            headings = [f"{name}[{one}]" for one in self._batch.traces]
            columns |= (
                dict(zip(headings, values.T, strict=True)) if values.ndim > 1 else {name: values}
            )
        return Table(columns)

    def column(self, name: Hashable) -> Self:
        """The results of one column of a dataframe."""
        if name is None or name not in self._batch.traces:
            raise KeyError(f"no column named {name!r} was watched")
        opened, ongoing = (incidents.of_column(one, name) for one in (self.incidents, self.ongoing))
        traces: dict[Hashable, Trace] = {None: self._batch.traces[name]}
        return self._holding(self._batch._replace(traces=traces), opened, ongoing)

    def plot(self, keys: Any = None, *, ax: Any = None) -> Any:
        """Draw each series in its expected band, with its incidents. This needs the extra `plot`.

        There is a panel for each key and column, up to 12, those with the worst incidents first.
        It returns the Matplotlib axes, or an array of them if there are several.

        Args:
            keys: A key or a list of them.
            ax: The axes to draw on, if there is only one panel.
        """
        shown = incidents.Log()
        shown.add(self.incidents)
        shown.add(self.ongoing)
        return plot.draw([self._batch], shown.table(), keys, ax)

    def _heading(self) -> str:
        count = len(self.incidents)
        skipped = f", {self.skipped:,} skipped" * bool(self.skipped)
        return f"{count:,} incident{'s' * (count != 1)} in {self._caption()}{skipped}"

    def __repr__(self) -> str:
        lines = repr(self.incidents).splitlines()[:-1] if len(self.incidents) else []
        return "\n".join([self._heading(), *lines])

    def _repr_html_(self) -> str:
        table = self.incidents._repr_html_() if len(self.incidents) else ""
        return f"<p>{self._heading()}</p>{table}"

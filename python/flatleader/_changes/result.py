"""The changes that were found, as a table."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flatleader._changes.data import Data
from flatleader._changes.plot import Found, draw, draw_panels
from flatleader._input.keys import Grouping
from flatleader._table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EVERY_KEY: Any = object()


class Changes(Table):
    """A `Table` with one row for each change, in order within each key.

    Rows are positions in the column that was given, from 0. The columns are:

    - `key`, with `by`;
    - `row` and, with `time`, `time`: the first row of the new segment;
    - `earliest` and `latest`: the range of plausible rows, at 95%; with `time` also
      `earliest_time` and `latest_time`;
    - `evidence`: the nats by which the code would be longer without this change;
    - `before` and `after`: the parameters of the segments on either side.

    Attributes:
        segments: A table of each segment's `key`, `first` and `last` rows, `n` and `params`.
        series: A table of each series' `key`, its number of `changes`, the `seasons` that were
            taken out, and whether it `wanders` like a random walk, so that only its main turns
            are reported.
        outliers: The rows that were set aside.
        family: The label of the family, or None.
    """

    __module__ = "flatleader"
    __slots__ = ("_data", "_found", "family", "outliers", "segments", "series")

    def __init__(
        self, found: Found, groups: Grouping | None, data: Data, family: str | None
    ) -> None:
        sizes, params = found["segments"], np.fromiter(found["params"], object)
        counts = np.maximum(sizes - 1, 0)
        # Every segment but the first of its series begins with a change.
        later = np.delete(np.arange(len(params)), (sizes.cumsum() - sizes)[sizes > 0])

        columns = {"row": found["row"]}
        if data.times:
            columns["time"] = data.time_of(found["row"])
        columns |= {"earliest": found["earliest"], "latest": found["latest"]}
        if data.times:
            columns |= {f"{n}_time": data.time_of(found[n]) for n in ("earliest", "latest")}
        columns |= {
            "evidence": found["evidence"],
            "before": params[later - 1],
            "after": params[later],
        }
        table = _table(groups, counts, columns)
        super().__init__(table._columns, table._originals)

        spans = {name: found[name] for name in ("first", "last", "n")}
        self.segments = _table(groups, sizes, spans | {"params": params})
        notes = {"changes": counts, "seasons": found["seasons"], "wanders": found["wanders"] > 0}
        self.series = _table(groups, np.ones_like(sizes), notes)
        self.outliers: NDArray[np.int64] = np.sort(found["outliers"])
        self.family, self._found, self._data = family, found, data

    def plot(self, ax: "Axes | None" = None, *, key: Any = _EVERY_KEY) -> Any:
        """Draw the series with its segments, and each change within its plausible rows.

        It returns the Matplotlib axes. With `by`, it draws the series of `key`, or else a new
        figure of the twelve with the most evidence, and then returns a list of axes.
        """
        if "key" not in self.columns:
            if key is not _EVERY_KEY:
                raise ValueError("these changes have no keys: they were found without by")
            return draw(self._data, self._found, 0, ax)
        keys = self.series.to_dict()["key"]
        if key is _EVERY_KEY and ax is None:
            return draw_panels(self._data, self._found, keys)
        if key is _EVERY_KEY:
            raise ValueError("pass key= to say which series to draw on these axes")
        if key not in keys:
            raise KeyError(f"there is no key {key!r}")
        return draw(self._data, self._found, keys.index(key), ax, f"{key}: ")

    def _caption(self) -> str:
        if not len(self.segments):
            return "no values, so no change"
        notes = [f"{len(self) or 'no'} change{'s' * (len(self) > 1)}"]
        if "key" in self.columns:
            notes[0] += f" in {len(self.series):,} series"
        elif seasons := self.series["seasons"][0]:
            notes.append(f"season{'s' * (len(seasons) > 1)} taken out: {', '.join(seasons)}")
        if wandering := int(self.series["wanders"].sum()):
            who = f"{wandering:,} of them" if "key" in self.columns else "the series"
            notes.append(f"{who} wander{'s' * (wandering == 1)}, so only main turns count")
        return "; ".join(notes)


def _table(groups: Grouping | None, counts: NDArray[Any], columns: dict[str, Any]) -> Table:
    """A table that has so many rows for each group."""
    if groups is None:
        return Table(columns)
    return groups.table(columns, np.repeat(np.arange(len(groups)), counts))

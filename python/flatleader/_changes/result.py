"""The changes that were found, as a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._changes.data import Data
from flatleader._changes.plot import Found, draw, draw_panels
from flatleader._dated import DatedTable
from flatleader._display.axes import places_of
from flatleader._input.keys import Grouping
from flatleader._table import Table


class Changes(DatedTable):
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
        super().__init__(table._columns, table._originals, data.times.zone if data.times else None)

        spans = {name: found[name] for name in ("first", "last", "n")}
        self.segments = _table(groups, sizes, spans | {"params": params})
        notes = {"changes": counts, "seasons": found["seasons"], "wanders": found["wanders"] > 0}
        self.series = _table(groups, np.ones_like(sizes), notes)
        self.outliers: NDArray[np.int64] = np.sort(found["outliers"])
        self.family, self._found, self._data = family, found, data

    def plot(self, keys: Any = None, *, ax: Any = None) -> Any:
        """Draw the series with its segments, and each change within its plausible rows.

        It returns the Matplotlib axes, or an array of them if there are several.

        Args:
            keys: A key or a list of them; by default the twelve with the most evidence.
            ax: The axes to draw on, if there is only one panel.
        """
        if "key" not in self.columns:
            if keys is not None:
                raise ValueError("these changes have no keys: they were found without by")
            return draw(self._data, self._found, 0, ax)
        known = self.series.to_dict()["key"]
        chosen = None if keys is None else places_of(keys, known)
        if chosen and len(chosen) == 1:
            return draw(self._data, self._found, chosen[0], ax, f"{known[chosen[0]]}: ")
        if ax is not None:
            raise ValueError("ax takes one series: choose it with keys=")
        axes = draw_panels(self._data, self._found, known, chosen)
        return np.array(axes) if len(axes) > 1 else axes[0]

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

"""Tables of incidents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from flatleader._dated import DatedTable
from flatleader._input.keys import as_column
from flatleader._input.times import labels
from flatleader._table import Table

SILENCE = "stopped reporting"

Found = dict[str, Any]
"""One column's incidents as the crate gives them, with `column` and `label`. Empty if none."""

_TYPES = {"is_new": bool, "row": np.int64, "start_row": np.int64, "end_row": np.int64}


@dataclass(frozen=True, slots=True)
class Form:
    """What decides the columns of a table of incidents. `time` is a `Times.kind`."""

    is_keyed: bool
    is_frame: bool
    has_labels: bool
    time: str | None
    zone: str | None


class Incidents(DatedTable):
    """A table with a row for each incident."""

    __slots__ = ()

    def to_polars(self) -> Any:
        # With no incident, these would have no type, and would not join those of another batch.
        return super().to_polars().cast({name: str for name in ("kind", "label") if name in self})


def tables(found: Sequence[Found], form: Form) -> tuple[Incidents, Incidents]:
    """The incidents that are new, and those that were reported before."""
    found = [one for one in found if one]

    def column(name: str) -> Any:
        if name in ("key", "column", "kind", "label"):
            values = [value for one in found for value in one[name]]
            return as_column(values) if name == "key" else np.fromiter(values, object)
        return np.concatenate([np.empty(0, _TYPES.get(name, float)), *(one[name] for one in found)])

    names = [*["key"] * form.is_keyed, *["column"] * form.is_frame, "kind"]
    columns = {name: column(name) for name in [*names, *["label"] * form.has_labels]}
    if form.time:
        columns |= {name: labels(column(name), form.time) for name in ("time", "start", "end")}
    else:
        columns |= {"row": column("row"), "start": column("start_row"), "end": column("end_row")}
    names = ["expected", "seen", "severity", *["row", "start_row", "end_row"] * bool(form.time)]
    columns |= {name: column(name) for name in names}
    is_new = column("is_new")
    opened, ongoing = (
        _ranked(columns, np.flatnonzero(own), form.zone) for own in (is_new, ~is_new)
    )
    return opened, ongoing


def without_silences(found: Found) -> Found:
    """For a dataframe's later columns, which fall silent together with the first."""
    kept = np.flatnonzero([kind != SILENCE for kind in found.get("kind", [])])
    return {
        name: values[kept]
        if isinstance(values, np.ndarray)
        else [values[i] for i in kept if values]
        for name, values in found.items()
    }


def _ranked(columns: Mapping[str, Any], rows: Any, zone: str | None) -> Incidents:
    """These rows in the order of their reports, with their ranks after their severities."""
    rows = rows[np.argsort(columns["row"][rows], kind="stable")]
    result = {}
    for name, values in columns.items():
        if name != "rank":
            result[name] = values[rows]
        if name == "severity":
            result["rank"] = np.argsort(np.argsort(-result[name], kind="stable")) + 1
    return Incidents(result, None, zone)


class Log:
    """The incidents that consecutive batches opened, each as the last of them left it."""

    def __init__(self) -> None:
        self._latest: dict[tuple[Any, ...], dict[str, Any]] = {}
        self._types: dict[str, Any] = {}
        self._zone: str | None = None

    def __copy__(self) -> Self:
        twin = type(self)()
        twin._latest, twin._types, twin._zone = dict(self._latest), self._types, self._zone
        return twin

    def add(self, opened: Incidents, ongoing: Incidents | None = None) -> None:
        self._zone = opened._zone or self._zone
        if not self._latest or len(opened.columns) > len(self._types):
            self._types = {name: opened[name].dtype for name in opened}
        for table in opened, ongoing:
            for row in table.rows() if table else []:
                start = row.get("start_row", row["start"])
                identity = str(row.get("key")), row.get("column"), row["row"], start
                if table is opened or identity in self._latest:
                    self._latest[identity] = row

    def table(self) -> Table:
        columns = {}
        for name, kind in self._types.items():
            values = [row.get(name) for row in self._latest.values()]
            columns[name] = as_column(values) if name == "key" else np.fromiter(values, kind)
        return _ranked(columns, np.arange(len(self._latest)), self._zone) if columns else Table({})


def of_column(table: Incidents, name: Any) -> Incidents:
    """The incidents of one column of a dataframe. A silence is of them all."""
    rows = np.flatnonzero([own is None or own == name for own in table["column"]])
    return _ranked(
        {heading: table[heading] for heading in table if heading != "column"}, rows, table._zone
    )

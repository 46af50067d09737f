"""Copy a table's rows with the columns that a learner adds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from flatleader.cli.errors import tell
from flatleader.cli.follow import follow
from flatleader.cli.read import Batch, Columns, Source
from flatleader.cli.signals import Stopped
from flatleader.cli.spelling import check_width, takes_text
from flatleader.cli.state import Learner
from flatleader.cli.write import Destination, Format, as_column, unused_name
from flatleader.families import Family


@dataclass(frozen=True)
class Findings:
    """What a learner makes of a batch."""

    columns: Mapping[str, NDArray[Any]]
    """The columns to add, NaN where there is no value."""
    alerts: NDArray[np.bool] | None = None
    """The rows to keep, if not all."""
    forecasts: NDArray[np.float64] | None = None
    """A column that is NaN where a row had no forecast, if the user is to hear of those."""


def annotate(
    source: Source,
    destination: Destination,
    state: Path | None,
    fresh: Learner,
    find: Callable[[Learner, Batch], Findings],
    columns: Columns | None = None,
    *,
    learn: bool = True,
    labelled: bool = False,
) -> None:
    """Write each row with what `find` makes of it. The other arguments are those of `follow`."""
    family = getattr(fresh, "family", None)
    if isinstance(family, Family):
        check_width(family, source.column)
    format, unforecast = destination.chosen_format(piped="csv"), _Unforecast(source.is_live)

    def step(learner: Learner, batch: Batch) -> pa.RecordBatch:
        findings = find(learner, batch)
        unforecast.count(batch, findings)
        return _annotated(batch, findings, format)

    try:
        follow(
            source,
            destination,
            state,
            fresh,
            step,
            columns,
            every_column=True,
            labelled=labelled or (isinstance(family, Family) and takes_text(family)),
            learn=learn,
        )
    except Stopped:
        unforecast.report()
        raise
    unforecast.report()


class _Unforecast:
    """Counts the rows that have a value but no forecast, so that silence is not taken for calm."""

    def __init__(self, is_live: bool) -> None:
        self._rows = self._count = self._told = 0
        self._is_live, self._is_alerting = is_live, False

    def count(self, batch: Batch, findings: Findings) -> None:
        if findings.forecasts is None:
            return
        values = batch.outcomes[np.isnan(findings.forecasts)]
        is_missing = np.equal(values, None) if values.dtype == object else np.isnan(values)  # type: ignore[call-overload]
        self._count += int((~is_missing.any(axis=tuple(range(1, values.ndim)))).sum())
        self._rows += len(batch)
        self._is_alerting = findings.alerts is not None
        # A pipe may never end.
        if self._is_live and self._is_alerting and self._count >= max(100, 10 * self._told):
            self.report()

    def report(self) -> None:
        # Where every row is written, empty cells show an ordinary warm-up.
        if self._count > self._told and (self._is_alerting or 2 * self._count > self._rows):
            effect = "could not alert" if self._is_alerting else "no loss"
            tell(
                f"{self._count:,} of {self._rows:,} rows had no forecast, and so {effect}: "
                "a series has none in its warm-up"
            )
            self._told = self._count


def _annotated(batch: Batch, findings: Findings, format: Format) -> pa.RecordBatch:
    rows, columns, names = batch.rows, findings.columns, batch.rows.schema.names
    for place, text in batch.numerals.items():
        cells = text if format in ("csv", "tsv", "table") else text.cast(pa.float64())
        rows = rows.set_column(place, names[place], cells)
    if findings.alerts is not None:
        kept = np.flatnonzero(findings.alerts)
        number = unused_name("row", names)
        rows = rows.take(kept).add_column(0, number, pa.array(batch.first_row + kept))
        columns = {name: values[kept] for name, values in columns.items()}
    for name, values in columns.items():
        heading, cells = as_column(name, values, format)
        names.append(unused_name(heading, names))
        rows = rows.append_column(names[-1], cells)
    return rows

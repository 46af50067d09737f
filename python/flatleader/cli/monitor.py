"""`flatleader monitor`: the incidents in one column or several."""

import dataclasses
from collections import deque
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Annotated, Any

import numpy as np
import pyarrow as pa
import typer

from flatleader._errors import require
from flatleader._files import replacing, sync
from flatleader._monitor import Monitor
from flatleader._monitor import plot as drawing
from flatleader._monitor.incidents import Incidents, Log
from flatleader._monitor.stream import check_order
from flatleader._table import Table
from flatleader.cli.calendar import Calendar
from flatleader.cli.errors import Refusal, blaming, tell
from flatleader.cli.follow import follow
from flatleader.cli.images import image_format
from flatleader.cli.options import Sizes
from flatleader.cli.read import Batch, Source, Times
from flatleader.cli.state import State
from flatleader.cli.write import Destination, Format, check_distinct, result_rows

FOUND = 3
"""The exit status of `--fail`. 1 and 2 are for errors."""


def monitor(
    source: Source,
    *,
    label: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Watch this column too, as labels though it has numbers."
        ),
    ] = None,
    times: Times,
    calendar: Calendar,
    alpha: Annotated[
        float, typer.Option(metavar="P", help="The rate of false incidents for each row.")
    ] = 1e-4,
    state: State = None,
    now: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="At the end, report the series that are late by then."),
    ] = None,
    fail: Annotated[
        bool, typer.Option("--fail", help=f"Exit with status {FOUND} if there is an incident.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the series: .png, .svg or .pdf.")
    ] = None,
    sizes: Sizes,
    destination: Destination,
) -> None:
    """Write the incidents in a column: spikes, dips, shifts, stuck values and silences.

    Repeat --column to watch several. From a pipe, each incident is written as soon as it is clear.
    """
    if label:
        source = dataclasses.replace(
            source, column=list(dict.fromkeys([*(source.column or []), *label]))
        )
    if sizes.exposure and sizes.trials:
        raise Refusal("give --exposure or --trials, not both")
    check_distinct(input=source.paths, output=destination.path, state=state, plot=plot)
    fresh = Monitor(season=calendar.seasons(), alpha=alpha)
    run = _Run(source, calendar, destination.chosen_format("csv"), plot, _now(now, times, source))
    columns = {"time": times, **sizes.columns()}

    with replacing(plot) if plot else nullcontext() as plot_file:

        def finish(stream: Monitor) -> pa.RecordBatch:
            if run.skipped and state is None:
                check_order(run.skipped, run.rows, warn=False)
            return run.finish(stream, plot_file)

        labelled = frozenset(label or ())
        follow(
            source, destination, state, fresh, run.step, columns, finish=finish, labelled=labelled
        )
    if run.skipped:
        tell(f"skipped {run.skipped:,} of {run.rows:,} rows: their times had been seen")
    if fail and run.count:
        raise typer.Exit(FOUND)


def _now(text: str | None, times: Times, source: Source) -> Any:
    if text is None:
        return None
    if times.time is None:
        raise Refusal("--now needs --time")
    try:
        return Times("now", times.day_first).reader(source)(pa.array([text]), None)
    except ValueError as error:
        raise Refusal(f"--now: {error}") from None


class _Run:
    """One run's incidents. From files they are written at the end, when their extent is known."""

    def __init__(
        self, source: Source, calendar: Calendar, format: Format, plot: Path | None, now: Any
    ) -> None:
        self._by, self._is_live, self._format, self._now = source.by, source.is_live, format, now
        self._plot, self._figure = plot, None
        if plot:
            image_format(plot)
            self._figure = require("matplotlib.figure", "plot").Figure(layout="constrained")
        self._calendar = calendar
        self._log, self._none = Log(), Incidents({}, None, None)
        self._drawn: deque[drawing.Batch] = deque()
        self._first_row = 0
        self.rows = self.skipped = self.count = 0

    def step(self, stream: Monitor, batch: Batch) -> pa.RecordBatch | None:
        self._first_row = stream.rows - self.rows
        x: Any = batch.outcomes
        if x.ndim > 1:
            # Numbers that share an array with labels are objects.
            x = {
                name: own.astype(float) if len(own) and isinstance(own[0], float) else own
                for name, own in zip(batch.names, x.T, strict=True)
            }
        zone = self._calendar.zone or stream._given.get("zone")
        inputs = dataclasses.replace(self._calendar, zone=zone).inputs(batch)
        found = stream.update(x, batch.keys, **inputs)
        self.rows, self.skipped = self.rows + len(batch), self.skipped + found.skipped
        self.count += len(found.incidents)
        self._none = Incidents({n: found.incidents[n][:0] for n in found.incidents}, None, zone)
        if self._plot or not self._is_live:
            self._log.add(found.incidents, found.ongoing)
        if self._plot and len(batch):
            drawing.keep(self._drawn, found._batch)
        return self._written(found.incidents) if self._is_live and len(found.incidents) else None

    def finish(self, stream: Monitor, plot_file: IO[bytes] | None) -> pa.RecordBatch:
        late = stream.advance(self._now) if self._now is not None and stream.rows else self._none
        self.count += len(late)
        self._log.add(late)
        table = self._log.table()
        if self._figure and self._plot and plot_file:
            if not self._drawn:
                raise Refusal("there is nothing to draw: the input has no rows")
            drawing.draw(self._drawn, table, figure=self._figure)
            with blaming(self._plot):
                self._figure.savefig(plot_file, format=image_format(self._plot))
                sync(plot_file)
        return self._written(late if self._is_live else table)

    def _written(self, table: Table) -> pa.RecordBatch:
        """Rows count from 1 within this run. A pipe's incidents have no end or rank yet."""
        left_out = ["start_row", "end_row", *["end", "rank", "label"] * self._is_live]
        columns: dict[str, Any] = {name: table[name] for name in table if name not in left_out}
        if self._is_live:  # Its columns must not change when the first label comes.
            columns["label"] = table["label"] if "label" in table else [None] * len(table)
        for name, values in columns.items():
            if name in ("kind", "column", "label"):
                columns[name] = pa.array(values, pa.string())
            elif name == "row" or (name in ("start", "end") and "time" not in table):
                columns[name] = values + (1 - self._first_row)
            elif (
                values.dtype.kind == "M"
                and self._is_live
                and not self._none._zone
                and self._format not in ("parquet", "feather")
            ):
                texts = [text.removesuffix(".000000") for text in np.datetime_as_string(values)]
                columns[name] = pa.array([text.replace("T", " ") for text in texts], pa.string())
        return result_rows(columns, self._by, self._format, self._none._zone)

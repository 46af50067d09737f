"""Copy a table's rows with columns added, and keep a learner's state from run to run."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import pyarrow as pa
import typer
from numpy.typing import NDArray

from flatleader._errors import InvalidValue
from flatleader._evidence import ConfidenceSequence, Evidence
from flatleader._files import replacing, sync
from flatleader._predictor import Predictor
from flatleader.cli import figures
from flatleader.cli.errors import Refusal, blaming
from flatleader.cli.read import Batch, Source, read_batches
from flatleader.cli.spelling import check_width, takes_text
from flatleader.cli.write import Destination, check_distinct, row_writer, unused_name

Learner = TypeVar("Learner", Predictor, Evidence, ConfidenceSequence)
State = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Resume from this file if it exists, and save to it."),
]


@dataclass(frozen=True)
class Findings:
    """The columns to add to a batch, NaN where there is no value, and which rows to keep."""

    columns: Mapping[str, NDArray[np.float64]]
    alerts: NDArray[np.bool] | None = None


def annotate(
    source: Source,
    destination: Destination,
    state: Path | None,
    fresh: Learner,
    find: Callable[[Learner, Any, Any], Findings],
) -> None:
    """Write each row with what `find` makes of the learner, the outcomes and the keys.

    The learner is `fresh`, or the one saved in `state`. Files change only if all goes well.
    """
    check_distinct(input=source.path, output=destination.path, state=state)
    format = destination.chosen_format(piped="csv")
    check_width(fresh.family, source.column)
    learner = _resumed(fresh, state, source) if state and state.exists() else fresh
    with (
        # Opened first, to fail early, and replaced last, so that no row is learnt but not written.
        replacing(state) if state else nullcontext() as state_file,
        read_batches(
            source,
            every_column=True,
            labelled=takes_text(fresh.family),
            progress=not destination.on_terminal,
        ) as batches,
        destination.open() as stream,
    ):
        with row_writer(stream, format) as write:
            for batch in batches:
                try:
                    findings = find(learner, batch.outcomes, batch.keys)
                except InvalidValue as error:
                    raise batch.refusal(error.row, f"{error.value} {error.reason}") from None
                write(_annotated(batch, findings, for_people=format == "table"))
        if state_file:
            with blaming(state):
                state_file.write(learner.to_json().encode())
                sync(state_file)


def _resumed(fresh: Learner, state: Path, source: Source) -> Learner:
    """The saved learner, which must be the one that the options describe."""
    saved = type(fresh).load(state)
    if saved.spec != fresh.spec:
        other = "other options" if saved.family == fresh.family else saved.family.label
        raise Refusal(f"{state} was saved with {other}: repeat that command, or name a new --state")
    if saved.is_keyed != bool(source.by):
        raise Refusal(f"{state} was saved {'with' if saved.is_keyed else 'without'} --by")
    return saved


def _annotated(batch: Batch, findings: Findings, for_people: bool) -> pa.RecordBatch:
    rows, columns = batch.rows, findings.columns
    if findings.alerts is not None:
        kept = np.flatnonzero(findings.alerts)
        number = unused_name("row", rows.schema.names)
        rows = rows.take(kept).add_column(0, number, pa.array(batch.first_row + kept))
        columns = {name: values[kept] for name, values in columns.items()}
    for name, values in columns.items():
        column = pa.array(values, mask=np.isnan(values))
        if for_people:
            name, show = figures.SHOWN[name]
            column = pa.array(["" if x is None else show(x) for x in column.to_pylist()], "string")
        rows = rows.append_column(unused_name(name, rows.schema.names), column)
    return rows

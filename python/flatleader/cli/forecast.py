"""`flatleader forecast`: the mean and the quantiles of the next rows, for each key."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
import typer

from flatleader import _forecasting
from flatleader._errors import InvalidValue
from flatleader._forecasts import Forecasts
from flatleader._horizon import QUANTILES
from flatleader._input.keys import group
from flatleader._input.source import Frame
from flatleader._predictor import Predictor
from flatleader._table import Table
from flatleader.cli.calendar import Calendar
from flatleader.cli.errors import Refusal, quote, tell
from flatleader.cli.follow import follow
from flatleader.cli.future import Future
from flatleader.cli.images import image_format, save_plot
from flatleader.cli.options import Given
from flatleader.cli.read import Batch, Source, Times, read_whole
from flatleader.cli.spelling import check_width, parse_family
from flatleader.cli.state import State
from flatleader.cli.write import Destination, check_distinct, result_rows, write_result


@dataclass(frozen=True)
class OptionalSource(Source):
    """With a saved state there need be no file."""

    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE...]", help="The past rows. With --state they are optional."),
    ] = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        object.__setattr__(self, "files", self.files or [])
        super().__post_init__()


def forecast(
    source: OptionalSource,
    *,
    horizon: Annotated[int, typer.Option(min=1, metavar="N", help="How many rows ahead.")] = 12,
    quantiles: Annotated[
        list[str] | None,
        typer.Option(
            "--quantiles", "--quantile", "-q", metavar="P,P,...", help="0.1,0.5,0.9 by default."
        ),
    ] = None,
    cumulative: Annotated[
        bool, typer.Option("--cumulative", help="Forecast the total up to each step.")
    ] = False,
    family: Annotated[
        str,
        typer.Option("--family", "-f", metavar="FAMILY", help="auto, or one of independent rows."),
    ] = "auto",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the first keys' fan charts.")
    ] = None,
    future: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The exposure, trials and covariates of each step, or of each key and step.",
            rich_help_panel="Known beforehand",
        ),
    ] = None,
    state: State = None,
    times: Times,
    calendar: Calendar,
    given: Given,
    destination: Destination,
) -> None:
    """Write the mean and the quantiles of the next rows. Keys borrow from each other.

    Repeat --column for a file with a series in each column.
    """
    asked: dict[str, Any] = {
        "horizon": horizon,
        "quantiles": _levels(quantiles),
        "cumulative": cumulative,
    }
    if plot:
        image_format(plot)
    if not source.files and state is None:
        raise Refusal("name a file of past rows, or a --state that has learnt them")
    read = [*source.paths, *([Path(future)] if future else [])]
    check_distinct(input=read, output=destination.path, state=state, plot=plot)
    ahead = Future(future, source, given, horizon) if future else None

    def of_predictor(predictor: Predictor) -> Forecasts:
        if ahead:
            asked["future"] = ahead.inputs(predictor.score["key"] if predictor.is_keyed else ())
        return predictor.forecast(**asked)

    def finished(table: Forecasts) -> Table:
        if np.isnan(table["mean"]).all():
            raise Refusal("there are too few outcomes to make a forecast")
        if lacking := int(np.isnan(table["mean"]).sum()) // horizon:
            tell(f"{lacking:,} of the keys had too few outcomes for a forecast")
        if plot:
            save_plot(table, plot)
        return table._flat()

    if state and not source.files:
        saved = Predictor.load(state)
        if calendar.season and saved.family != Predictor(family, season=calendar.seasons()).family:
            raise Refusal(f"{state} was saved with {saved.family.label}: leave out --season")
        table = of_predictor(saved)
        return write_result(
            destination, finished(table), _key_names(state, table), zone=table._zone
        )

    fresh = Predictor(parse_family(family), season=calendar.seasons())
    is_wide = len(source.column or []) > 1
    if is_wide and (state or source.by or given != Given()):
        raise Refusal(
            "several --column options go with no --by, --state, --exposure, --trials or "
            "--covariate: forecast one column at a time"
        )
    check_width(fresh.family, None)
    columns = {**given.columns(), "time": times}
    if state or given.covariate or given.category:

        def step(predictor: Predictor, batch: Batch) -> None:
            predictor.learn(batch.outcomes, batch.keys, **calendar.inputs(batch, predictor))

        def finish(predictor: Predictor) -> pa.RecordBatch:
            table = of_predictor(predictor)
            return result_rows(
                finished(table), source.by, destination.chosen_format("csv"), table._zone
            )

        follow(source, destination, state, fresh, step, columns, finish=finish)
        return
    # With nothing to save, the rows take far less memory than a state for each key would.
    batch = read_whole(source, columns)
    x: Any = batch.outcomes
    if is_wide:
        x = Frame(list(zip(batch.names, x.T, strict=True)), len(batch), np.asarray)
    by = None if batch.keys is None else group(batch.keys)
    if ahead:
        asked["future"] = ahead.inputs(() if by is None else by.keys)
    try:
        table = _forecasting.forecast(
            x, by=by, family=fresh.family, **asked, **calendar.inputs(batch)
        )
    except InvalidValue as error:
        if is_wide:  # The columns lie end to end.
            place, row = divmod(error.row, len(batch))
            batch = replace(batch, names=batch.names[place : place + 1])
            error = InvalidValue(row, error.value, error.reason)
        raise batch.blame(error, columns) from None
    write_result(
        destination, finished(table), ["column"] if is_wide else source.by, zone=table._zone
    )


def _levels(texts: list[str] | None) -> list[float]:
    try:
        levels = [float(part) for text in texts or [] for part in text.split(",")]
    except ValueError:
        levels = [np.nan]
    if not all(0 < level < 1 for level in levels):
        given = quote(",".join(texts or []))
        raise Refusal(f"--quantiles takes numbers between 0 and 1, such as 0.1,0.9, not {given}")
    return levels or list(QUANTILES)


def _key_names(state: Path, table: Forecasts) -> list[str] | None:
    """The columns that the keys came from, if the state has recorded them."""
    if "key" not in table.columns:
        return None
    first = table["key"][0]
    width = len(first) if isinstance(first, tuple) else 1
    try:
        names = list(map(str, json.loads(state.read_bytes())["metadata"]["columns"]["by"]))
    except (KeyError, TypeError):
        names = []
    numbered = [f"key{place + 1}" for place in range(width)] if width > 1 else ["key"]
    return names if len(names) == width else numbered

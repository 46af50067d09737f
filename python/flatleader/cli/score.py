"""`flatleader score`: each row with its loss, or only the surprising rows."""

import math
from typing import Annotated

import typer

from flatleader._model import seasonal
from flatleader._predictor import Predictor
from flatleader._tails import Side
from flatleader.cli.annotate import Findings, annotate
from flatleader.cli.calendar import Calendar
from flatleader.cli.errors import Refusal
from flatleader.cli.options import FamilyText, Forecasts, Given, probability
from flatleader.cli.read import Batch, Source, Times
from flatleader.cli.spelling import parse_family
from flatleader.cli.state import State
from flatleader.cli.write import Destination


def score(
    source: Source,
    *,
    family: FamilyText,
    alert: Annotated[
        float | None,
        typer.Option(
            metavar="P", callback=probability, help="Keep only rows with a tail of at most P."
        ),
    ] = None,
    side: Annotated[
        Side | None, typer.Option(help="The tail that --alert watches; both by default.")
    ] = None,
    robust: Annotated[
        bool, typer.Option(help="Keep one wild value from hiding or causing later alerts.")
    ] = True,
    learn: Annotated[
        bool, typer.Option(help="Or judge every row by --state alone, and leave that as it is.")
    ] = True,
    state: State = None,
    times: Times,
    calendar: Calendar,
    given: Given,
    forecasts: Forecasts,
    destination: Destination,
) -> None:
    """Write each row with its loss, forecast from the rows before it."""
    if side and alert is None:
        raise Refusal("--side needs --alert; pass --alert 1 to keep every row that has a tail")
    if not (learn or state):
        raise Refusal("--no-learn needs --state: a file that has learnt the rows to compare with")
    fresh = Predictor(seasonal(parse_family(family), calendar.seasons()), **forecasts.options())
    # Saved state may raise alerts in a later run, so it too must keep wild values aside.
    is_watched = alert is not None or (state is not None and fresh._model.native.is_ordered)

    def find(predictor: Predictor, batch: Batch) -> Findings:
        x, keys, inputs = batch.outcomes, batch.keys, calendar.inputs(batch, predictor)
        if is_watched:
            losses, log_tails = predictor.watch(
                x, keys, side or "both", robust=robust, learn=learn, **inputs
            )
        else:
            losses = predictor._per_row(x, "losses", keys, inputs, (robust, learn))
        if alert is None:
            return Findings({"loss": losses}, forecasts=losses)
        columns = {"loss": losses, "log_tail": log_tails}
        return Findings(columns, log_tails <= math.log(alert), forecasts=log_tails)

    annotate(
        source, destination, state, fresh, find, {**given.columns(), "time": times}, learn=learn
    )

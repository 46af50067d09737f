"""`flatleader score`: each row with its loss, or only the surprising rows."""

import math
from typing import Annotated

import typer

from flatleader._predictor import Predictor
from flatleader._tails import Side
from flatleader.cli.annotate import Findings, annotate
from flatleader.cli.errors import Refusal
from flatleader.cli.options import FamilyText, Forecasts, Given, probability
from flatleader.cli.read import Batch, Source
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
    state: State = None,
    given: Given,
    forecasts: Forecasts,
    destination: Destination,
) -> None:
    """Write each row with its loss, forecast from the rows before it."""
    if side and alert is None:
        raise Refusal("--side needs --alert; pass --alert 1 to keep every row that has a tail")

    def find(predictor: Predictor, batch: Batch) -> Findings:
        if alert is None:
            losses = predictor.update(batch.outcomes, batch.keys, **batch.columns)
            return Findings({"loss": losses}, forecasts=losses)
        losses, log_tails = predictor.watch(
            batch.outcomes, batch.keys, side=side or "both", **batch.columns
        )
        columns = {"loss": losses, "log_tail": log_tails}
        return Findings(columns, log_tails <= math.log(alert), forecasts=log_tails)

    fresh = Predictor(parse_family(family), **forecasts.options())
    annotate(source, destination, state, fresh, find, given.columns())

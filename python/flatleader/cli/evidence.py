"""`flatleader evidence`: a running test of a family, valid however often it is read."""

import math
from typing import Annotated

import typer

from flatleader._evidence import Evidence
from flatleader.cli.annotate import Findings, annotate
from flatleader.cli.calendar import Calendar
from flatleader.cli.options import Forecasts, Given, probability
from flatleader.cli.read import Batch, Source, Times
from flatleader.cli.spelling import parse_family
from flatleader.cli.state import State
from flatleader.cli.write import Destination


def evidence(
    source: Source,
    *,
    against: Annotated[
        str,
        typer.Option("--against", "--family", "-f", metavar="FAMILY", help="The family to test."),
    ],
    using: Annotated[
        str | None,
        typer.Option(metavar="FAMILY", help="The rival. By default, a mixture of many."),
    ] = None,
    alert: Annotated[
        float | None,
        typer.Option(
            metavar="P", callback=probability, help="Keep only rows that refute it at level P."
        ),
    ] = None,
    state: State = None,
    times: Times,
    calendar: Calendar,
    given: Given,
    forecasts: Forecasts,
    destination: Destination,
) -> None:
    """Write each row with the evidence so far against a family."""

    def find(test: Evidence, batch: Batch) -> Findings:
        log_e = test.update(batch.outcomes, batch.keys, **calendar.inputs(batch, test._predictor))
        return Findings({"log_e": log_e}, None if alert is None else log_e >= -math.log(alert))

    rival = parse_family(using) if using else None
    options = forecasts.options() | {"season": calendar.seasons()}
    fresh = Evidence(parse_family(against), rival, **options)
    annotate(source, destination, state, fresh, find, {**given.columns(), "time": times})

"""`flatleader confidence`: bounds on the mean that hold at every row at once."""

from typing import Annotated

import typer

from flatleader._evidence import ConfidenceSequence
from flatleader.cli.annotate import Findings, annotate
from flatleader.cli.options import FamilyText
from flatleader.cli.read import Batch, Source
from flatleader.cli.spelling import parse_family
from flatleader.cli.state import State
from flatleader.cli.write import Destination


def confidence(
    source: Source,
    *,
    family: FamilyText,
    level: Annotated[
        float, typer.Option(metavar="P", help="The probability that all the bounds hold.")
    ] = 0.95,
    state: State = None,
    destination: Destination,
) -> None:
    """Write each row with bounds on the mean, for a family with one parameter."""

    def find(sequence: ConfidenceSequence, batch: Batch) -> Findings:
        lower, upper = sequence.update(batch.outcomes, batch.keys)
        return Findings({"lower": lower, "upper": upper})

    annotate(source, destination, state, ConfidenceSequence(parse_family(family), level), find)

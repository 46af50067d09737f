"""`flatleader confidence`: bounds on the mean that hold at every row at once."""

from typing import Annotated, Any

import typer

from flatleader._evidence import ConfidenceSequence
from flatleader.cli.annotate import Findings, State, annotate
from flatleader.cli.options import FamilyText
from flatleader.cli.read import Source
from flatleader.cli.spelling import parse_family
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

    def find(sequence: ConfidenceSequence, outcomes: Any, keys: Any) -> Findings:
        lower, upper = sequence.update(outcomes, keys)
        return Findings({"lower": lower, "upper": upper})

    annotate(source, destination, state, ConfidenceSequence(parse_family(family), level), find)

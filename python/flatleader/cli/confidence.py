"""`flatleader confidence`: bounds on the mean that hold at every row at once."""

from typing import Annotated

import typer

from flatleader._evidence import ConfidenceSequence
from flatleader.cli.annotate import Findings, annotate
from flatleader.cli.errors import Refusal
from flatleader.cli.options import Sizes
from flatleader.cli.read import Batch, Source
from flatleader.cli.spelling import parse_family
from flatleader.cli.state import State
from flatleader.cli.write import Destination


def confidence(
    source: Source,
    *,
    family: Annotated[
        str | None,
        typer.Option("--family", "-f", metavar="FAMILY", help="normal, or one with one parameter."),
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="In place of a family: the range of the outcomes."),
    ] = None,
    level: Annotated[
        float, typer.Option(metavar="P", help="The probability that all the bounds hold.")
    ] = 0.95,
    state: State = None,
    sizes: Sizes,
    destination: Destination,
) -> None:
    """Write each row with bounds on the mean, or with --exposure or --trials on the rate."""
    if (family is None) == (bounds is None):
        raise Refusal("give either --family or --bounds")

    def find(sequence: ConfidenceSequence, batch: Batch) -> Findings:
        lower, upper = sequence.update(batch.outcomes, batch.keys, **batch.columns)
        return Findings({"lower": lower, "upper": upper})

    fresh = ConfidenceSequence(parse_family(family) if family else None, level, bounds=bounds)
    annotate(source, destination, state, fresh, find, sizes.columns())

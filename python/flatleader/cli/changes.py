"""`flatleader changes`: when a column changed, or each of its keys."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from flatleader import _changes
from flatleader._errors import InvalidValue
from flatleader.cli.calendar import Calendar
from flatleader.cli.errors import Refusal, tell
from flatleader.cli.images import image_format, save_plot
from flatleader.cli.options import Sizes
from flatleader.cli.read import Source, Times, read_whole
from flatleader.cli.spelling import check_width, parse_families, takes_text
from flatleader.cli.write import Destination, check_distinct, write_result


def changes(
    source: Source,
    *,
    family: Annotated[
        str | None,
        typer.Option(
            "--family",
            "-f",
            metavar="FAMILY",
            help="Find changes in this family's parameters, not in level, trend and spread.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the segments, as PNG, SVG or PDF.")
    ] = None,
    times: Times,
    calendar: Calendar,
    sizes: Sizes,
    destination: Destination,
) -> None:
    """Find when a column changed."""
    check_distinct(input=source.paths, output=destination.path, plot=plot)
    if plot:
        image_format(plot)
    seasons = calendar.seasons()
    families = [] if family is None else parse_families(family)
    if len(families) > 1:
        raise Refusal("--family takes one family")
    own = next(iter(families), None)
    if own is not None:
        check_width(own, source.column)
    elif len(source.column or []) > 1:
        raise Refusal("several --column options make a vector: name its --family, or give one")

    columns = {**sizes.columns(), "time": times}
    labelled = own == "categorical" or (own is not None and takes_text(own))
    is_open = own is None and sizes == Sizes()
    batch = read_whole(source, columns, labelled=None if is_open else labelled)
    try:
        found = _changes.changes(
            batch.outcomes, own, batch.keys, season=seasons, **calendar.inputs(batch)
        )
    except InvalidValue as error:
        raise batch.blame(error, columns) from None

    if plot:
        save_plot(found, plot)
    write_result(destination, _flattened(found), source.by, zone=found._zone)
    if not len(found) or destination.chosen_format("csv") == "table":
        tell(found._caption())


def _flattened(found: _changes.Changes) -> dict[str, Any]:
    """The changes with rows counted from 1, and two columns for each parameter."""
    columns: dict[str, Any] = {name: found[name] for name in found}
    sides = {
        side: [dict(_numbers(own)) for own in columns.pop(side)] for side in ("before", "after")
    }
    for name in ("row", "earliest", "latest"):
        columns[name] = columns[name] + 1
    # The names come from all segments, so that a result with no change has the same columns.
    for name in dict.fromkeys(n for own in found.segments["params"] for n, _ in _numbers(own)):
        for side, params in sides.items():
            columns[f"{name}_{side}"] = np.array([own.get(name, np.nan) for own in params], float)
    return columns


def _numbers(value: Any, name: str = "") -> Iterator[tuple[str, float]]:
    """Each number among some parameters, with a name such as `p[yes]`."""
    if not isinstance(value, dict | list):
        yield name, value
        return
    for label, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _numbers(part, f"{name}[{label}]" if name else str(label))

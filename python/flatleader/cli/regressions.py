"""`flatleader select` for rows that have exposure, trials, covariates or times."""

from typing import Any

from flatleader._errors import InvalidValue
from flatleader._score import format_params
from flatleader._selection import select
from flatleader._selection.reasons import from_one
from flatleader._table import Table
from flatleader.cli.calendar import Calendar
from flatleader.cli.ranking import as_json
from flatleader.cli.read import Columns, Source, read_whole
from flatleader.cli.terminal import printable
from flatleader.cli.write import Destination, write_result, write_text


def select_given(
    source: Source, columns: Columns, calendar: Calendar, destination: Destination, **keywords: Any
) -> None:
    """Read every row, and write the ranking, or the winner for each key."""
    batch, format = read_whole(source, columns), destination.chosen_format(piped="table")
    keywords |= calendar.inputs(batch)
    try:
        found = select(batch.outcomes, by=batch.keys, **keywords)
    except InvalidValue as error:
        raise batch.blame(error, columns) from None
    if source.by:
        table = {name: found[name] for name in found}
        if format == "json":
            fields = {"by": source.by if source.by[1:] else source.by[0], **found.to_dict()}
            with destination.open() as stream:
                return write_text(stream, as_json(fields, indent=2) + "\n")
        table["params"] = list(map(format_params, found["params"]))
        return write_result(destination, Table(table), source.by, "table")
    found.excluded = {name: from_one(why) for name, why in found.excluded.items()}
    if format not in ("table", "json"):
        ranking = {"model": found.codelengths, "codelength": found.codelengths.values()}
        return write_result(destination, Table(ranking))
    names = "criterion", "n", "missing", "best", "margin", "params", "codelengths", "excluded"
    text = "\n".join(map(printable, repr(found).split("\n")))
    if format == "json":
        text = as_json({name: getattr(found, name) for name in names}, indent=2)
    with destination.open() as stream:
        write_text(stream, text + "\n")

"""`flatleader select`: rank the distributions for a column, or for each of its keys."""

import copy
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from flatleader._files import replacing, sync
from flatleader._selection import Selector
from flatleader._selection.candidates import Criterion
from flatleader._selection.grid import Kind
from flatleader._selection.table import of_columns
from flatleader.cli import ranking
from flatleader.cli.calendar import Calendar
from flatleader.cli.censoring import Weighting
from flatleader.cli.errors import Refusal, blaming
from flatleader.cli.options import Forecasts, Given
from flatleader.cli.picture import Picture
from flatleader.cli.read import Source, Times, read_batches
from flatleader.cli.read.columns import names_of
from flatleader.cli.regressions import select_given
from flatleader.cli.spelling import check_width, parse_families, takes_text
from flatleader.cli.write import Destination, check_distinct


def select(
    source: Source,
    *,
    families: Annotated[
        list[str] | None,
        typer.Option(
            "--families",
            "--family",
            "-f",
            metavar="A,B",
            help="The candidates. By default they are chosen to suit the data.",
        ),
    ] = None,
    criterion: Annotated[
        Criterion,
        typer.Option(metavar="NAME", help="mdl, flattened, plugin, bayes, nml, ml, aic or bic."),
    ] = "mdl",
    means: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The range of the mean, for the criterion nml."),
    ] = None,
    p_values: Annotated[
        bool, typer.Option("--p-values", help="Also test each family. This takes far longer.")
    ] = False,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the leading fits, as PNG, SVG or PDF."),
    ] = None,
    plot_kind: Annotated[
        Kind, typer.Option(metavar="KIND", help="What --plot draws: density, qq or survival.")
    ] = "density",
    show_all: Annotated[
        bool, typer.Option("--all", help="List every family, and why each other was excluded.")
    ] = False,
    weighting: Weighting,
    subsets: Annotated[
        bool, typer.Option("--subsets", help="Also search among sets of the covariates.")
    ] = False,
    times: Times,
    calendar: Calendar,
    given: Given,
    forecasts: Forecasts,
    destination: Destination,
) -> None:
    """Rank distributions by how briefly they describe a column."""
    check_distinct(input=source.paths, output=destination.path, plot=plot)
    format = destination.chosen_format(piped="table")
    candidates = [family for text in families or [] for family in parse_families(text)]
    # Several columns are a vector only to a family that is named.
    is_each = len(source.column or []) > 1 and not candidates
    if is_each and (source.by or plot or "-" in source.files):
        raise Refusal(
            "several --column options are ranked in turn: give files, and no --by or --plot"
        )
    for family in candidates:
        check_width(family, source.column)
    inputs = {**given.columns(), "time": times}
    options = forecasts.options() | {"season": calendar.seasons()}
    if subsets or calendar.zone or any(map(names_of, inputs.values())):
        if is_each:
            raise Refusal("a selection with inputs takes one --column")
        if plot or means or p_values or any(map(names_of, weighting.columns().values())):
            raise Refusal("a selection with inputs takes no weights, plot, --means or --p-values")
        keywords = {
            "families": candidates or None,
            "criterion": criterion,
            "subsets": subsets or None,
        }
        return select_given(source, inputs, calendar, destination, **keywords, **options)
    labelled = candidates == ["categorical"] or any(map(takes_text, candidates))
    fresh = Selector(
        candidates or None, criterion=criterion, means=means, p_values=p_values, **options
    )
    picture = plot and Picture(plot, plot_kind)

    def ranked(source: Source) -> tuple[Any, list[str]]:
        selector, columns = copy.copy(fresh), weighting.columns()
        with read_batches(source, columns, labelled=labelled if candidates else None) as batches:
            for batch in batches:
                weighting.update(selector, batch)
        return selector.result(), batch.names

    with replacing(plot) if plot else nullcontext() as plot_file, destination.open() as stream:
        if is_each:
            each = [ranked(replace(source, column=[name])) for name in source.column or []]
            table = of_columns([(name, selection) for selection, [name] in each])
            return ranking.write_keys(table, list(table["key"]), ["column"], stream, format)
        result, names = ranked(source)
        if picture and plot_file:
            with blaming(plot):
                picture.draw(result, source.by, plot_file)
                sync(plot_file)
        if source.by:
            ranking.write_keys(result, names, source.by, stream, format)
        else:
            ranking.write_series(result, names, stream, format, is_full=show_all)

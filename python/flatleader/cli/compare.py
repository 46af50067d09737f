"""`flatleader compare`: the difference between two arms, valid however often it is read."""

import math
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import typer

from flatleader._compare import FIGURES, Comparison
from flatleader._compare.result import subtraction, verdict
from flatleader._errors import require
from flatleader._files import replacing, sync
from flatleader.cli.annotate import Findings, annotate
from flatleader.cli.errors import Refusal, blaming, tell
from flatleader.cli.follow import follow
from flatleader.cli.images import image_format
from flatleader.cli.options import Sizes
from flatleader.cli.read import Batch, Labels, Source
from flatleader.cli.spelling import parse_family
from flatleader.cli.state import State
from flatleader.cli.terminal import printable
from flatleader.cli.write import Destination, check_distinct, result_rows

_MOST_DRAWN = 4000


def compare(
    source: Source,
    *,
    arm: Annotated[
        str,
        typer.Option(metavar="NAME", help="The column that says which of two arms each row is in."),
    ],
    baseline: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The arm to subtract. By default, the first sorted."),
    ] = None,
    success: Annotated[
        str | None,
        typer.Option(metavar="WORD", help="For outcomes in words: the one that converts, as yes."),
    ] = None,
    family: Annotated[
        str | None,
        typer.Option(
            "--family", "-f", metavar="FAMILY", help="bernoulli, poisson, ... None is needed."
        ),
    ] = None,
    level: Annotated[
        float, typer.Option(metavar="P", help="The probability that all the bounds hold.")
    ] = 0.95,
    last: Annotated[
        bool, typer.Option("--last", help="Write only the final figures, in a row for each key.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the bounds, as PNG, SVG or PDF.")
    ] = None,
    state: State = None,
    sizes: Sizes,
    destination: Destination,
) -> None:
    """Write each row with bounds on the second arm's mean less the first's, and the evidence."""
    check_distinct(input=source.paths, output=destination.path, state=state, plot=plot)
    if plot and source.by:
        raise Refusal("--plot shows one comparison, so it takes no --by")
    latest = Comparison(parse_family(family) if family else None, level, baseline=baseline)
    path = _Path(plot, level) if plot else None
    columns = {"arm": Labels(arm), **sizes.columns()}

    def find(comparison: Comparison, batch: Batch) -> Findings:
        nonlocal latest
        wanted = () if last and not path else FIGURES
        outcomes = batch.outcomes if not success else _converted(batch.outcomes, success)
        found, _ = comparison._learn(outcomes, by=batch.keys, wanted=wanted, **batch.columns)
        latest = comparison
        if path:
            path.extend(found, batch.first_row)
        return Findings(found)

    def finish(comparison: Comparison) -> pa.RecordBatch:
        summary, arms = comparison.summary, [*map(str, comparison.arms), None, None]
        named = {f"arm_{n}": pa.array([arms[n]] * len(summary), pa.string()) for n in (0, 1)}
        table = named | {name: summary[name] for name in summary}
        return result_rows(table, source.by, destination.chosen_format(piped="csv"))

    def learn(comparison: Comparison, batch: Batch) -> None:
        find(comparison, batch)

    with replacing(plot) if plot else nullcontext() as file:
        if last:
            latest = follow(
                source,
                destination,
                state,
                latest,
                learn,
                columns,
                finish=finish,
                labelled=bool(success),
            )
        else:
            annotate(source, destination, state, latest, find, columns, labelled=bool(success))
        if path and plot and file:
            with blaming(plot):
                path.draw(subtraction(latest.arms), file)
                sync(file)
    tell(printable(verdict(latest.arms, level, latest.summary)))


def _converted(words: Any, success: str) -> Any:
    """1 for the word `success` in any letter case, 0 for another word, and NaN for none."""
    is_success = pc.equal(pc.utf8_lower(pa.array(words, pa.string())), success.lower())
    return is_success.cast(pa.float64()).to_numpy(zero_copy_only=False)


class _Path:
    """A bounded number of evenly spaced rows, with the one that first shows a difference."""

    def __init__(self, path: Path, level: float) -> None:
        self._format, self._level = image_format(path), level
        self._figure = require("matplotlib.figure", "plot").Figure((9, 3.8), layout="constrained")
        self._kept, self._stride = np.empty((1 + len(FIGURES), 0)), 1

    def extend(self, found: dict[str, Any], first_row: int) -> None:
        rows = first_row + np.arange(len(found["log_e"]))
        kept = np.hstack([self._kept, [rows, *(found[name] for name in FIGURES)]])
        while kept.shape[1] and kept[0, -1] > self._stride * _MOST_DRAWN:
            self._stride *= 2
        is_kept = kept[0] % self._stride == 0
        is_kept[np.flatnonzero(kept[-1] >= -math.log1p(-self._level))[:1]] = True
        self._kept = kept[:, is_kept]

    def draw(self, name: str, file: IO[bytes]) -> None:
        from flatleader._compare.picture import draw

        columns = dict(zip(FIGURES, self._kept[1:], strict=True))
        ax = self._figure.add_subplot(xlabel="row")
        draw(columns, name, self._level, self._kept[0], ax)
        self._figure.savefig(file, format=self._format)

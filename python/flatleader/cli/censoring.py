"""The options of `select` for frequency tables and censored data."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import typer
from numpy.typing import NDArray

from flatleader._errors import InvalidValue
from flatleader._selection import Intervals, Selector
from flatleader.cli.errors import Refusal, quote
from flatleader.cli.read import Batch, Labels, Numbers

_FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n"), 0.0),
}


def _column(help: str) -> Any:
    return typer.Option(metavar="NAME", help=help, rich_help_panel="Weights and censoring")


@dataclass(frozen=True)
class Weighting:
    """The columns that say how often each value occurred, and how much is known of it."""

    weights: Annotated[str | None, _column("How many times each value occurred.")] = None
    censored: Annotated[str | None, _column("True or 1 where the value is 'at least this'.")] = None
    observed: Annotated[str | None, _column("The opposite: false or 0 where it is censored.")] = (
        None
    )
    upper: Annotated[
        str | None, _column("The upper end of an interval from --column. An open end is empty.")
    ] = None

    def columns(self) -> dict[str, Any]:
        """What to read beside the outcomes."""
        if sum(name is not None for name in (self.censored, self.observed, self.upper)) > 1:
            raise Refusal("give only one of --censored, --observed and --upper")
        flags = {"censored": Labels(self.censored), "observed": Labels(self.observed)}
        return {"weights": Numbers(self.weights), "upper": Numbers(self.upper), **flags}

    def update(self, selector: Selector, batch: Batch) -> None:
        """Give `selector` a batch that was read with these columns."""
        found, censored = batch.columns, None
        if self.censored is not None:
            censored = _flags(batch, found["censored"])
        elif self.observed is not None:
            censored = 1 - _flags(batch, found["observed"])
        x = batch.outcomes if self.upper is None else Intervals(batch.outcomes, found["upper"])
        try:
            selector.update(x, batch.keys, weights=found.get("weights"), censored=censored)
        except InvalidValue as error:
            raise batch.blame(error) from None


def _flags(batch: Batch, cells: NDArray[Any]) -> NDArray[np.float64]:
    known = {cell: _FLAGS.get(str(cell).strip().lower(), np.nan) for cell in set(cells)}
    flags = np.fromiter(map(known.get, cells), np.float64, len(cells))
    if (wrong := np.flatnonzero(np.isnan(flags))).size:
        # A row with no value needs no flag.
        for row in wrong[np.ravel(batch.outcomes[wrong] == batch.outcomes[wrong])[: len(wrong)]]:
            shown = "an empty cell" if cells[row] is None else quote(cells[row])
            raise batch.refusal(row, f"{shown} does not say whether it is censored: use 1 or 0")
    return flags

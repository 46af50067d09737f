"""The options that say what the seasons are, and whose clock they follow."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from flatleader._input import zones
from flatleader._input.times import Times, read_times
from flatleader._predictor import Predictor
from flatleader._seasons import CLOCK, Season
from flatleader.cli.errors import Refusal, quote
from flatleader.cli.read import Batch


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Times")


@dataclass(frozen=True)
class Calendar:
    """The seasons, and the zone whose clock they follow."""

    season: Annotated[
        list[str] | None,
        _option(
            "N", "A period in rows, or day, week or year. Repeatable. Dates imply those; 1 is none."
        ),
    ] = None
    zone: Annotated[
        str | None,
        _option("NAME", "Follow this zone's clock, for times in UTC or with an offset."),
    ] = None

    def seasons(self) -> list[Season] | None:
        """The library's `season`."""
        return (
            None
            if self.season is None
            else [_season(one.strip()) for text in self.season for one in text.split(",")]
        )

    def inputs(self, batch: Batch, predictor: Predictor | None = None) -> dict[str, Any]:
        """The library's keywords for a batch. A saved state's zone goes on unless one is named."""
        has_dates = "time" in batch.columns and batch.columns["time"].dtype.kind == "M"
        if len(batch) and not has_dates and CLOCK.keys() & set(self.seasons() or ()):
            raise Refusal(
                "a --season of day, week or year needs --time, and a column of dates: "
                "without those, give its period in rows"
            )
        timing = None if predictor is None else predictor._model.design.time
        zone = self.zone or (timing.zone if timing else None)
        if zone is None:
            return batch.columns
        if not has_dates:
            raise Refusal(f"the zone {quote(zone)} needs --time, and a column of dates")
        seconds = read_times(batch.columns["time"]).seconds
        offsets = zones.offsets(zones.zone_named(zone), seconds)
        return batch.columns | {"time": Times(seconds, "dates", zone, offsets)}


def _season(text: str) -> Season:
    for name in CLOCK:
        if name == text.lower():
            return name
    try:
        return float(text)
    except ValueError:
        raise Refusal(
            f"--season takes a number of rows, day, week or year, not {quote(text)}"
        ) from None

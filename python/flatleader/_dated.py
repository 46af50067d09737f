"""Results whose dates have a time zone."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from flatleader._input import zones
from flatleader._input.times import coarsest
from flatleader._table import Table


class DatedTable(Table):
    """A table whose dates are in UTC as arrays, and in their zone in a dataframe or when shown."""

    __slots__ = ("_zone",)

    def __init__(
        self, columns: Mapping[str, Any], originals: Mapping[str, Any] | None, zone: str | None
    ) -> None:
        super().__init__(columns, originals)
        self._zone = zone

    def _dates(self) -> list[str]:
        return [name for name in self if name != "key" and self[name].dtype.kind == "M"]

    def _local(self, times: NDArray[Any]) -> NDArray[Any]:
        """Times on the clock of their zone, if they have one."""
        return zones.local(zones.zone_named(self._zone), times) if self._zone else times

    def _shown(self) -> Table:
        local = {name: coarsest(self._local(self[name])) for name in self._dates()}
        return Table(self._flat()._columns | local)

    def to_pandas(self) -> Any:
        frame = super().to_pandas()
        if self._zone:
            zone = zones.zone_named(self._zone)
            for name in self._dates():
                frame[name] = frame[name].dt.tz_localize("UTC").dt.tz_convert(zone)
        return frame

    def to_polars(self) -> Any:
        frame = super().to_polars()
        if self._zone:
            zone = "UTC" if self._zone[0] in "+-" else self._zone  # Polars takes no fixed offset.
            utc = (frame[name].dt.replace_time_zone("UTC") for name in self._dates())
            frame = frame.with_columns(own.dt.convert_time_zone(zone) for own in utc)
        return frame

"""A request for forecasts: checked, handed to the crate, and answered with a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._design import Inputs
from flatleader._forecasts import Forecasts, Past
from flatleader._input import read_inputs, zones
from flatleader._input.covariates import read_covariates
from flatleader._input.recognise import recognise
from flatleader._input.source import Frame
from flatleader._input.times import labels
from flatleader._model import Model
from flatleader._table import Table

QUANTILES = (0.1, 0.5, 0.9)
_MOST_STEPS = 1_000_000
_YEAR_2100 = 4_102_444_800


class Request:
    """The arguments that every way to a forecast shares."""

    def __init__(
        self, model: Model, horizon: int, quantiles: Any, cumulative: bool, future: Inputs | None
    ) -> None:
        if isinstance(horizon, bool) or not isinstance(horizon, int | np.integer):
            cure = "not a column: pass times as time=" if np.ndim(horizon) else f"not {horizon!r}"
            raise TypeError(f"horizon must be a whole number of rows, {cure}")
        if not 1 <= horizon <= _MOST_STEPS:
            raise ValueError(f"horizon must be from 1 to {_MOST_STEPS}, not {horizon}")
        levels = np.asarray(quantiles, np.float64)
        if levels.ndim > 1 or not ((levels > 0) & (levels < 1)).all():
            raise ValueError(f"quantiles lie strictly between 0 and 1, unlike {quantiles!r}")
        self._steps, self._cumulative = int(horizon), bool(cumulative)
        self._levels: list[float] = levels.ravel().tolist()
        self._timing = model.design.time
        zone = self._timing and self._timing.zone
        changes = zones.changes(zones.zone_named(zone), 0, _YEAR_2100).tolist() if zone else []
        inputs = _future(model, dict(future or {}), self._steps)
        self.native = _native.Horizon(self._steps, self._levels, self._cumulative, changes, inputs)

    def table(
        self,
        found: Sequence[NDArray[np.float64]],
        keys: Table | None = None,
        past: Past | None = None,
    ) -> Forecasts:
        """The crate's columns as a table. `keys` has a row for each series."""
        means, quantiles, times = found
        count = len(means) // self._steps
        columns: dict[str, Any] = {"step": np.tile(np.arange(1, self._steps + 1), count)}
        if self._timing:
            columns["time"] = labels(times, self._timing.kind or "dates")
        columns |= {"mean": means, "quantiles": quantiles.reshape(len(means), len(self._levels))}
        originals = {}
        if keys is not None:
            columns = {"key": np.repeat(keys["key"], self._steps), **columns}
            for name, own in keys._originals.items():
                take = own.gather if hasattr(own, "gather") else own.take
                originals[name] = take(np.repeat(np.arange(count), self._steps))
        zone = self._timing.zone if self._timing else None
        return Forecasts(columns, originals, self._levels, self._cumulative, zone, past)


def _future(
    model: Model, future: dict[str, Any], steps: int
) -> list[tuple[str, NDArray[np.float64]]]:
    """The numbers of the future rows' inputs."""
    taken = [name for name in model.design.keywords if name != "time"]
    found = []
    for name, data in future.items():
        if name not in taken:
            known = f"only {' and '.join(taken)}" if taken else "the past rows had no such input"
            raise ValueError(f"future takes no {name!r}: {known}")
        if name == "covariates":
            values = read_covariates(data, _rows(data), model.design.covariates)[1]
        else:
            values = read_inputs({name: data}, len(data) if np.ndim(data) else steps)[1][name]
        found.append((name, _native.read_floats(values, 0, values.size)))
    return found


def _rows(covariates: Any) -> int:
    found = recognise(
        next(iter(covariates.values()), []) if isinstance(covariates, dict) else covariates
    )
    return found.rows if isinstance(found, Frame) else len(found)

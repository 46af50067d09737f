"""One number at a time, without the arrays and the tables that a batch needs."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader._input.cells import LARGEST_EXACT
from flatleader._input.keys import as_column
from flatleader._input.times import Times
from flatleader._monitor.incidents import Form, tables
from flatleader._monitor.plot import Batch, Trace
from flatleader._monitor.result import Monitoring
from flatleader._monitor.watcher import OUTPUTS, Watcher

_EPOCH = datetime.datetime(1970, 1, 1)
_PLACES = {name: place for place, name in enumerate(OUTPUTS, 1)}


class Single:
    """Feeds single rows to a monitor of one column of numbers."""

    __slots__ = ("_form", "_keys", "_none", "_step", "_watcher")

    def __init__(self, watcher: Watcher, form: Form) -> None:
        self._watcher, self._step, self._form = watcher, watcher.native.step, form
        self._keys = (str, int) if form.is_keyed else (type(None),)
        self._none = tables([], form)[0]

    def update(self, x: Any, by: Any, time: Any) -> Monitoring | None:
        """The result, or None if the row is not of plain values that suit the earlier ones."""
        is_number = isinstance(x, float) or (type(x) is int and abs(x) < LARGEST_EXACT)
        if not is_number or type(by) not in self._keys:
            return None
        moment = None
        if (time is not None or self._form.time) and (moment := self._moment(time)) is None:
            return None
        result = _new(_Row)
        result._step = step = self._step(x, by, moment)
        result._given = x, by, moment, self._form
        if step[6] is None:
            result.incidents = result.ongoing = self._none
        else:
            found = self._watcher.named(None, step[6])
            result.incidents, result.ongoing = tables([found], self._form)
        return result

    def _moment(self, time: Any) -> tuple[float, float] | None:
        """The seconds of a time, and their offset from UTC."""
        kind, zone = self._form.time, self._form.zone
        if kind == "dates":
            time = time.item() if type(time) is np.datetime64 else time
            # pandas' NaT is a datetime too, and is unequal to itself.
            if not isinstance(time, datetime.datetime) or time != time:
                return None
            if (offset := time.utcoffset()) is None:
                return None if zone else ((time - _EPOCH).total_seconds(), 0.0)
            return (time.timestamp(), offset.total_seconds()) if zone else None
        low, high = (1e9, 4e9) if kind == "unix_s" else (-1e9, 1e9) if kind == "numbers" else (0, 0)
        return (time, 0.0) if type(time) in (float, int) and low <= time < high else None


class _Row(Monitoring):
    """The result of one row, which becomes a table only if it is used as one."""

    __slots__ = ("_given", "_step")

    _given: tuple[float, Any, tuple[float, float] | None, Form]
    _step: tuple[Any, ...]

    def __len__(self) -> int:
        return 1

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in _PLACES:
            return super().__getitem__(name)
        value = self._step[_PLACES[name]]
        return np.array((value > 0 if name == "alert" else value,))

    def __getattr__(self, name: str) -> Any:
        if name not in ("_batch", "_columns", "_originals", "skipped"):
            raise AttributeError(f"'Monitoring' object has no attribute {name!r}")
        table = Monitoring._holding(self._as_batch(), self.incidents, self.ongoing)
        self._batch, self._columns, self._originals = table._batch, table._columns, {}
        self.skipped = table.skipped
        return getattr(table, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Monitoring._holding, (self._batch, self.incidents, self.ongoing)

    def _as_batch(self) -> Batch:
        x, key, moment, form = self._given
        results = {name: np.array([self._step[place]]) for name, place in _PLACES.items()}
        times = None
        if moment and form.time:
            seconds, offsets = np.array(moment, float)[:, None]
            times = Times(seconds, form.time, form.zone, offsets if form.zone else None)
        groups = (as_column([key]), np.zeros(1, np.uint32)) if form.is_keyed else None
        trace = Trace(np.array([x], float), None, results)
        return Batch({None: trace}, self._step[0], times, groups)


_new = object.__new__

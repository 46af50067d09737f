"""`monitor`, and its stream."""

import json
import numbers
import threading
import warnings
from typing import Any, Self

import numpy as np

from flatleader._checkpoint import Checkpoint
from flatleader._input import read_inputs
from flatleader._input.keys import group
from flatleader._input.keys.spellings import Shared, with_metadata
from flatleader._input.recognise import check_index
from flatleader._input.times import dates_of_index, read_times
from flatleader._model import thread_count
from flatleader._monitor import columns, incidents, saved
from flatleader._monitor.incidents import Form, Found, Incidents
from flatleader._monitor.plot import Batch, Trace
from flatleader._monitor.result import Monitoring
from flatleader._monitor.single import Single
from flatleader._monitor.watcher import Watcher, native
from flatleader._seasons import SeasonLike, read_seasons


class Monitor(Checkpoint):
    """`monitor` for a stream, in constant memory for each key. The arguments are the same.

    Its first update decides its columns, and which of `by`, `time`, `exposure` and `trials` every
    update has. A call that raises leaves it as it was.
    """

    __module__ = "flatleader"
    __slots__ = ("_given", "_lock", "_shared", "_single", "_spec", "_threads", "_watchers")

    _lock: threading.RLock
    _spec: dict[str, Any]
    _threads: int

    def __init__(
        self, *, season: SeasonLike = None, alpha: float = 1e-4, threads: int | None = None
    ) -> None:
        if isinstance(alpha, bool) or not isinstance(alpha, numbers.Real) or not 0 < alpha < 1:
            raise ValueError(f"alpha must be a rate such as 1e-4, not {alpha!r}")
        seasons = read_seasons(season)
        self._spec = {"alpha": float(alpha), "seasons": None if seasons is None else list(seasons)}
        native(self._spec | {"time": "dates"}, is_keyed=True)  # Refuses bad arguments now.
        self._threads, self._lock = thread_count(threads), threading.RLock()
        self._watchers: dict[str, Watcher] = {}
        self._given: dict[str, Any] = {}
        self._shared: Shared | None = None
        self._single: Single | None = None

    def update(
        self, x: Any, by: Any = None, *, time: Any = None, exposure: Any = None, trials: Any = None
    ) -> Monitoring:
        """Learn one row or a batch. The result's `incidents` are those that these rows open.

        With `time`, rows that it has already seen are skipped, and counted in `skipped`.
        """
        single = self._single if exposure is None and trials is None else None
        if single is not None and (result := single.update(x, by, time)) is not None:
            return result
        return self._update(x, by, time, exposure, trials)

    def _update(self, x: Any, by: Any, time: Any, exposure: Any, trials: Any) -> Monitoring:
        keywords = {"by": by, "time": time, "exposure": exposure, "trials": trials}
        sources, is_frame = columns.split(x, keywords)
        rows = len(next(iter(sources.values())))
        groups = None if by is None else group(keywords["by"], rows, self._threads, x=x)
        groups = self._shared.groups(groups) if self._shared and groups else groups
        times = None if time is None else read_times(keywords["time"], rows)
        check_index(x, keywords["time"], "time")
        sizes = {name: keywords[name] for name in ("exposure", "trials")}
        inputs = read_inputs(sizes, rows, x)[1] | (times.inputs if times else {})
        given: dict[str, Any] = {name: value is not None for name, value in keywords.items()}
        names = sorted(map(str, sources)) if is_frame else None
        given |= {"time": times.kind if times else None, "columns": names}
        given["zone"] = times.zone if times else None

        with self._lock:
            if not rows and self._given:
                given["time"] = given["time"] and self._given["time"]
            self._check(given)
            first_row, watchers, values = self.rows, {}, {}
            for name, source in sources.items():
                own = self._watchers.get(str(name))
                values[name] = columns.read(name, source, own.has_labels if own else None)
                watchers[str(name)] = self._watcher(own, values[name], given, len(sources) > 1)
            grouped, traces, found = groups.with_keys() if groups is not None else None, {}, []
            for name, watcher in zip(sources, watchers.values(), strict=True):
                results, own_found = watcher.feed(
                    name, values[name], inputs, grouped, self._threads
                )
                traces[name] = Trace(values[name].floats, values[name].names, results)
                found.append(own_found)
            if rows:
                self._watchers, self._given = watchers, given
                self._single = self._single_rows() if rows == 1 else None
        has_labels = any(one.names is not None for one in values.values())
        opened, ongoing = _tables(found, given, has_labels)
        keyed = None if groups is None else (groups.keys, groups.native.codes())
        return Monitoring._holding(Batch(traces, first_row, times, keyed), opened, ongoing)

    def _single_rows(self) -> Single | None:
        """The quick way for more rows like this one, if they are plain numbers."""
        given, watcher = self._given, self._watchers.get("None")
        if watcher is None or watcher.has_labels is not False or self._shared:
            return None
        if given["columns"] is not None or given["exposure"] or given["trials"]:
            return None
        return Single(watcher, _form(given, has_labels=False))

    def _watcher(
        self, own: Watcher | None, values: columns.Values, given: dict[str, Any], has_others: bool
    ) -> Watcher:
        """The watcher to feed: a copy, if another column may be refused after this one."""
        is_labels = values.names is not None
        if own and (own.has_labels is not None or own.native.has_labels == is_labels):
            return own.copy() if has_others and (given["trials"] or given["exposure"]) else own
        if is_labels and not has_others and (given["trials"] or given["exposure"]):
            raise ValueError("labels take no exposure or trials")
        timing = {None: "none", "numbers": "numbers", "durations": "numbers"}.get(given["time"])
        settings = self._spec | {"time": timing or "dates", "labels": is_labels}
        return Watcher(native(settings, given["by"], self.rows))

    def _check(self, given: dict[str, Any]) -> None:
        for name, before in self._given.items():
            if (now := given[name]) == before or name == "zone":
                continue
            if name == "columns":
                shown = [
                    f"the columns {one}" if one else "a single column" for one in (before, now)
                ]
                raise ValueError("this monitor watches {}, not {}".format(*shown))
            if before and now:
                raise ValueError(f"this monitor has learnt {before} for time, not {now}")
            raise ValueError(f"this monitor has learnt rows with{'' if before else 'out'} {name}")

    def advance(self, time: Any) -> Incidents:
        """The series that have stopped reporting by `time`, as incidents. Each is reported once.

        Rows show a silence only when the series resumes, or when other keys carry on. So call this
        with the present time to learn that the whole stream has stopped.
        """
        now = read_times(time, 1)
        with self._lock:
            if not self._given:
                return _tables([], {"by": False, "columns": None, "time": now.kind}, False)[0]
            self._check(self._given | {"time": now.kind})
            if np.isnan(now.seconds[0]):
                raise ValueError("the time is missing")
            watchers = self._watchers.values()
            found = [one.named(None, one.native.advance(now.seconds[0])) for one in watchers]
            return _tables(found, self._given, any(one.native.has_labels for one in watchers))[0]

    @property
    def is_keyed(self) -> bool:
        """Whether it holds a series for each key, which its first update decides."""
        return bool(self._given.get("by"))

    @property
    def spec(self) -> dict[str, Any]:
        """Its arguments as data."""
        return dict(self._spec)

    @property
    def rows(self) -> int:
        """The rows so far, skipped ones included. Incidents number the rows from 0."""
        return next((one.native.rows for one in self._watchers.values()), 0)

    @property
    def skipped(self) -> int:
        """The rows so far that were skipped because they had been seen."""
        return next((one.native.skipped for one in self._watchers.values()), 0)

    @property
    def state_bytes(self) -> int:
        """The memory that it holds for each key, over all its columns."""
        return sum(one.native.state_bytes for one in self._watchers.values())

    def to_json(self) -> str:
        with self._lock:
            watchers = {name: one.saved() for name, one in self._watchers.items()}
            keys: list[Any] = next(
                (json.loads(one.native.keys_as_json()) for one in self._watchers.values()), []
            )
        text = saved.write(
            {"model": self._spec, "given": self._given, "keys": keys, "columns": watchers}
        )
        return with_metadata(text, self._shared.metadata) if self._shared else text

    @classmethod
    def from_json(cls, text: str, *, threads: int | None = None) -> Self:
        contents = saved.read(text)
        try:
            model = contents["model"]
            new = cls(season=model["seasons"], alpha=model["alpha"], threads=threads)
            new._watchers = {n: Watcher.restored(one) for n, one in contents["columns"].items()}
            new._given, new._shared = dict(contents["given"]), Shared.of(text)
        except (AttributeError, KeyError, TypeError):
            raise ValueError("cannot read the saved state: it is damaged") from None
        return new

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin._spec, twin._threads, twin._lock = self._spec, self._threads, threading.RLock()
        with self._lock:
            twin._given, twin._shared, twin._single = self._given, self._shared, None
            twin._watchers = {name: one.copy() for name, one in self._watchers.items()}
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        keys = [one.native.key_count for one in self._watchers.values()][:1] * self.is_keyed
        parts = [f"alpha={self._spec['alpha']:g}", *(f"keys={count}" for count in keys)]
        return f"Monitor({', '.join(parts)}, rows={self.rows})"


def _form(given: dict[str, Any], has_labels: bool) -> Form:
    is_frame = given["columns"] is not None
    return Form(given["by"], is_frame, has_labels, given["time"], given.get("zone"))


def _tables(
    found: list[Found], given: dict[str, Any], has_labels: bool
) -> tuple[Incidents, Incidents]:
    form = _form(given, has_labels)
    return incidents.tables([*found[:1], *map(incidents.without_silences, found[1:])], form)


def check_order(skipped: int, rows: int, warn: bool = True) -> None:
    """Say so if rows of a whole column were skipped, and refuse if that was most of them."""
    cause = f"{skipped:,} of {rows:,} rows are no later in time than an earlier row of their series"
    if skipped > 0.6 * rows:
        raise ValueError(
            f"{cause}: sort the rows by time, and name the keys if they are several series"
        )
    if skipped and warn:
        warnings.warn(f"{cause}, and were skipped", stacklevel=3)


def monitor(
    x: Any,
    time: Any = None,
    by: Any = None,
    season: SeasonLike = None,
    alpha: float = 1e-4,
    *,
    exposure: Any = None,
    trials: Any = None,
    threads: int | None = None,
) -> Monitoring:
    """Find what went wrong in a series: each row is judged from the rows before it.

    It finds spikes, dips, level shifts, changes of spread, stuck values, missing values, silences,
    and new or vanished labels. See `Monitoring` for the result.

    Args:
        x: A column of numbers or labels, or a dataframe, of which each column is watched. With a
            dataframe, `time`, `by`, `exposure` and `trials` may name its columns.
        time: The time of each row, ascending within each key. Dates imply the daily, weekly and
            yearly seasons. By default it is a pandas index of dates, if `x` has one in order.
        by: A key for each row. Each key is a series of its own.
        season: Periods in rows, or "day", "week" and "year", in place of the implied seasons.
        alpha: The rate of false incidents for each row of a steady series.
        exposure: What each value is a rate of, such as hours or visitors.
        trials: What each count is out of.
        threads: The most threads to share the keys among.
    """
    stream = Monitor(season=season, alpha=alpha, threads=threads)
    time = dates_of_index(x) if time is None else time
    result = stream.update(x, by, time=time, exposure=exposure, trials=trials)
    check_order(result.skipped, len(result))
    return result

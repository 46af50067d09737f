"""The picture of watched series: the values, their band, and the incidents."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flatleader._display.axes import places_of, shorten_dates
from flatleader._errors import require
from flatleader._input.keys.types import as_objects
from flatleader._input.times import Times, labels
from flatleader._table import Table, _printable
from flatleader.plot import _fix_height

_MOST_PANELS, _MOST_NAMED, _MOST_LABELS = 12, 6, 20
# More points than this would share pixels.
_MOST_POINTS = 4000
_MOST_ROWS = 5_000_000


class Trace(NamedTuple):
    """One column's values, the name of each code if they are labels, and its per-row results."""

    values: NDArray[np.float64]
    names: dict[int, str] | None
    results: dict[str, NDArray[Any]]


class Batch(NamedTuple):
    """Some rows that were watched. A single column has the name None.

    `groups` has the distinct keys, and the place among them of each row's.
    """

    traces: dict[Hashable, Trace]
    first_row: int
    times: Times | None
    groups: tuple[NDArray[Any], NDArray[Any]] | None

    def keys(self) -> list[Any]:
        return [None] if self.groups is None else as_objects(self.groups[0])

    def rows(self, key: Any, name: Hashable) -> NDArray[np.intp]:
        """The rows of a key, without those that were skipped."""
        kept = ~np.isnan(self.traces[name].results["alert"])
        if self.groups is not None:
            places = [place for place, own in enumerate(self.keys()) if _same(own, key)]
            kept &= np.isin(self.groups[1], places)
        return np.flatnonzero(kept)

    def places(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        """Where rows go along the horizontal axis. Dates are those of the local clock."""
        if self.times is None:
            return self.first_row + rows
        offsets = 0 if self.times.offsets is None else self.times.offsets[rows]
        seconds = self.times.seconds[rows] + offsets
        return labels(seconds, "dates") if self.times.has_calendar else np.asarray(seconds)


def keep(batches: deque[Batch], new: Batch) -> None:
    """Add a batch to those kept for the picture of a long stream, and drop the oldest."""
    batches.append(new)
    while new.first_row - batches[0].first_row > _MOST_ROWS:
        batches.popleft()


def _same(key: Any, other: Any) -> bool:
    return bool(key == other or (key != key and other != other))


def draw(
    batches: Sequence[Batch],
    incidents: Table,
    keys: Any = None,
    ax: Any = None,
    figure: Any = None,
) -> Any:
    """Draw consecutive batches on `ax`, on `figure`, or on a new figure. Returns the axes."""
    found = sorted(incidents.rows(), key=lambda incident: incident["rank"])
    known = list(dict.fromkeys(key for batch in batches for key in batch.keys()))  # noqa: SIM118
    names = list(batches[0].traces)
    chosen = known if keys is None else [known[place] for place in places_of(keys, known)]
    worst = [(one.get("key"), one.get("column")) for one in found] if keys is None else []
    worst = [(key, names[0] if name is None else name) for key, name in worst]
    rest = [(key, name) for key in chosen[:_MOST_PANELS] for name in names]
    panels = list(dict.fromkeys(worst + rest))[:_MOST_PANELS]
    if not panels:
        raise ValueError("there is nothing to draw: no rows were watched")
    if ax is not None and len(panels) > 1:
        raise ValueError("ax takes one series: choose it with keys=, or with column(name)")
    axes = [ax]
    if ax is None:
        figure = figure or require("matplotlib.pyplot", "plot").figure(layout="constrained")
        figure.set_size_inches(10, 1.6 + 1.9 * len(panels))
        axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        if len(panels) < (count := len(chosen) * len(names)):
            figure.suptitle(
                f"{len(panels)} of {count:,} series, those with the worst incidents first"
            )
    for own, (key, name) in zip(axes, panels, strict=True):
        mine = [
            one for one in found if _same(one.get("key"), key) and one.get("column") in (None, name)
        ]
        _panel(own, batches, key, name, mine)
        parts = [*[key] * (batches[0].groups is not None), *[name] * (name is not None)]
        count_text = f"{len(mine):,} incident{'s' * (len(mine) != 1)}"
        title = ", ".join(_printable(str(part)) for part in parts)
        own.set_title(
            f"{title}: {count_text}" if title else count_text, loc="left", parse_math=False
        )
    if batches[0].times is None:
        axes[-1].set_xlabel("row")
    shorten_dates(axes[-1])
    axes[0].legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=4,
        frameon=False,
        fontsize="small",
        borderpad=0,
    )
    return axes[0] if len(axes) == 1 else axes


def _panel(
    ax: Any, batches: Sequence[Batch], key: Any, name: Hashable, incidents: list[dict[str, Any]]
) -> None:
    parts = [(batch, batch.traces[name], batch.rows(key, name)) for batch in batches]
    places = np.concatenate([batch.places(rows) for batch, _, rows in parts])
    numbers = np.concatenate([batch.first_row + rows for batch, _, rows in parts])
    values = np.concatenate([trace.values[rows] for _, trace, rows in parts])
    names = {code: text for _, trace, _ in parts for code, text in (trace.names or {}).items()}
    if names:
        values = _labels(ax, places, values, names)
    else:
        lower, upper = (
            np.concatenate([trace.results[edge][rows] for _, trace, rows in parts])
            for edge in ("lower", "upper")
        )
        _numbers(ax, places, values, lower, upper)
    ax.spines[["top", "right"]].set_visible(False)
    named: list[float] = []
    for order, incident in enumerate(incidents if len(places) else []):
        start, end = (incident.get(f"{edge}_row", incident[edge]) for edge in ("start", "end"))
        rows = np.searchsorted(numbers, [start, end, incident["row"]], "right") - 1
        first, last, row = rows.clip(0)
        is_unended = incident["kind"] == "stopped reporting" and first == last
        until: Any = (
            batches[-1].places(np.arange(len(parts[-1][1].values))[-1:]) if is_unended else []
        )
        ax.axvspan(places[first], max([places[last], *until]), color="C3", alpha=0.2, linewidth=1)
        ax.plot(
            places[row], values[row], "o", color="C3", mfc="none", label="incident" * (not order)
        )
        share = first / len(places)
        if order < _MOST_NAMED:
            level = sum(abs(share - other) < 0.14 for other in named)
            named.append(share)
            ax.annotate(
                incident["kind"],
                (float(ax.convert_xunits(places[first])), 1),
                (-3 if share > 0.1 else 3, -2 - 10 * level),
                ax.get_xaxis_transform(),
                "offset points",
                ha="right" if share > 0.1 else "left",
                va="top",
                color="C3",
                fontsize="small",
            )


def _numbers(ax: Any, places: Any, values: Any, lower: Any, upper: Any) -> None:
    """A long series is drawn by the extremes of each stretch, so that no spike is lost."""
    low, high = _fix_height(ax, values)
    low, high = ax.set_ylim(low - 0.05 * (high - low), high + 0.2 * (high - low))
    if len(values) > _MOST_POINTS:
        starts = np.linspace(0, len(values), _MOST_POINTS // 2, endpoint=False).astype(int)
        least, most = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        places, values = places[starts].repeat(2), np.column_stack([least, most]).ravel()
        lower = np.fmin.reduceat(lower, starts).repeat(2)
        upper = np.fmax.reduceat(upper, starts).repeat(2)
    band = np.clip([lower, upper], low, high)
    ax.fill_between(places, *band, color="C0", alpha=0.2, linewidth=0, label="expected")
    ax.plot(places, values, color="0.2", linewidth=0.6, label="seen")


def _labels(ax: Any, places: Any, codes: Any, names: dict[int, str]) -> NDArray[np.float64]:
    """A line of marks for each of the commonest labels and the latest. Returns each row's line."""
    known, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    order = [place for place in np.argsort(-counts) if not np.isnan(known[place])]
    latest = sorted(order[_MOST_LABELS // 2 :], key=lambda place: -first_rows[place])
    shown = known[[*order[: _MOST_LABELS // 2], *latest][:_MOST_LABELS]]
    heights = np.full(len(codes), np.nan)
    for height, code in enumerate(shown):
        rows = np.flatnonzero(codes == code)
        heights[rows], rows = height, rows[:: len(rows) // _MOST_POINTS + 1]
        ax.plot(places[rows], heights[rows], "|", color="0.2", label="seen" * (not height))
    texts = [_printable(names[int(code)]) for code in shown]
    ax.set_yticks(range(len(shown)), texts, parse_math=False, fontsize="small")
    ax.set_ylim(-0.7, len(shown) + 0.3)
    return heights

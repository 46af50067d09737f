"""Many selections as one table: one for each key, or for each column of a dataframe."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flatleader import _native
from flatleader._display.axes import places_of
from flatleader._errors import require
from flatleader._input.keys import as_column
from flatleader._input.keys.types import as_objects
from flatleader._score import with_text_keys
from flatleader._selection import grid
from flatleader._selection.candidates import Candidates, described
from flatleader._selection.fits import Fits, plain
from flatleader._selection.result import Selection
from flatleader._table import Table

_COLUMNS = ("n", "missing", "best", "margin", "runner_up", "params", "reason")
_TYPES = (np.float64, np.int64, object, np.float64, object, object, object)
_ROWS_AT_ONCE = 1 << 15


class Selections(Table):
    """A table with a row for each key, in order of first appearance.

    Its columns are `key`, `n`, `missing`, `best`, `margin`, `runner_up`, `params` (the winner's, as
    a dict) and `reason` (why there is no winner). `selection(key)` gives one key's full result.
    With the default candidates, or any that is refitted, `fits` and `ks` check each winner.
    With `p_values=True` there is also the winner's `p_value`, which is NaN where it has none.
    """

    __module__ = "flatleader"
    __slots__ = ("_close_calls", "_source")

    def __init__(
        self, table: Table, source: "_ByKey | dict[Hashable, Selection]", close_calls: int = 0
    ) -> None:
        super().__init__(table._columns, table._originals)
        self._source, self._close_calls = source, close_calls

    def __getitem__(self, name: str) -> NDArray[Any]:
        try:
            return super().__getitem__(name)
        except KeyError as error:
            raise KeyError(f"{error.args[0]}; for one key's result, use selection(key)") from None

    def selection(self, key: Any) -> Selection:
        """The ranking, the scores and the exclusions of one key."""
        return self._source[key]

    def plot(self, keys: Any = None, *, ax: Any = None, kind: grid.Kind = "density") -> Any:
        """Draw each key's data with its leading fits, and return the axes, or an array of them.

        Args:
            keys: A key or a list of them; the first 24 by default.
            ax: The axes to draw on, if there is only one panel.
            kind: As for `Selection.plot`.
        """
        known = as_objects(self["key"])
        chosen = known[: grid.MOST_PANELS]
        if keys is not None:
            chosen = [known[place] for place in places_of(keys, known)]
        named = [(str(key), self.selection(key)) for key in chosen]
        if ax is not None:
            if len(named) != 1:
                raise ValueError("ax takes one series: choose it with keys=")
            return named[0][1].plot(ax=ax, kind=kind)
        figure = require("matplotlib.pyplot", "plot").figure(layout="constrained")
        return grid.draw(figure, named, kind, len(known if keys is None else chosen))

    def to_polars(self) -> Any:
        """The table as a Polars dataframe. `params` is JSON text, since its fields vary."""
        texts = (json.dumps(with_text_keys(params)) for params in self["params"])
        frame = Table(self._columns | {"params": texts}, self._originals).to_polars()
        # A column of None alone would have no type.
        return frame.cast(dict.fromkeys(("best", "runner_up", "params", "reason"), str))


class _ByKey:
    """Makes a key's selection when it is asked for."""

    def __init__(
        self, native: _native.Selector, values: Callable[[int], Any] | None = None
    ) -> None:
        self.native, self.values = native, values

    def __reduce__(self) -> tuple[Any, ...]:
        return _ByKey, (self.native,)

    def __getitem__(self, key: Any) -> Selection:
        try:
            (number,) = self.native.find(_native.Keys([key]))
        except KeyError:
            raise KeyError(key) from None
        return Selection(*Fits.of(self.native, number, self.values).fields())


def _row(selection: Selection) -> tuple[Any, ...]:
    best, runner_up, *_ = *selection.codelengths, None, None
    counts = (selection.n, selection.missing)
    return (*counts, best, selection.margin, runner_up, selection.params, selection.reason)


def _columns(rows: Sequence[tuple[Any, ...]]) -> dict[str, Any]:
    return {
        name: np.fromiter((row[place] for row in rows), dtype, len(rows))
        for place, (name, dtype) in enumerate(zip(_COLUMNS, _TYPES, strict=True))
    }


def _whole_if_possible(counts: NDArray[np.float64]) -> NDArray[Any]:
    """Only fractional weights make a count a float."""
    return counts if (counts % 1).any() or (counts > 2**53).any() else counts.astype(np.int64)


def _p_values(selections: Iterable[Selection]) -> Any:
    """Each winner's p-value, or NaN where it has none."""
    return np.array([one.p_values.get(one.best or "", np.nan) for one in selections], np.float64)


def of_columns(named: list[tuple[Hashable, Selection]]) -> Selections:
    """The table of a dataframe's columns."""
    keys = as_column([name for name, _ in named])
    columns = _columns([_row(selection) for _, selection in named])
    columns["n"] = _whole_if_possible(columns["n"])
    if any(selection._series.candidates.needs_sketch for _, selection in named):
        columns["fits"] = np.array([bool(selection.fits) for _, selection in named])
        columns["ks"] = np.array([selection.ks for _, selection in named])
    if any(selection._series.candidates.has_p_values for _, selection in named):
        columns["p_value"] = _p_values(selection for _, selection in named)
    close_calls = sum(bool(selection.close) for _, selection in named)
    return Selections(Table({"key": keys, **columns}), dict(reversed(named)), close_calls)


def of_keys(
    native: _native.Selector,
    with_keys: Callable[[dict[str, Any]], Table],
    values: Callable[[int], Any] | None,
    threads: int,
) -> Selections:
    """The table of every key. Most rows come from one call, without a `Selection` being made."""
    candidates = described(native.spec)
    found = _leaders(native, candidates, threads)
    names = np.array([*candidates.families, None], object)
    columns: dict[str, Any] = {name: found.get(name) for name in _COLUMNS} | {
        "n": _whole_if_possible(found["n"]),
        "best": names[found["best"]],
        "runner_up": names[found["runner_up"]],
        "reason": np.full(len(found["best"]), None),
    }
    families = candidates.families.items()
    is_plain = [not one.labels if one else name != "categorical" for name, one in families]
    for number in np.flatnonzero(~np.array([*is_plain, False])[found["best"]]).tolist():
        if "values" in (params := columns["params"][number]):
            shares = zip(map(plain, params["values"]), params["p"], strict=True)
            columns["params"][number] = {"p": dict(shares)}
            continue
        # A row that needs words or labels is made from its `Selection`.
        selection = Selection(*Fits.of(native, number).fields())
        columns["params"][number], columns["reason"][number] = selection.params, selection.reason
    if candidates.needs_sketch:
        columns |= {"fits": found["fits"], "ks": found["ks"]}
    if candidates.has_p_values:
        columns["p_value"] = found["p_value"]
    return Selections(with_keys(columns), _ByKey(native, values), found["is_close"].sum())


def _leaders(native: _native.Selector, candidates: Candidates, threads: int) -> dict[str, Any]:
    """The crate's columns, made some rows at a time so that its own copy of them stays small."""
    parts = []
    for first in range(0, native.count or 1, _ROWS_AT_ONCE):
        part = native.leaders(first, first + _ROWS_AT_ONCE, candidates.needs_sketch, threads)
        parts.append(part | {"params": np.fromiter(part["params"], object)})
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

"""The scan over Dask series and dataframes.

The outcomes, keys and order are first bundled into one dataframe, so that Dask's optimiser cannot
partition them differently. Its columns are named by their role: "x" (or "x0", "x1", … for
vectors), then "k0", … and "o0", …. Another keyword is "i" and its name, or "a" if it was an array,
followed by ":" and the name of the column if it has several.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.tokenize import tokenize

from flatleader.dask.expressions import aligned, tasks
from flatleader.dask.scan import Job, Layer, Part, PerRow, Scan

_UNLIKE = "by, order_by and any other column must have the same partitions and index as x"


def bundle(roles: Sequence[str], *parts: Any) -> pd.DataFrame:
    """One partition of each input, whose role is at its place in `roles`."""
    index = parts[0].index
    columns: dict[str, Any] = {}
    for role, part in zip(roles, parts, strict=True):
        if not index.equals(part.index):
            raise ValueError(_UNLIKE)
        if part.ndim == 1:
            columns[f"{role}{len(columns)}" if role in ("k", "o") else role] = part
            continue
        for name, field in part.items():
            columns[f"{role}:{name}" if role[1:] else f"{role}{len(columns)}"] = field
    return pd.DataFrame(columns, copy=False)


def bundled(inputs: Sequence[Any], roles: Sequence[str]) -> Any:
    """The inputs, of which `x` is the first, as one dataframe."""
    x, *others = [one.to_series() if isinstance(one, dd.Index) else one for one in inputs]
    if not all(isinstance(one, dd.Series | dd.DataFrame) for one in others):
        raise TypeError("by and the like must be Dask series, as x is: pass columns, not names")
    combine = functools.partial(bundle, roles)
    meta = combine(*(dd.utils.make_meta(one).reset_index(drop=True) for one in (x, *others)))
    meta.index = dd.utils.make_meta(x).index
    if any(one.npartitions != x.npartitions for one in others):
        raise ValueError(_UNLIKE)
    return dd.map_partitions(combine, x, *others, meta=meta, enforce_metadata=False)


def total(frame: Any, job: Job) -> Delayed:
    """The learner of all the rows."""
    frame = (_sorted(frame) if _named(frame, "o") else frame).optimize()
    name = f"flatleader-{tokenize(frame, job)}"
    layer = _scan(name, frame.expr, job).total()
    return Delayed(name, HighLevelGraph.from_collections(name, {**frame.dask, **layer}))


def per_row(frame: Any, job: Job, wanted: PerRow) -> Any:
    """A series of results with the index and the partitions of `frame`."""
    meta = pd.Series(index=dd.utils.make_meta(frame).index, dtype=np.float64)
    build = functools.partial(_per_row_layer, job, wanted)
    return aligned(frame, functools.partial(_results, build, meta), meta)


def _results(build: Callable[[str, Any], Layer], meta: Any, frame: Any) -> Any:
    if not _named(frame, "o"):
        return tasks(frame, build, meta)
    ordered = _sorted(frame)
    results = tasks(ordered, build, meta)
    addresses = pd.DataFrame({"part": 0, "row": 0, "result": 0.0}, index=[0]).iloc[:0]
    addressed = dd.map_partitions(
        _address, ordered, results, meta=addresses, enforce_metadata=False
    )
    last = frame.npartitions - 1
    returned = addressed.set_index("part", divisions=[*range(last + 1), last])
    return dd.map_partitions(_restore, frame, returned.clear_divisions(), meta=meta)


def _named(frame: Any, role: str) -> list[str]:
    return [name for name in frame.columns if name.startswith(role)]


def _unbundle(frame: pd.DataFrame) -> Part:
    x, keys = frame["x" if "x" in frame else _named(frame, "x")], _named(frame, "k")
    inputs = {}
    for role in dict.fromkeys(name.partition(":")[0] for name in frame if name[0] in "ia"):
        own = frame[role if role in frame else _named(frame, f"{role}:")]
        if role[0] == "a":
            own = own.to_numpy()
        elif own.ndim == 2:
            own.columns = [name.partition(":")[2] for name in own]
        inputs[role[1:]] = own
    origins = frame["row"].array if "row" in frame else None
    return Part(x, frame[keys] if keys else None, origins, inputs)


def _scan(name: str, frame: Any, job: Job) -> Scan:
    return Scan(
        name, job, frame.npartitions, lambda key, i: Task(key, _unbundle, TaskRef((frame._name, i)))
    )


def _per_row_layer(job: Job, wanted: PerRow, name: str, frame: Any) -> Layer:
    return _scan(name, frame, job).per_row(wanted)


def _sorted(frame: Any) -> Any:
    """The rows by `order_by` and then by position, each with the partition and row it came from."""
    meta = _number(dd.utils.make_meta(frame), 0, 0)
    numbered = tasks(frame.clear_divisions(), _numbering_layer, meta)
    return numbered.sort_values([*_named(frame, "o"), "row"])


def _numbering_layer(name: str, frame: Any) -> Layer:
    layer: Layer = {}
    first: Any = 0
    for i in range(frame.npartitions):
        part, rows, end = TaskRef((frame._name, i)), (f"rows-{name}", i), (f"end-{name}", i)
        layer[name, i] = Task((name, i), _number, part, i, first)
        layer[rows] = Task(rows, len, part)
        layer[end] = Task(end, int.__add__, first, TaskRef(rows))
        first = TaskRef(end)
    return layer


def _number(frame: pd.DataFrame, part: int, first: int) -> pd.DataFrame:
    gaps = frame[_named(frame, "o")].isna().any(axis=1).to_numpy()
    if gaps.any():
        raise ValueError(
            f"row {first + gaps.argmax()}: order_by is missing, so the row has no place"
        )
    return frame.reset_index(drop=True).assign(part=part, row=np.arange(first, first + len(frame)))


def _address(frame: pd.DataFrame, results: Any) -> pd.DataFrame:
    return frame[["part", "row"]].assign(result=results.to_numpy())


def _restore(frame: pd.DataFrame, results: pd.DataFrame) -> Any:
    return pd.Series(results.sort_values("row")["result"].to_numpy(), frame.index)

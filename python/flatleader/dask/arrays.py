"""The scan over Dask arrays."""

import functools
from collections.abc import Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.tokenize import tokenize

from flatleader._errors import require
from flatleader.dask.scan import Job, Part, PerRow, Scan


def aligned(x: Any, others: Sequence[Any]) -> list[Any]:
    """`x` and `others` in chunks of the same whole rows."""
    arrays = [x, *(one if isinstance(one, da.Array) else _from_memory(one) for one in others)]
    if any(array.ndim not in (1, 2) for array in arrays):
        raise ValueError("expected arrays of one dimension, or of two with a row for each outcome")
    arrays = [array.rechunk({1: -1}) if array.ndim == 2 else array for array in arrays]
    rows = arrays[0].shape[0]
    for place, array in enumerate(arrays[1:], 1):
        if array.shape[0] == rows:
            arrays[place] = array.rechunk({0: arrays[0].chunks[0]})
        elif not np.isnan(array.shape[0] + rows) or array.npartitions != arrays[0].npartitions:
            raise ValueError("by, order_by and any other column need one value for each row of x")
    return arrays


def _from_memory(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        raise TypeError("by, order_by and any other column must be Dask or NumPy arrays, as x is")
    return da.from_array(values, chunks=-1, asarray=False)


def total(arrays: Sequence[Any], roles: Sequence[str], job: Job) -> Delayed:
    """The learner of all the rows of `x` and its keys."""
    name = f"flatleader-{tokenize(arrays, roles, job)}"
    layer = _scan(name, arrays, roles, job).total()
    return Delayed(name, HighLevelGraph.from_collections(name, layer, arrays))


def per_row(arrays: Sequence[Any], roles: Sequence[str], job: Job, wanted: PerRow) -> Any:
    """An array of results in the chunks of `x`."""
    name = f"flatleader-{tokenize(arrays, roles, job, wanted)}"
    graph = HighLevelGraph.from_collections(
        name, _scan(name, arrays, roles, job).per_row(wanted), arrays
    )
    return da.Array(graph, name, arrays[0].chunks[:1], np.float64)


def _chunks(arrays: Sequence[Any], i: int) -> list[TaskRef]:
    return [TaskRef((array.name, i, 0)[: 1 + array.ndim]) for array in arrays]


def _scan(name: str, arrays: Sequence[Any], roles: Sequence[str], job: Job) -> Scan:
    count, part = arrays[0].npartitions, functools.partial(_part, roles)
    return Scan(name, job, count, lambda key, i: Task(key, part, *_chunks(arrays, i)))


def _part(roles: Sequence[str], *chunks: Any) -> Part:
    named = list(zip(roles, chunks, strict=True))
    keys = [chunk for role, chunk in named if role == "k"]
    columns = [column for key in keys for column in (key.T if key.ndim == 2 else [key])]
    inputs = {role[1:]: chunk for role, chunk in named if role[0] == "a"}
    return Part(chunks[0], columns or None, inputs=inputs)


def as_frame(arrays: Sequence[Any], roles: Sequence[str]) -> Any:
    """The arrays as a bundled dataframe, which Dask can sort."""
    dd = require("dask.dataframe", "dask")
    combine = functools.partial(_bundle, roles)
    name = f"bundle-{tokenize(arrays, roles)}"
    keys = [(name, i) for i in range(arrays[0].npartitions)]
    layer = {key: Task(key, combine, *_chunks(arrays, key[1])) for key in keys}
    graph = dict(HighLevelGraph.from_collections(name, layer, arrays))
    meta = combine(*(np.empty((0, *array.shape[1:]), array.dtype) for array in arrays))
    with dask.config.set({"dataframe.convert-string": False}):  # It turns any object into text.
        return dd.from_graph(graph, meta, (None,) * (len(keys) + 1), keys, "bundled")


def _bundle(roles: Sequence[str], *chunks: Any) -> Any:
    import pandas as pd

    from flatleader.dask.frames import bundle

    def table(chunk: Any) -> Any:
        if np.ma.is_masked(chunk):  # pandas would round large integers to make room for NaN.
            chunk = np.where(chunk.mask, None, chunk.data)
        return (pd.Series if chunk.ndim == 1 else pd.DataFrame)(np.asarray(chunk))

    return bundle(roles, *map(table, chunks))


def like(series: Any, x: Any) -> Any:
    """A series with a partition for each chunk of `x`, as an array."""
    chunks = zip(series.to_delayed(), x.chunks[0], strict=True)
    return da.concatenate(
        [da.from_delayed(part.to_numpy(), (rows,), np.float64) for part, rows in chunks],
        allow_unknown_chunksizes=True,
    )

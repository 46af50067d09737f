"""Runs a job over arrays or over series and dataframes."""

from collections.abc import Mapping
from typing import Any

import dask.array as da
from dask.base import is_dask_collection

from flatleader.dask import arrays
from flatleader.dask.scan import Job, PerRow


def run(
    x: Any,
    by: Any,
    order_by: Any,
    job: Job,
    wanted: PerRow | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> Any:
    """The lazy per-row results if some are wanted, and otherwise the lazy learner of all rows.

    `inputs` are the other keywords that hold a value for each row, once `settled`.
    """
    keys, order, inputs = _listed(by, "by"), _listed(order_by, "order_by"), inputs or {}
    columns, mark = [x, *keys, *order, *inputs.values()], "a" if isinstance(x, da.Array) else "i"
    roles = ["x", *"k" * len(keys), *"o" * len(order), *(mark + name for name in inputs)]
    if isinstance(x, da.Array):
        columns = arrays.aligned(x, columns[1:])
        if not order and wanted:
            return arrays.per_row(columns, roles, job, wanted)
        if not order:
            return arrays.total(columns, roles, job)
    elif not (is_dask_collection(x) and hasattr(x, "divisions")):
        raise TypeError(f"expected a Dask array, series or dataframe, not a {type(x).__name__}")

    from flatleader.dask import frames  # It imports pandas, which arrays can do without.

    frame = (arrays.as_frame if isinstance(x, da.Array) else frames.bundled)(columns, roles)
    if wanted is None:
        return frames.total(frame, job)
    results = frames.per_row(frame, job, wanted)
    if isinstance(x, da.Array):
        return arrays.like(results, x)
    return results.rename(x.name if x.ndim == 1 else None)


def _listed(columns: Any, keyword: str) -> list[Any]:
    if not isinstance(columns, list | tuple):
        return [] if columns is None else [columns]
    if not columns:
        raise ValueError(f"{keyword} has no column")
    return list(columns)

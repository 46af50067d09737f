"""`score`, `select` and the per-row results on Dask arrays, series and dataframes.

Each partition is summarised, the summaries are merged in order, and each partition is scored from
the summary before it. So the result is that of one machine, and only summaries travel.

`by` and `order_by` are collections of the same kind and partitions as `x`, or lists of them. Rows
are scored in ascending `order_by`, with ties in their present order; that takes a shuffle.
`exposure`, `trials` and `covariates` are such collections too. If `x` is a dataframe, these
keywords may name its columns.
`threads` is for each task. The other arguments are as for the same function in `flatleader`.
"""

from flatleader._errors import require

require("dask.array", "dask")  # Names the extra before an import below can fail.
# ruff: noqa: E402

from flatleader.dask.scoring import forecast, losses, regrets, score, tails
from flatleader.dask.selecting import select
from flatleader.dask.streams import compare, confidence_sequence, evidence, monitor

__all__ = [
    "compare",
    "confidence_sequence",
    "evidence",
    "forecast",
    "losses",
    "monitor",
    "regrets",
    "score",
    "select",
    "tails",
]

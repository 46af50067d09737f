"""Many independent series at once."""

import operator
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from flatleader.experiments._panel import Floats
from flatleader.experiments._result import Progress

T = TypeVar("T")

# Each thread holds a batch, so their number bounds the memory.
_MOST_THREADS = 8


def check_size(name: str, size: int, least: int, most: int) -> None:
    """Refuse a size that is outside the limits."""
    if not least <= operator.index(size) <= most:
        raise ValueError(f"{name} must be from {least:,} to {most:,}, not {size:,}")


def each_row(
    per_row: Callable[..., Any], series: NDArray[Any], *args: Any, **options: Any
) -> Floats:
    """`losses` or `regrets` of every row of a matrix as a series of its own, in one call."""
    keys = np.repeat(np.arange(len(series), dtype=np.int32), series.shape[1])
    results: Floats = per_row(series.ravel(), *args, by=keys, threads=1, **options)
    return results.reshape(series.shape)


def in_parallel(jobs: Sequence[Callable[[], T]], progress: Progress | None) -> Iterator[T]:
    """The results of the jobs, in order. Threads suffice, since the core releases the GIL."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        try:
            for done, result in enumerate(pool.map(operator.call, jobs), start=1):
                if progress:
                    progress(done / len(jobs))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)

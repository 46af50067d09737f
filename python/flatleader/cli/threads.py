"""Work on the next batches while this one is scored. Arrow releases the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

WORKERS = min(os.cpu_count() or 1, 3)
"""Each holds a batch, so their number bounds the memory."""


@contextmanager
def pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that drop the work not yet begun when the block ends."""
    executor = ThreadPoolExecutor(workers)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def mapped(
    function: Callable[[T], U], items: Iterable[T], workers: int = WORKERS
) -> Generator[U, None, None]:
    """`map` on threads, a few items ahead. A failure of `items` comes after the earlier results."""
    pending: deque[Future[U]] = deque()
    failure = None

    def until_failure() -> Iterator[T]:
        nonlocal failure
        try:
            yield from items
        except Exception as error:
            failure = error

    with pool(workers) as executor:
        for item in until_failure():
            pending.append(executor.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    if failure:
        raise failure

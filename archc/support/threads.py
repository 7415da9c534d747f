"""Python threads over kernels that release the GIL, each with a single-threaded BLAS."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from archc.support import blas

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`. Results come in order, so sums of them do not depend on timing or on the number of threads."""
    if threads == 1:
        yield from map(function, items)
        return
    pool, waiting = ThreadPoolExecutor(threads), iter(items)
    # One item is queued beyond those that run: enough to keep all threads busy, and few results wait in memory.
    running: deque[Future[Result]] = deque(pool.submit(function, item) for item in islice(waiting, threads + 1))
    try:
        while running:
            yield running.popleft().result()
            running.extend(pool.submit(function, item) for item in islice(waiting, 1))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def blas_threads(count: int) -> AbstractContextManager[Any]:
    return blas.limited(_controller(), count)


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController()

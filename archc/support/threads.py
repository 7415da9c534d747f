"""Python threads over kernels that release the GIL, each with a single-threaded BLAS."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from archc.support import blas

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores: ContextVar[int] = ContextVar("cores", default=1)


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


@contextmanager
def sparing(cores: int) -> Iterator[None]:
    """For work too small to split by image: lets what this thread calls use so many cores."""
    token = _cores.set(cores)
    try:
        yield
    finally:
        _cores.reset(token)


def spare_cores() -> int:
    """The calling thread's own included."""
    return _cores.get()


def on_spare_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Like `map`. The calling thread works too, and waits for no other that has yet to start."""
    results: dict[int, Result] = {}
    waiting = deque(enumerate(items))

    def work() -> None:
        for _ in items:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            results[index] = function(item)

    helpers = [_waiting_threads(os.getpid()).submit(work) for _ in range(min(spare_cores(), len(items)) - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(items))]


@cache
def _waiting_threads(_process: int) -> ThreadPoolExecutor:
    """Starting one takes longer than such work. A forked process has none of its parent's."""
    return ThreadPoolExecutor(os.cpu_count(), "archc")


def blas_threads(count: int) -> AbstractContextManager[Any]:
    return blas.limited(_controller(), count)


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController()

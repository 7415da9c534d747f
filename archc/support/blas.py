"""Limits on the threads of the BLAS libraries, which archc shares with its host and among fits that overlap."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import LibController, ThreadpoolController

_LOCK = threading.Lock()
_requests: dict[object, tuple[int, int]] = {}  # a thread and its count; a thread's innermost request comes last
_as_found: dict[str, tuple[LibController, int]] = {}  # by path


@contextmanager
def limited(libraries: ThreadpoolController, count: int) -> Iterator[None]:
    """A library's own pool of threads has one limit for the whole process: here the least that any thread wants.

    The last to leave restores the host's. Other libraries, such as MKL, have a limit for each calling thread.
    """
    pools, request = libraries.select(threading_layer="pthreads"), object()
    others = [library.filepath for library in libraries.lib_controllers if library not in pools.lib_controllers]
    own_limit = libraries.select(filepath=others).limit(limits=count, user_api="blas")
    try:
        with _LOCK:
            for pool in pools.lib_controllers:
                _as_found.setdefault(pool.filepath, (pool, pool.num_threads))
            _requests[request] = threading.get_ident(), count
            _apply(pools)
        yield
    finally:
        own_limit.restore_original_limits()
        with _LOCK:
            _requests.pop(request, None)
            _apply(pools)


def _apply(pools: ThreadpoolController) -> None:
    wanted = dict(_requests.values()).values()
    for pool, hosts_count in _as_found.values():
        pool.set_num_threads(min(wanted, default=hosts_count))
    if not wanted:
        _as_found.clear()
    with pools.limit():  # changes nothing, but until such a block ends, threadpoolctl ignores all other threads
        pass

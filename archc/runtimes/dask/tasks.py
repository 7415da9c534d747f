"""What surrounds every task on a worker."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from distributed import get_worker

from archc.errors import ArchcError
from archc.runtimes.dask.errors import ClusterError, ShardsLostError
from archc.support import machine

PROGRESS_TOPIC = "archc-progress"
_SECONDS_BETWEEN_REPORTS = 0.25
_TURN = threading.Lock()  # a task brings its own threads, and both the budget and BLAS's limits are a process's


def run(function: Callable[..., Any], *arguments: Any) -> Any:
    """One task at a time. An error comes back as one that names this worker."""
    with _TURN:
        try:
            return function(*arguments)
        except (ShardsLostError, CancelledError):
            raise
        except ArchcError as error:
            raise type(error)(f"on worker {get_worker().address}: {error}") from error
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise ClusterError(f"a task failed on worker {get_worker().address}: {cause}") from error


def threads_here(most: int | None) -> int:
    """Dask's threads stand for the cores that a worker may use."""
    try:
        available = get_worker().state.nthreads
    except ValueError:  # on the client
        available = machine.usable_cores()
    return min(available, most or available)


def reporter() -> Callable[[float], None]:
    """Tells the client what share of the running task is done, and ends a task that nobody waits for any more."""
    worker, last = get_worker(), time.monotonic()
    key = worker.get_current_task()
    task = worker.state.tasks[key]

    def report(share: float) -> None:
        nonlocal last
        if task.state == "cancelled":
            raise CancelledError
        if time.monotonic() > last + _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            worker.log_event(PROGRESS_TOPIC, (key, share))

    return report

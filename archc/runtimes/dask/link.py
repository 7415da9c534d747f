"""The client's side of a cluster: who is there, sending tasks, and waiting for them."""

import time
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent import futures as threaded
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker

from archc.data.failures import reason
from archc.errors import ArchcError
from archc.runtimes.dask import tasks
from archc.runtimes.dask.errors import ClusterError, ShardsLostError
from archc.runtimes.dask.release import check_release, release

PATIENCE_SECONDS = 20  # for a cluster without workers: long enough for Dask to restart one
_POLL_SECONDS = 0.2
_MOST_REPEATED_BYTES = 8 << 20  # that pass through the scheduler as copies of one argument


class Link:
    def __init__(self, client: Client) -> None:
        self.client = client
        self._address = client.scheduler.address
        self._vetted: set[str] = set()
        self._shares: dict[str, float] = {}  # of running tasks, by key
        self._waiter = threaded.ThreadPoolExecutor()  # a wait that was given up may take a while to end
        try:
            answer = client.run_on_scheduler(release)
        except Exception as error:
            answer = error
        check_release(f"the scheduler at {self._address}", answer)
        client.subscribe_topic(tasks.PROGRESS_TOPIC, self._hear)

    @property
    def is_up(self) -> bool:
        return self.client.status == "running"

    def close(self) -> None:
        self._waiter.shutdown(wait=False)
        if self.is_up:
            self.client.unsubscribe_topic(tasks.PROGRESS_TOPIC)

    def workers(self) -> list[str]:
        """The addresses of those that are there now, at least one. Each is known to run this code."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with self._explained():
                present = set(self.client.nthreads())
            if newcomers := present - self._vetted:
                for address, answer in self.ask(release, newcomers).items():
                    check_release(f"worker {address}", answer)
                    self._vetted.add(address)
            self._vetted &= present
            if self._vetted:
                return sorted(self._vetted)
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"the cluster at {self._address} has had no workers for {PATIENCE_SECONDS} s; "
                    f"start some with: dask worker {self._address}"
                )
            time.sleep(_POLL_SECONDS)

    def ask(self, function: Callable[[], Any], addresses: Collection[str]) -> dict[str, Any]:
        """Each worker's answer or error, at once, however busy it is. Those that have gone are left out."""
        with self._explained():
            answers = self.client.run(function, workers=list(addresses), on_error="return")
        return {address: answer for address, answer in answers.items() if not isinstance(answer, OSError)}

    def submit(self, address: str, function: Callable[..., Any], *arguments: Any, movable: bool = False) -> Future:
        """A task for this worker. Dask may run a `movable` one elsewhere, and does if the worker is lost."""
        key = f"archc_{function.__name__}-{uuid4().hex}"
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would be lost with its worker
            return self.client.submit(
                tasks.run, function, *arguments, key=key, workers=[address], allow_other_workers=movable
            )

    def shared(self, argument: bytes) -> bytes | Future:
        """For a task on every worker. A large one is sent once, and the workers pass it on among themselves."""
        if len(self._vetted) <= 2 or len(argument) * len(self._vetted) <= _MOST_REPEATED_BYTES:
            return argument
        return self.submit(min(self._vetted), bytes, argument, movable=True)

    def gather(
        self, futures: Sequence[Future], needed: Collection[str] = (), tick: Callable[[], None] | None = None
    ) -> list[Any]:
        """Raises ShardsLostError if a `needed` worker goes first, where Dask would wait for it to return."""
        results = self._waiter.submit(self.client.gather, list(futures))
        try:
            while not threaded.wait([results], _POLL_SECONDS).done:
                if gone := set(needed).difference(self.workers()):
                    raise ShardsLostError(gone.pop())
                if tick:
                    tick()
            with self._explained():
                return results.result()
        finally:
            self._shares.clear()
            if not results.done():  # the waiting thread keeps the futures alive, and ends when they are cancelled
                with suppress(ClusterError), self._explained():
                    self.client.cancel(list(futures))

    def share_done(self, future: Future) -> float:
        return 1 if future.done() else self._shares.get(str(future.key), 0)

    def _hear(self, event: tuple[float, tuple[str, float]]) -> None:
        _, (key, share) = event
        self._shares[key] = share

    @contextmanager
    def _explained(self) -> Iterator[None]:
        lost = f"the connection to the Dask scheduler at {self._address} was lost"
        if not self.is_up:
            raise ClusterError(lost)
        try:
            yield
        except (ArchcError, ShardsLostError):
            raise
        except KilledWorker as error:
            raise dying_workers(error.last_worker.address) from error
        except Exception as error:
            if not self.is_up or isinstance(error, ConnectionError | threaded.CancelledError):
                raise ClusterError(lost) from error
            raise ClusterError(f"the cluster at {self._address} failed: {reason(error)}") from error


def dying_workers(last: str) -> ClusterError:
    return ClusterError(
        f"workers keep dying at the same step, most recently {last}; see their logs, "
        "and lower --memory if they run out of it"
    )

"""What each process of a cluster may use."""

import socket
import sys
from collections import Counter
from functools import partial
from typing import NamedTuple

from distributed import Worker

from archc.runtimes.dask.errors import ClusterError
from archc.runtimes.dask.link import Link
from archc.runtimes.protocol import Budget
from archc.support.settings import Resources, Settings

_SHARE_OF_LIMIT = 0.7  # of a worker's --memory-limit: above it, Dask begins to evict, then pauses, then kills
_DASK_BYTES = 100_000_000  # Dask itself, and the pieces and sums that are under way


class Allowance(NamedTuple):
    """What the plan has left room for on each worker."""

    memory: int
    threads: int
    shards: int
    keeps_pixels: bool  # in memory, or else in a temporary file


def budgets(link: Link, settings: Settings, image_bytes: int) -> Budget:
    """Processes on one machine share what is free there. The client holds `image_bytes` of images."""
    hosts = link.ask(socket.gethostname, link.workers())
    processes = Counter([socket.gethostname(), *hosts.values()])
    offers = link.ask(partial(_offer, settings, dict(processes)), hosts)
    for address, offer in offers.items():
        if isinstance(offer, Exception):
            raise ClusterError(f"worker {address} cannot tell what memory and disk it has: {offer}")
    if not offers:
        return budgets(link, settings, image_bytes)
    threads, memory, occupied, disk = zip(*offers.values(), strict=True)
    worker = Resources(min(threads), min(memory), max(occupied) + _DASK_BYTES, min(disk))
    client = settings.resources(image_bytes, processes[socket.gethostname()])
    return Budget(client._replace(occupied=client.occupied + _DASK_BYTES), worker, len(offers))


def ceiling(worker: Worker) -> int:
    """The most memory that this worker can use without Dask stepping in."""
    limit = worker.memory_manager.memory_limit
    return int(_SHARE_OF_LIMIT * limit) if limit else sys.maxsize


def _offer(settings: Settings, processes: dict[str, int], dask_worker: Worker) -> Resources:
    own = settings.resources(0, processes[socket.gethostname()])
    threads = min(dask_worker.state.nthreads, settings.threads or sys.maxsize)
    return own._replace(threads=threads, memory=min(own.memory, ceiling(dask_worker)))

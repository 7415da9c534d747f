"""Runtimes: one protocol, for this process and for a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from archc.runtimes.local import LocalRuntime
from archc.runtimes.protocol import Runtime
from archc.support.extras import require


@contextmanager
def runtime_for(cluster: Any, threads: int | None) -> Iterator[Runtime]:
    """From None, a scheduler's address, "local:N" or a Dask `Client`. Only what is started here is stopped here."""
    if cluster is None or isinstance(cluster, Runtime):
        yield cluster or LocalRuntime(threads)
        return
    require("distributed", extra="cluster", purpose="Working on a cluster")
    from archc.runtimes.dask.runtime import joined

    with joined(cluster, threads) as runtime:
        yield runtime

"""From what follows `--cluster` to a Dask client."""

import logging
import os
import re
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from typing import Any

import dask.config
from distributed import Client, LocalCluster

from archc.data.failures import reason
from archc.errors import SettingsError
from archc.runtimes.dask.errors import ClusterError
from archc.support import machine

_CONNECT_SECONDS = 5  # unless Dask's own setting has been changed
_CONNECT_SETTING, _DASK_DEFAULT = "distributed.comm.timeouts.connect", "30s"
_MOST_LOCAL_WORKERS = 256
_LOOPBACK = "127.0.0.1"
_LOCAL_CONFIG = {
    "distributed.worker.profile.enabled": False,
    "distributed.deploy.lost-worker-timeout": "1d",  # or Dask may give up a worker that it is just restarting
    # With it, glibc takes every temporary array afresh from the system, which costs more than filling it.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.nanny.pre-spawn-environ.OMP_NUM_THREADS": None,  # Dask would set it to 1 in the client too
}


@contextmanager
def connected(cluster: Any, threads: int | None) -> Iterator[Client]:
    """`threads` is for each worker that is started. TLS comes from Dask's configuration, or with a given client."""
    if isinstance(cluster, Client):
        if cluster.asynchronous or cluster.status != "running":
            raise SettingsError("the Dask client must be open, and not asynchronous")
        yield cluster
        return
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        if isinstance(cluster, str) and re.fullmatch(r"(\w+://\S+|(?!local:)[^\s/]+):\d{1,5}", cluster):
            address = cluster
        else:
            address = stack.enter_context(local_cluster(_local_count(cluster), threads)).scheduler_address
        yield stack.enter_context(_client(address))


def _local_count(cluster: Any) -> int:
    match = re.fullmatch(r"local:(\d{1,9})", cluster) if isinstance(cluster, str) else None
    if not match or not 1 <= int(match[1]) <= _MOST_LOCAL_WORKERS:
        raise SettingsError(
            f"{cluster!r} is not a cluster; give a scheduler's address like tcp://host:8786, "
            f"local:N for 1 to {_MOST_LOCAL_WORKERS} workers on this machine, or from Python a Dask Client"
        )
    return int(match[1])


def _client(address: str) -> Client:
    configured = dask.config.get(_CONNECT_SETTING)
    timeout = _CONNECT_SECONDS if configured == _DASK_DEFAULT else configured
    try:
        return Client(address, timeout=timeout, set_as_default=False)
    except Exception as error:  # from sockets, certificates and Dask's own checks of its settings
        raise ClusterError(
            f"cannot reach a Dask scheduler at {address} ({reason(error)}); "
            "check the address, that the scheduler is running, and Dask's TLS settings"
        ) from error


@contextmanager
def local_cluster(count: int, threads: int | None) -> Iterator[LocalCluster]:
    """Its workers exit when this process does, even if it is killed."""
    with ExitStack() as stack:
        stack.enter_context(_environment_restored())
        stack.enter_context(dask.config.set(_LOCAL_CONFIG))
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")  # of what it frees itself after Ctrl-C
        try:
            with _interrupts_held():
                cluster = LocalCluster(
                    n_workers=count,
                    threads_per_worker=threads or max(1, machine.usable_cores() // count),
                    memory_limit=0,  # the plan keeps to the budget
                    host=_LOOPBACK,
                    dashboard_address=f"{_LOOPBACK}:0",  # Dask serves its health checks there even without a dashboard
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL,
                )
        except Exception as error:
            raise ClusterError(
                f"cannot start local workers ({reason(error)}); "
                'a script must start them under `if __name__ == "__main__":`'
            ) from error
        yield stack.enter_context(cluster)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes that are started meanwhile never see Ctrl-C, to which each would answer with a traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Dask sets its workers' variables, such as OMP_NUM_THREADS, in the process that starts them."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs, with tracebacks, the failures that archc repairs or explains."""
    levels = {handler: handler.level for handler in logging.getLogger("distributed").handlers}
    for handler in levels:
        handler.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for handler, level in levels.items():
            handler.setLevel(level)

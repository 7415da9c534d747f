"""What this machine has to offer: cores, memory, disk and speed."""

import ctypes
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import ThreadpoolController

from archc.support import blas
from archc.support.locations import cache_root

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
_MEMORY_LIMITS = ("memory.max", "memory.high", "memory.limit_in_bytes")  # above "high", a process all but stalls


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_core_quotas(), *_threads_granted()])


def _threads_granted() -> list[int]:
    """By joblib or a batch system, to one of several processes. After a comma come the counts of nested levels."""
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return [int(outermost)] if outermost.isdecimal() and int(outermost) else []


@cache
def _core_quotas() -> list[int]:
    """Read once: it would be a sixth of the time of predicting one image."""
    quotas = (
        _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        for group in _control_groups("cpu")
    )
    return [-(-quota[0] // quota[1]) for quota in quotas if len(quota) == 2]


def resident_bytes() -> int:
    return psutil.Process().memory_info().rss


def return_freed_memory() -> None:
    """glibc's allocator keeps what a thread has freed, which would count against the next stage's budget."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def free_bytes() -> int:
    """The memory that this process could still take, within its container's limit if it has one."""
    free = psutil.virtual_memory().available
    for group in _control_groups("memory"):
        for limit in (limit for name in _MEMORY_LIMITS for limit in _numbers(group / name)):
            free = min(free, limit - max(_held_bytes(group), resident_bytes()))
    return max(free, 0)


def free_disk_bytes() -> int:
    """Where spilled maps go."""
    root = cache_root().absolute()
    return shutil.disk_usage(next(folder for folder in (root, *root.parents) if folder.exists())).free


@cache
def core_flops() -> float:
    """One core's float32 GEMM rate."""
    matrix = np.ones((512, 512), np.float32)
    timings = []
    with blas.limited(ThreadpoolController(), 1):  # of what is loaded: `explain` does without SciPy
        for _ in range(6):
            start = time.perf_counter()
            matrix @ matrix
            timings.append(time.perf_counter() - start)
    return 2 * len(matrix) ** 3 / min(timings)


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of Linux control groups (version 1 or 2) that may hold limits for this process."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (_CGROUPS / controllers / folder for folder in (group, *group.parents))


def _held_bytes(group: Path) -> int:
    """What the group uses that the system cannot drop, as it can cached files: its own memory, and shared memory."""
    counts = dict(line.split() for line in _text(group / "memory.stat").splitlines())
    names = ("anon", "shmem") if "anon" in counts else ("total_rss", "total_shmem")  # version 2, or 1
    return sum(int(counts.get(name, 0)) for name in names)


def _numbers(path: Path) -> list[int]:
    """A limit that is not set reads "max" or -1, and is left out."""
    return [int(word) for word in _text(path).split() if word.isdigit()]


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text()
    return ""

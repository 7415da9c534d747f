import os
import threading

import pytest
from threadpoolctl import threadpool_info

from archc import SettingsError
from archc.support import machine
from archc.support.settings import Settings
from archc.support.threads import blas_threads
from archc.support.units import parse_bytes


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/a/b",
            {
                "a/memory.max": "9000",
                "a/b/memory.max": "max",
                "a/memory.stat": "anon 2000",
                "a/cpu.max": "50000 100000",
            },
        ),
        (
            "0::/",
            {
                "memory.max": "50000",
                "memory.high": "9000",
                "memory.stat": "anon 1500\nfile 4000\nshmem 500",
                "cpu.max": "1 1",
            },
        ),
        (
            "4:memory:/docker/x\n3:cpu,cpuacct:/docker/x",
            {
                "memory/memory.limit_in_bytes": "9000",
                "memory/memory.stat": "cache 5\nshmem 7\ntotal_rss 1500\ntotal_shmem 500",
                "cpu,cpuacct/cpu.cfs_quota_us": "100000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
        ),
    ],
)
def test_container_limits(membership, files, tmp_path, monkeypatch):
    for name, text in {**files, "self": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(machine, "_core_quotas", machine._core_quotas.__wrapped__)
    monkeypatch.setattr(machine, "resident_bytes", lambda: 100)
    assert (machine.free_bytes(), machine.usable_cores()) == (7000, 1)


@pytest.mark.parametrize(("value", "threads"), [("3", 3), ("2,4", 2), ("64", 8), ("0", 8), ("", 8), ("many", 8)])
def test_the_default_threads_keep_to_openmps(value, threads, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(machine, "_core_quotas", list)
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert Settings().resources(0).threads == threads
    assert Settings(threads=5).resources(0).threads == 5


def test_overlapping_limits_give_the_host_its_blas_threads_back():
    with blas_threads(1):  # loads SciPy's
        pass
    before, entered, may_leave = threadpool_info(), threading.Event(), threading.Event()

    def outlast():
        with blas_threads(1):
            entered.set()
            may_leave.wait()

    second = threading.Thread(target=outlast)
    with blas_threads(1):
        second.start()
        entered.wait()
    meanwhile = {
        library["num_threads"] for library in threadpool_info() if library.get("threading_layer") == "pthreads"
    }
    may_leave.set()
    second.join()
    assert meanwhile <= {1}
    assert threadpool_info() == before


@pytest.mark.parametrize(
    ("text", "count"), [("2GB", 2e9), ("2g", 2e9), ("1.5 GiB", 1.5 * 2**30), ("800MB", 8e8), (4096, 4096), (2e9, 2e9)]
)
def test_amounts_of_memory(text, count):
    assert parse_bytes(text) == count


@pytest.mark.parametrize("text", ["", "lots", "-1GB", "2,5GB", "nan"])
def test_what_is_no_amount(text):
    with pytest.raises(SettingsError, match="like 2GB"):
        parse_bytes(text)

"""Workers come and go, and the model stays the same."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
from pictures import trial_of

import archc
from archc.runtimes import runtime_for
from archc.runtimes.dask import link, shards
from archc.runtimes.dask.errors import ClusterError
from archc.support.progress import Progress
from archc.workflows.driver import fit_together
from cluster.rig import DEEP, IMAGES, LABELS, ONCE, assert_same_model, started, summing, wait_until


@pytest.fixture(scope="module")
def pair():
    """Dask restarts a worker that is killed, at another address."""
    with started(2) as client:
        yield client


@pytest.fixture(autouse=True)
def whole_again(pair):
    pair.wait_for_workers(2, timeout=60)


def kill_a_worker(client):
    client.wait_for_workers(2, timeout=60)
    address, pid = min(client.run(os.getpid).items(), key=lambda worker: psutil.Process(worker[1]).create_time())
    psutil.Process(pid).kill()  # the oldest, which is sure to hold shards
    wait_until(lambda: address not in client.nthreads())


def fit_with(client, progress):
    with runtime_for(client, None) as runtime:
        trial = trial_of(IMAGES, LABELS, runtime, **ONCE)
        ((model,),) = fit_together([archc.parse(DEEP)], trial.training_set(), trial.context._replace(progress=progress))
    return model


class Killer(Progress):
    """Strikes as each kind of stage begins, and once more when the classifier is under way."""

    def __init__(self, client):
        super().__init__()
        self.client, self.struck, self.label = client, [], ""

    def begin(self, label, seconds):
        self.label = label
        if label != "test":
            self.strike(label)

    def update(self, share):
        if self.label == "classifier" and share > 0.05:
            self.strike("midway")

    def strike(self, moment):
        if moment not in self.struck:
            self.struck.append(moment)
            kill_a_worker(self.client)


def test_a_worker_killed_in_each_stage(pair):
    killer = Killer(pair)
    assert_same_model(fit_with(pair, killer), archc.fit(DEEP, IMAGES, LABELS, **ONCE))
    assert killer.struck == ["Km(3,8)", "class means", "C(2,8)", "features", "classifier", "midway"]


@dataclass(frozen=True)
class Census:
    """Counts images by the process that holds them. With a `fuse`, the process that finds it dies."""

    fuse: Path | None = None
    block = 1000

    def rows(self, shard):
        return np.arange(len(shard.labels))

    def __call__(self, shard, rows):
        if self.fuse and 0 in shard.numbers and self.fuse.exists():
            self.fuse.unlink()
            os._exit(1)
        return {os.getpid(): np.array(len(rows)), "pixels": np.array(shard.images[rows].sum())}


@dataclass(frozen=True)
class Fatal(Census):
    def __call__(self, shard, rows):
        return os._exit(1) if 0 in shard.numbers else {}


@dataclass(frozen=True)
class Endless(Census):
    block = 1

    def __call__(self, shard, rows):
        time.sleep(0.6)  # in all, longer than `wait_until` waits
        return {}


def test_a_worker_that_dies_inside_a_task(pair, tmp_path):
    (fuse := tmp_path / "fuse").touch()
    with summing(pair) as total:
        assert total(Census(fuse))["pixels"] == IMAGES.sum()
    assert not fuse.exists()


def test_an_added_worker_takes_its_share(pair):
    with summing(pair) as total:
        total(Census())
        count = len(pair.cluster.workers) + 1
        pair.cluster.scale(count)
        pair.wait_for_workers(count, timeout=60)
        totals = total(Census())
    assert totals.pop("pixels") == IMAGES.sum()
    assert list(totals.values()) == pytest.approx([len(IMAGES) / count] * count, abs=4)


def test_shards_that_dask_made_again_are_not_trusted(pair):
    def empty(dask_worker):
        for stored in dask_worker.data.values():
            for held in getattr(stored, "_held", {}).values():
                held.pixels[:], held.filled[:] = 0, False

    with summing(pair) as total:
        total(Census())
        pair.run(empty)
        assert total(Census())["pixels"] == IMAGES.sum()


def test_a_task_that_always_kills_is_given_up(pair, monkeypatch):
    monkeypatch.setattr(shards, "_MOST_ATTEMPTS", 2)
    with summing(pair) as total, pytest.raises(ClusterError, match="workers keep dying"):
        total(Fatal())


def test_an_interrupted_client_frees_its_workers(pair):
    def interrupt_once_under_way(share):
        if share > 0:
            raise KeyboardInterrupt

    with summing(pair) as total, pytest.raises(KeyboardInterrupt):
        total(Endless(), interrupt_once_under_way)
    wait_until(lambda: not any(pair.run(lambda dask_worker: dask_worker.state.executing_count).values()))


def test_a_cluster_without_workers(monkeypatch):
    monkeypatch.setattr(link, "PATIENCE_SECONDS", 0)
    with started(0) as client, pytest.raises(ClusterError, match=r"no workers.*dask worker tcp://"):
        archc.fit(DEEP, IMAGES, LABELS, cluster=client)

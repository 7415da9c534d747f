"""A real scheduler and real worker processes, on loopback only."""

import time
from contextlib import contextmanager

import numpy as np
import zarr
from distributed import Client
from pictures import striped_set, trial_of

import archc
from archc.execution.shard import Shard
from archc.runtimes import runtime_for
from archc.runtimes.dask.connection import local_cluster

IMAGES, LABELS = striped_set(400, noise=70)
NEW_IMAGES, NEW_LABELS = striped_set(150, noise=70, seed=1)
DEEP = "Km(3,8)-AP(2,2)-C(2,8)-R2-AP2"
ONCE = {"cache": False, "threads": 1}


@contextmanager
def started(workers):
    with local_cluster(workers, 1) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def assert_same_model(model, expected):
    """Up to rounding, which an iterative solver's stopping point magnifies."""
    assert model.choice.validation_accuracy == expected.choice.validation_accuracy
    np.testing.assert_allclose(model.predict_proba(NEW_IMAGES), expected.predict_proba(NEW_IMAGES), atol=0.02)


def write_store(path, zarr_format=3, chunk=64, **arrays):
    group = zarr.open_group(path, mode="w", zarr_format=zarr_format)
    arrays = arrays or {"x_train": IMAGES, "y_train": LABELS, "x_test": NEW_IMAGES, "y_test": NEW_LABELS}
    for name, array in arrays.items():
        group.create_array(name, data=array, chunks=(chunk, *array.shape[1:]))
    return path


@contextmanager
def summing(client):
    """Gives a function that sums any task over the images."""
    with runtime_for(client, None) as runtime:
        trial = trial_of(IMAGES, LABELS, runtime)
        plan = trial.context.plan_alone(archc.parse("Ridge"), trial.training_set().problem())
        with runtime.distributed(Shard(IMAGES, LABELS, LABELS < 0, np.arange(len(LABELS))), plan) as shards:
            yield lambda task, report=lambda _: None: shards.sum(task, 1, report)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)

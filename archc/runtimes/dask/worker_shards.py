"""What one worker holds of a fit's images, and the sums over them. All of this runs on workers."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from distributed import get_worker
from numpy import ndarray

from archc.data.images import ScratchImages
from archc.execution.feature_tasks import FeatureTask
from archc.execution.shard import Shard, Task, Totals, add_totals, sum_over
from archc.execution.shifting import Shifting
from archc.plan.graph import Head
from archc.plan.placement import Placement
from archc.runtimes.dask.budget import Allowance, ceiling
from archc.runtimes.dask.errors import ShardsLostError
from archc.runtimes.dask.tasks import reporter, threads_here


@dataclass(frozen=True)
class Sums:
    """Totals in transit. Dask would take a bare dict apart."""

    totals: Totals


@dataclass(frozen=True)
class Outline:
    """A shard without its pixels."""

    number: int
    shape: tuple[int, ...]
    dtype: np.dtype
    labels: ndarray
    held_out: ndarray
    image_numbers: ndarray
    shifting: Shifting


class _Held(NamedTuple):
    shard: Shard
    pixels: ndarray | ScratchImages
    filled: ndarray  # which of them have arrived
    planned_for: bool  # or else it was taken over from a lost worker, and lives on disk


class WorkerShards:
    """The result of a task, so Dask frees it when the client lets go or goes away.

    Methods that change it return it, so that the next task can depend on the change.
    """

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._held: dict[int, _Held] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Should Dask move it, it arrives empty, and its shards are made again like any that are lost."""
        return WorkerShards, (self._allowance,)

    def admit(self, outline: Outline) -> "WorkerShards":
        allowance, (number, shape, dtype) = self._allowance, (outline.number, outline.shape, outline.dtype)
        self._held.pop(number, None)
        places = allowance.shards if ceiling(get_worker()) >= allowance.memory else 0  # a newcomer may be smaller
        planned_for = sum(held.planned_for for held in self._held.values()) < places
        pixels = np.empty(shape, dtype) if planned_for and allowance.keeps_pixels else ScratchImages(shape, dtype)
        shard = Shard(pixels, outline.labels, outline.held_out, outline.image_numbers, outline.shifting)
        self._held[number] = _Held(shard, pixels, np.zeros(len(pixels), bool), planned_for)
        return self

    def release(self, numbers: Sequence[int]) -> "WorkerShards":
        for number in numbers:
            self._held.pop(number, None)
        return self

    def arrange(self, placements: bytes, numbers: Sequence[int]) -> "WorkerShards":
        planned: list[Placement] = pickle.loads(placements)
        on_disk = [replace(p, kept=0, spills=p.spills or isinstance(p.subject, Head)) for p in planned]
        for held in filter(None, map(self._held.get, numbers)):
            held.shard.arrange(planned if held.planned_for else on_disk)
        return self

    def fill(self, number: int, first: int, pixels: ndarray) -> None:
        held, rows = self._find(number), np.arange(first, first + len(pixels))
        if isinstance(held.pixels, ScratchImages):
            held.pixels.write(rows, pixels)
        else:
            held.pixels[rows] = pixels
        held.filled[rows] = True

    def sum(self, pickled_task: bytes, numbers: Sequence[int], threads: int) -> Sums:
        task, wanted = pickle.loads(pickled_task), [self._find(number) for number in numbers]
        if not all(_is_ready(held, task) for held in wanted):
            raise ShardsLostError(get_worker().address)
        totals = sum_over([held.shard for held in wanted], task, threads_here(threads), reporter())
        return Sums(_without_empty_arrays(totals))

    def refill(self, pickled_pass: bytes, numbers: Sequence[int], threads: int) -> None:
        """Repeat a pass for the features that it stores."""
        self.sum(pickled_pass, numbers, threads)

    def _find(self, number: int) -> _Held:
        if number not in self._held:
            raise ShardsLostError(get_worker().address)
        return self._held[number]


def added(*parts: Sums) -> Sums:
    """The parts are left as they are: Dask needs them again if their sum is lost."""
    totals: Totals = {}
    for part in parts:
        add_totals(totals, {key: array if key in totals else array.copy() for key, array in part.totals.items()})
    return Sums(totals)


def _is_ready(held: _Held, task: Task) -> bool:
    """On a worker that comes back at its old address, Dask makes its shards again, but without what filled them."""
    if isinstance(task, FeatureTask):
        return bool(held.shard.stores[task.head].has(np.arange(len(held.filled))).all())
    return bool(held.filled.all())


def _without_empty_arrays(totals: Totals) -> Totals:
    """Every block may collect one, so their keys would grow with the images. One block's stay, for their shapes."""
    empty = {key for key, array in totals.items() if array.shape[:1] == (0,)}
    stays = min((key[1] for key in empty), default=None)
    return {key: array for key, array in totals.items() if key not in empty or key[1] == stays}

"""Every fit is "sum something over images, then solve". A shard does the summing for the images that it holds."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy import ndarray

from archc.data import Images
from archc.execution.program import Program
from archc.execution.shifting import NO_SHIFTS, Shifting
from archc.plan.graph import Head
from archc.plan.placement import KernelOf, Placement
from archc.support.stores import Store
from archc.support.threads import blas_threads, in_order

Totals = dict[Any, ndarray]  # arrays with one key are added; to collect arrays instead, see `Shard.to_collect`


class Task(Protocol):
    @property
    def block(self) -> int:
        """How many rows it takes at a time."""

    def rows(self, shard: "Shard") -> ndarray:
        """Which of the shard's rows it wants, in order."""

    def __call__(self, shard: "Shard", rows: ndarray) -> Totals: ...


class Shards(Protocol):
    """Wherever the images lie: one shard in this process, or many elsewhere."""

    def sum(self, task: Task, threads: int, report: Callable[[float], None]) -> Totals:
        """The task's totals over all images. `report` hears the share that is done."""

    def arrange(self, placements: Sequence[Placement]) -> None:
        """Have stores for these, and for nothing else."""


class Shard:
    """Some images of a data set, and what is stored about them."""

    def __init__(
        self, images: Images, labels: ndarray, held_out: ndarray, numbers: ndarray, shifting: Shifting = NO_SHIFTS
    ) -> None:
        self.images = images
        self.labels = labels  # class numbers
        self.held_out = held_out  # true for validation images
        self.numbers = numbers  # unique in the data set; they decide what is sampled
        self.shifting = shifting
        self.stores: dict[Any, Store] = {}

    def sum(self, task: Task, threads: int, report: Callable[[float], None]) -> Totals:
        return sum_over([self], task, threads, report)

    def arrange(self, placements: Sequence[Placement]) -> None:
        own = (p for p in placements if not isinstance(p.subject, KernelOf))  # which its solver holds
        self.stores = {p.subject: self.stores.get(p.subject) or self._new_store(p) for p in own}

    def maps(self, program: Program, rows: ndarray) -> Iterator[tuple[slice, list[ndarray]]]:
        return program.run(self.shifting.applied(self.images, self.numbers), rows, self.stores)

    def to_collect(self, rows: ndarray, among: ndarray | slice = slice(None), **arrays: ndarray) -> Totals:
        """Arrays with an entry for each of a block's rows, or of those `among` them, under keys of their own."""
        arrays["numbers"] = self.numbers[rows[among]]
        return {(name, int(self.numbers[rows[0]])): array for name, array in arrays.items()}

    def _new_store(self, placement: Placement) -> Store:
        dtype = np.dtype(np.float32 if isinstance(placement.subject, Head) else np.int16)
        rows = len(self.images)
        return Store(rows, placement.row_bytes // dtype.itemsize, dtype, round(placement.kept * rows), placement.spills)


def sum_over(shards: Sequence[Shard], task: Task, threads: int, report: Callable[[float], None]) -> Totals:
    """The task's totals over shards of this process, whose blocks share one pool of threads."""
    blocks: list[tuple[Shard, ndarray]] = []
    for shard in shards:
        rows = task.rows(shard)
        blocks += [(shard, rows[start : start + task.block]) for start in range(0, len(rows), task.block)]
    totals: Totals = {}
    done = 0
    with blas_threads(1):
        for part in in_order(lambda block: task(*block), blocks, min(threads, max(len(blocks), 1))):
            add_totals(totals, part)
            done += 1
            report(done / len(blocks))
    return totals


def add_totals(totals: Totals, more: Totals) -> Totals:
    """Add `more` to `totals`, in float64, and leave it empty."""
    while more:
        key, array = more.popitem()
        if key in totals:
            totals[key] = np.asarray(totals[key], np.float64)
            totals[key] += array
        else:
            totals[key] = array
    return totals


def collected(totals: Totals, name: str) -> ndarray:
    """Take out what the blocks left to collect under this name, joined in the order of the images' numbers."""
    blocks = [key[1] for key in totals if isinstance(key, tuple) and key[0] == name]
    numbers = np.sort(np.concatenate([totals["numbers", block] for block in blocks]))
    if name == "numbers":
        return numbers
    joined = np.empty_like(totals[name, blocks[0]], shape=(len(numbers), *totals[name, blocks[0]].shape[1:]), order="C")
    for block in blocks:
        joined[np.searchsorted(numbers, totals["numbers", block])] = totals.pop((name, block))
    return joined

"""The executor's `Shards`, on a cluster: shards are dealt out once, and then only tasks and sums travel."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np
from distributed import Future

from archc.execution.map_tasks import MeansAndFeatures
from archc.execution.shard import Shard, Task, Totals
from archc.plan.graph import Head
from archc.plan.placement import Placement
from archc.runtimes.dask.budget import Allowance
from archc.runtimes.dask.errors import ShardsLostError
from archc.runtimes.dask.link import Link, dying_workers
from archc.runtimes.dask.pieces import Job, pieces_of, run_jobs
from archc.runtimes.dask.worker_shards import Outline, WorkerShards, added

_MOST_ATTEMPTS = 8  # at one sum


class _Part(NamedTuple):
    """One worker's sum over some of its shards."""

    address: str
    numbers: list[int]
    future: Future


class _FeaturePass(NamedTuple):
    """The pass that stored the features now in use, and the stores that it had; both pickled."""

    task: bytes
    placements: bytes


class ClusterShards:
    def __init__(self, link: Link, whole: Shard, shards: int, allowance: Allowance) -> None:
        self._link, self._whole, self._allowance = link, whole, allowance
        edges = np.linspace(0, len(whole.labels), min(shards, len(whole.labels)) + 1).astype(int)
        self._spans = [slice(start, stop) for start, stop in pairwise(edges.tolist())]
        self._on_workers: dict[str, Future] = {}  # by address
        self._owners: dict[int, str] = {}  # of the shards that are ready, by number
        self._placements = pickle.dumps([])
        self._full_pass: _FeaturePass | None = None

    def sum(self, task: Task, threads: int, report: Callable[[float], None]) -> Totals:
        """`threads` is the client's. When a worker is lost, the sums of the others are kept."""
        pickled, parts = pickle.dumps(task, pickle.HIGHEST_PROTOCOL), list[_Part]()
        for _ in range(_MOST_ATTEMPTS):
            try:
                self._deal(may_move=not parts and not self._full_pass)
                parts = [part for part in parts if part.address in self._on_workers]
                parts += self._start(pickled, set(chain.from_iterable(part.numbers for part in parts)))
                totals = self._reduce(parts, report)
                break
            except ShardsLostError as lost:
                self._forget(last_lost := lost.address)
                parts = [part for part in parts if part.address != last_lost and not part.future.cancelled()]
        else:
            raise dying_workers(last_lost)
        if isinstance(task, MeansAndFeatures) and task.layouts:
            self._full_pass = _FeaturePass(pickled, self._placements)
        report(1)
        return totals

    def arrange(self, placements: Sequence[Placement]) -> None:
        if not any(isinstance(placement.subject, Head) for placement in placements):
            self._full_pass = None
        self._placements = pickle.dumps(list(placements))
        if self._link.is_up:  # this is also called on the way out of a failure
            self._arrange(self._placements, self._owners)

    def close(self) -> None:
        self._on_workers.clear()
        self._owners.clear()

    def _start(self, pickled: bytes, done: set[int]) -> list[_Part]:
        shares = _by_owner({number: owner for number, owner in self._owners.items() if number not in done})
        task = self._link.shared(pickled)
        return [
            _Part(address, numbers, self._call(address, WorkerShards.sum, task, numbers, self._allowance.threads))
            for address, numbers in shares.items()
        ]

    def _reduce(self, parts: list[_Part], report: Callable[[float], None]) -> Totals:
        """In a binary tree, whose root is the client."""

        def tick() -> None:
            report(sum(self._link.share_done(part.future) * len(part.numbers) for part in parts) / len(self._spans))

        level = [(part.address, part.future) for part in parts]
        while len(level) > 2:
            pairs = zip(level[::2], level[1::2], strict=False)
            odd_one = level[len(level) // 2 * 2 :]
            level = [(at, self._link.submit(at, added, left, right)) for (at, left), (_, right) in pairs] + odd_one
        sums = self._link.gather([future for _, future in level], {part.address for part in parts}, tick)
        return added(*sums).totals

    def _deal(self, may_move: bool) -> None:
        """Give every shard to a worker that is there. Newcomers get their share if shards `may_move`.

        Moving a shard costs its maps, which the next pass over the images wins back. It would also cost its features,
        which all the passes over those would not.
        """
        present = self._link.workers()
        for address in self._on_workers.keys() - present:
            self._forget(address)
        wanted = balanced(len(self._spans), self._owners, present, may_move)
        if moving := {number: owner for number, owner in wanted.items() if self._owners.get(number) != owner}:
            self._owners = {number: owner for number, owner in self._owners.items() if number not in moving}
            for address in self._on_workers:
                self._change(address, WorkerShards.release, list(moving))
            self._load(moving)
            self._owners |= moving

    def _load(self, owners: dict[int, str]) -> None:
        shares = _by_owner(owners)
        for number, address in owners.items():
            if address not in self._on_workers:
                self._on_workers[address] = self._link.submit(address, WorkerShards, self._allowance)
            self._change(address, WorkerShards.admit, self._outline(number))
        in_turn = chain.from_iterable(zip_longest(*(self._filling(*share) for share in shares.items())))
        for _ in run_jobs(self._link, filter(None, in_turn), shares):
            pass
        if self._full_pass:
            self._arrange(self._full_pass.placements, owners)
            task, threads = self._full_pass.task, self._allowance.threads
            refills = [self._call(address, WorkerShards.refill, task, own, threads) for address, own in shares.items()]
            self._link.gather(refills, shares)
        self._arrange(self._placements, owners)

    def _outline(self, number: int) -> Outline:
        whole, span = self._whole, self._spans[number]
        shape = (span.stop - span.start, *whole.images.shape[1:])
        labels, held_out, numbers = whole.labels[span], whole.held_out[span], whole.numbers[span]
        return Outline(number, shape, whole.images.dtype, labels, held_out, numbers, whole.shifting)

    def _filling(self, address: str, numbers: list[int]) -> Iterator[Job]:
        for number in numbers:
            span = self._spans[number]
            for piece in pieces_of(self._whole.images, np.arange(span.start, span.stop)):
                yield Job(address, piece, WorkerShards.fill, (self._on_workers[address], number, piece.first))

    def _arrange(self, placements: bytes, owners: dict[int, str]) -> None:
        for address, numbers in _by_owner(owners).items():
            self._change(address, WorkerShards.arrange, placements, numbers)

    def _forget(self, address: str) -> None:
        self._on_workers.pop(address, None)
        self._owners = {number: owner for number, owner in self._owners.items() if owner != address}

    def _call(self, address: str, method: Callable[..., Any], *arguments: Any) -> Future:
        return self._link.submit(address, method, self._on_workers[address], *arguments)

    def _change(self, address: str, method: Callable[..., WorkerShards], *arguments: Any) -> None:
        """Without waiting: the worker's later tasks depend on this one."""
        self._on_workers[address] = self._call(address, method, *arguments)


def balanced(shards: int, owners: dict[int, str], present: Sequence[str], may_move: bool) -> dict[int, str]:
    """An owner for every shard, with loads as even as they can be made by the fewest changes."""
    owners, loads = dict(owners), Counter(owners.values())
    for number in sorted(set(range(shards)) - owners.keys()):
        owners[number] = min(present, key=loads.__getitem__)
        loads[owners[number]] += 1
    while may_move:
        idlest, busiest = min(present, key=loads.__getitem__), max(present, key=loads.__getitem__)
        if loads[busiest] - loads[idlest] < 2:
            break
        owners[max(number for number, owner in owners.items() if owner == busiest)] = idlest
        loads.update({idlest: 1, busiest: -1})
    return owners


def _by_owner(owners: dict[int, str]) -> dict[str, list[int]]:
    shares: dict[str, list[int]] = {}
    for number in sorted(owners):
        shares.setdefault(owners[number], []).append(number)
    return shares

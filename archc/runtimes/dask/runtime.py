"""A cluster as a place to work on images."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import cycle
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Images
from archc.data.files.batch import Batch
from archc.data.images import Result, SharedImages, scan, sources
from archc.execution.shard import Shard, Shards
from archc.plan.compiler import Plan
from archc.runtimes.dask.budget import budgets
from archc.runtimes.dask.connection import connected
from archc.runtimes.dask.folders import ClusterBatch
from archc.runtimes.dask.link import Link
from archc.runtimes.dask.pieces import PIECES_PER_WORKER, Job, pieces_of, run_jobs
from archc.runtimes.dask.planning import ClusterPlan, cluster_plan
from archc.runtimes.dask.shards import ClusterShards
from archc.runtimes.dask.tasks import threads_here
from archc.runtimes.protocol import Budget, Report, Runtime
from archc.support.settings import Settings


@contextmanager
def joined(cluster: Any, threads: int | None) -> Iterator["DaskRuntime"]:
    with connected(cluster, threads) as client, closing(Link(client)) as link:
        link.workers()  # a cluster that cannot work says so before any data is read
        yield DaskRuntime(link, threads)


class DaskRuntime(Runtime):
    def __init__(self, link: Link, threads: int | None) -> None:
        super().__init__(threads)
        self.link = link

    def scan(self, function: Callable[[ndarray], Any], images: Images) -> list[Any]:
        """Images that the client holds anyway are read here."""
        if any(isinstance(source, SharedImages) for source in sources(images)):
            return self.each_piece(images, function)
        return scan(function, images)

    def apply(self, function: Callable[[Images, int, Report], Any], images: Images, report: Report) -> list[Any]:
        pickled = self.link.shared(pickle.dumps(function, pickle.HIGHEST_PROTOCOL))
        return self.each_piece(images, _applied, (pickled, self.threads), report)

    def open_batch(self, paths: Sequence[str], threads: int | None) -> Batch:
        return ClusterBatch(self.link, paths, threads)

    def budget(self, settings: Settings, image_bytes: int) -> Budget:
        return budgets(self.link, settings, image_bytes)

    plan = staticmethod(cluster_plan)

    def distributed(self, whole: Shard, plan: Plan) -> AbstractContextManager[Shards]:
        assert isinstance(plan, ClusterPlan)
        return closing(ClusterShards(self.link, whole, plan.workers * plan.allowance.shards, plan.allowance))

    def each_piece(
        self, images: Images, function: Callable[..., Result], arguments: tuple[Any, ...] = (), report: Report = None
    ) -> list[Result]:
        """`function(*arguments, pixels)` on the workers. They keep nothing, so Dask itself repeats what is lost."""
        workers = self.link.workers()
        pieces = list(pieces_of(images, np.arange(len(images)), PIECES_PER_WORKER * len(workers)))
        jobs = (Job(address, piece, function, arguments) for piece, address in zip(pieces, cycle(workers)))
        results = []
        for piece, result in zip(pieces, run_jobs(self.link, jobs), strict=True):
            results.append(result)
            if report:
                report((piece.first + len(piece.rows)) / len(images))
        return results


def _applied(pickled: bytes, threads: int | None, pixels: ndarray) -> Any:
    return pickle.loads(pickled)(pixels, threads_here(threads), None)

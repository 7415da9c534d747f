"""A cluster as a place to work on images."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import cycle
from typing import Any

import numpy as np
from numpy import ndarray

from archc.cluster.connection import connected
from archc.cluster.crew import ClusterCrew
from archc.cluster.folders import ClusterBatch
from archc.cluster.link import Link
from archc.cluster.pieces import PIECES_PER_WORKER, Job, bytes_of, pieces_of, run_jobs
from archc.cluster.tasks import threads_here
from archc.data import Images, subset
from archc.data.files.batch import Batch
from archc.data.images import RemoteImages, Result, SharedImages, scan, sources
from archc.plan.problem import Problem
from archc.settings import Settings
from archc.sites import Crew, Report, Site


@contextmanager
def joined(cluster: Any, threads: int | None) -> Iterator["Cluster"]:
    with connected(cluster, threads) as client, closing(Link(client)) as link:
        link.workers()  # a cluster that cannot work says so before any data is read
        yield Cluster(link)


class Cluster(Site):
    def __init__(self, link: Link) -> None:
        self.link = link

    def attach(self, images: Images) -> Images:
        if isinstance(images, ClusterImages):
            return images if images.site is self else ClusterImages(images.source, self)
        return ClusterImages(images, self)

    def crew(self, problem: Problem, settings: Settings, images: Images) -> Crew:
        return ClusterCrew(self.link, problem, settings, bytes_of(images, 1))

    def apply(
        self, function: Callable[[Images, int, Report], Result], images: Images, threads: int | None, report: Report
    ) -> list[Result]:
        pickled = self.link.shared(pickle.dumps(function, pickle.HIGHEST_PROTOCOL))
        return self.each_piece(images, _applied, (pickled, threads), report)

    def open_batch(self, paths: Sequence[str], threads: int | None) -> Batch:
        return ClusterBatch(self.link, paths, threads)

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


class ClusterImages(RemoteImages):
    """Those that the client holds anyway are still read here, as are all once the cluster has been left."""

    def __init__(self, source: Images, site: Cluster) -> None:
        super().__init__(source)
        self._cluster = site

    @property
    def site(self) -> Cluster | None:
        return self._cluster if self._cluster.link.is_open else None

    def scan(self, function: Callable[[ndarray], Result], rows: ndarray) -> list[Result]:
        images = subset(self.source, rows)
        if self.site and any(isinstance(source, SharedImages) for source in sources(images)):
            return self.site.each_piece(images, function)
        return scan(function, images)

    def __reduce__(self) -> tuple[Any, ...]:
        return subset, (self.source, np.arange(len(self)))

    def _read(self, rows: ndarray) -> ndarray:
        ascending, places = np.unique(rows, return_inverse=True)  # so that no chunk is unpacked twice
        return np.concatenate([np.empty((0, *self.shape[1:]), self.dtype), *self.scan(np.asarray, ascending)])[places]


def _applied(pickled: bytes, threads: int | None, pixels: ndarray) -> Any:
    return pickle.loads(pickled)(pixels, threads_here(threads), None)

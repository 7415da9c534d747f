"""Where the work on images is done: on this machine, or on a cluster."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from archc import data, machine
from archc.data import Dataset, Images, Split
from archc.data.files.readers import PathName, local_batch
from archc.data.images import RemoteImages, Result, sources
from archc.execution.shard import Shard, Workers
from archc.extras import require
from archc.plan.compiler import Plan, make_plan
from archc.plan.graph import Graph
from archc.plan.ops import Prefix
from archc.plan.problem import Problem
from archc.settings import Settings

if TYPE_CHECKING:
    from archc.data.files.batch import Batch

Report = Callable[[float], None] | None  # hears the share that is done


class Crew:
    """Those who carry out one fit, and the budget that it is planned for. Here: this process."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem = problem
        self.settings = settings
        self.resources = settings.resources(problem.resident_bytes)

    @property
    def division(self) -> object:
        """How the work is divided, as far as that changes its rounding."""
        return self.resources.threads

    def plan(self, graph: Graph, known: Collection[Prefix] = ()) -> Plan:
        return make_plan(graph, self.problem, self.resources, self.settings.optimize, known)

    def workers_for(self, whole: Shard) -> Workers:
        return whole

    def dismiss(self) -> None:
        """Let go of the images."""


class Site:
    """This machine. `archc.cluster.site.Cluster` does the same things on workers."""

    def attach(self, images: Images) -> Images:
        """The same images, such that `site_of` them, and of any part of them, is this site."""
        return images

    def crew(self, problem: Problem, settings: Settings, images: Images) -> Crew:
        return Crew(problem, settings)

    def apply(
        self, function: Callable[[Images, int, Report], Result], images: Images, threads: int | None, report: Report
    ) -> list[Result]:
        """A costly `function(images, threads, report)` of each stretch of the images, in order."""
        return [function(images, threads or machine.usable_cores(), report)]

    def open_batch(self, paths: Sequence[str], threads: int | None) -> "Batch":
        return local_batch(paths, threads)

    def dataset(self, source: Dataset | PathName, **reading: Any) -> Dataset:
        """Loaded if need be, with all its images attached."""
        found = source if isinstance(source, Dataset) else data.load(source, open_batch=self.open_batch, **reading)

        def attached(split: Split) -> Split:
            return replace(split, images=self.attach(split.images))

        return replace(
            found,
            train=attached(found.train),
            validation=found.validation and attached(found.validation),
            test=found.test and attached(found.test),
            unlabeled=None if found.unlabeled is None else self.attach(found.unlabeled),
        )


HERE = Site()


def site_of(images: Images) -> Site:
    return getattr(sources(images, RemoteImages)[0], "site", None) or HERE


@contextmanager
def site_for(cluster: Any, threads: int | None) -> Iterator[Site]:
    """From None, a scheduler's address, "local:N" or a Dask `Client`. Only what is started here is stopped here."""
    if cluster is None or isinstance(cluster, Site):
        yield cluster or HERE
        return
    require("distributed", extra="cluster", purpose="Working on a cluster")
    from archc.cluster.site import joined

    with joined(cluster, threads) as site:
        yield site

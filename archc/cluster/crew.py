"""One fit on a cluster. Workers sum and store, and the client solves, so the plan answers to two budgets."""

import sys
from collections.abc import Collection
from dataclasses import replace

from archc.cluster.budget import Allowance, budgets
from archc.cluster.link import Link
from archc.cluster.pieces import PIECE_BYTES
from archc.cluster.workers import ClusterWorkers
from archc.errors import BudgetError
from archc.execution.shard import Shard, Workers
from archc.plan.compiler import Allotment, Plan, make_plan
from archc.plan.costs import Cost
from archc.plan.estimates import estimate
from archc.plan.graph import Graph
from archc.plan.ops import Prefix
from archc.plan.placement import KernelOf, stored_before
from archc.plan.problem import Problem
from archc.settings import Settings
from archc.sites import Crew

_SHARDS_PER_WORKER = 6  # so that those of a lost worker can be spread, and a new one can be given some
_PIXELS_SHARE = 0.2  # of a worker's free memory; more pixels go to disk, as maps and features are read more often


class ClusterCrew(Crew):
    def __init__(self, link: Link, problem: Problem, settings: Settings, image_bytes: int) -> None:
        """`image_bytes` is the size of one image."""
        super().__init__(problem, settings)
        self._link = link
        self.resources, self._each, workers = budgets(link, settings, problem.resident_bytes)
        self._shards = workers * _SHARDS_PER_WORKER
        self._threads = self._each.threads
        self._hired: list[ClusterWorkers] = []

        def share(count: int) -> int:
            return -(-count // workers)

        pixels = share(problem.images + problem.unlabeled) * image_bytes
        keeps_pixels = pixels <= _PIXELS_SHARE * (self._each.memory - self._each.occupied)
        self._allowance = Allowance(self._each.memory, _SHARDS_PER_WORKER, keeps_pixels)
        self._share = replace(
            problem,
            images=share(problem.images),
            validation=problem.validation // workers,
            unlabeled=share(problem.unlabeled),
            test=share(problem.test),
            resident_bytes=pixels * keeps_pixels + PIECE_BYTES,
        )

    @property
    def division(self) -> object:
        return super().division, self._shards

    def plan(self, graph: Graph, known: Collection[Prefix] = ()) -> Plan:
        """A worker's stages and stores, with the client's threads and kernel matrices."""
        in_transit = 2 * _largest_sum(graph, self.problem)  # where two branches of the tree meet
        each, own = (r._replace(occupied=r.occupied + in_transit) for r in (self._each, self.resources))
        try:
            theirs = make_plan(graph, self._share, each, self.settings.optimize, known)
        except BudgetError as error:
            raise BudgetError(f"on each worker, {error}") from error
        # No features are stored here, so no amount of them is refused.
        ours = make_plan(graph, self.problem, own._replace(disk=sys.maxsize), self.settings.optimize, known)
        self._threads, threads = (min(allotment.threads for allotment in plan.allotments) for plan in (theirs, ours))

        def allot(index: int, allotment: Allotment) -> Allotment:
            """All workers' arithmetic, in one worker's time."""
            flops = estimate(allotment.stage, self.problem, stored_before(theirs.placements, index)).cost.flops
            return allotment._replace(threads=threads, cost=Cost(flops, allotment.cost.work * threads / self._threads))

        stores = (p for p in theirs.placements if not isinstance(p.subject, KernelOf))
        matrices = (
            replace(p, spills=p.spills and (1 - p.kept) * p.bytes <= self.resources.disk)
            for p in ours.placements
            if isinstance(p.subject, KernelOf)
        )
        allotments = tuple(allot(*each) for each in enumerate(theirs.allotments))
        return Plan(graph, self.problem, allotments, (*stores, *matrices))

    def workers_for(self, whole: Shard) -> Workers:
        self._hired.append(ClusterWorkers(self._link, whole, self._shards, self._allowance, lambda: self._threads))
        return self._hired[-1]

    def dismiss(self) -> None:
        while self._hired:
            self._hired.pop().dismiss()


def _largest_sum(graph: Graph, problem: Problem) -> int:
    """In bytes: of class means, a scatter matrix or a gradient."""
    supervised = [solve for solve in graph.solves if solve.supervised]
    per_class = [solve.shape.size for solve in supervised] + [head.features for head in graph.heads]
    scatters = [solve.dimension**2 for solve in supervised if not solve.in_window_space]
    return 8 * max(problem.classes * max(per_class), *scatters, 0)

"""One fit on a cluster. Workers sum and store, and the client solves, so the plan answers to two budgets."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, replace

from archc.errors import BudgetError
from archc.plan.compiler import Allotment, Plan, make_plan
from archc.plan.costs import Cost
from archc.plan.estimates import estimate
from archc.plan.graph import Graph
from archc.plan.ops import Prefix
from archc.plan.placement import KernelOf, stored_before
from archc.plan.problem import Problem
from archc.runtimes.dask.budget import Allowance
from archc.runtimes.dask.pieces import PIECE_BYTES
from archc.runtimes.protocol import Budget

_SHARDS_PER_WORKER = 6  # so that those of a lost worker can be spread, and a new one can be given some
_PIXELS_SHARE = 0.2  # of a worker's free memory; more pixels go to disk, as maps and features are read more often


@dataclass(frozen=True, eq=False)
class ClusterPlan(Plan):
    """A worker's stages and stores, with the client's threads and kernel matrices."""

    workers: int
    allowance: Allowance


def cluster_plan(graph: Graph, budget: Budget, fuse: bool, known: Collection[Prefix] = ()) -> ClusterPlan:
    problem = graph.problem
    assert problem and budget.worker
    counts = {name: -(-getattr(problem, name) // budget.workers) for name in ("images", "unlabeled", "test")}
    pixels = (counts["images"] + counts["unlabeled"]) * problem.shape.size * problem.pixel_bytes
    keeps_pixels = pixels <= _PIXELS_SHARE * (budget.worker.memory - budget.worker.occupied)
    resident = PIECE_BYTES + (pixels if keeps_pixels else 0)
    share = replace(problem, **counts, validation=problem.validation // budget.workers, resident_bytes=resident)
    in_transit = 2 * _largest_sum(graph, problem)  # where two branches of the tree meet
    each, own = (r._replace(occupied=r.occupied + in_transit) for r in (budget.worker, budget.client))
    try:
        theirs = make_plan(replace(graph, problem=share), each, fuse, known)
    except BudgetError as error:
        error.args = (f"on each worker, {error}",)
        raise
    # No features are stored here, so no amount of them is refused.
    ours = make_plan(graph, own._replace(disk=sys.maxsize), fuse, known)
    their_threads, threads = (min(allotment.threads for allotment in plan.allotments) for plan in (theirs, ours))

    def allot(index: int, allotment: Allotment) -> Allotment:
        """All workers' arithmetic, in one worker's time."""
        flops = estimate(allotment.stage, problem, stored_before(theirs.placements, index)).cost.flops
        return allotment._replace(threads=threads, cost=Cost(flops, allotment.cost.work * threads / their_threads))

    stores = (p for p in theirs.placements if not isinstance(p.subject, KernelOf))
    matrices = (
        replace(p, spills=p.spills and (1 - p.kept) * p.bytes <= own.disk)
        for p in ours.placements
        if isinstance(p.subject, KernelOf)
    )
    allotments = tuple(allot(*each) for each in enumerate(theirs.allotments))
    allowance = Allowance(each.memory, their_threads, _SHARDS_PER_WORKER, keeps_pixels)
    return ClusterPlan(graph, problem, allotments, (*stores, *matrices), budget.workers, allowance)


def _largest_sum(graph: Graph, problem: Problem) -> int:
    """In bytes: of class means, a scatter matrix or a gradient."""
    supervised = [solve for solve in graph.solves if solve.supervised]
    per_class = [solve.shape.size for solve in supervised] + [head.features for head in graph.heads]
    scatters = [solve.dimension**2 for solve in supervised if not solve.in_window_space]
    return 8 * max(problem.classes * max(per_class), *scatters, 0)

"""From architectures and sizes to a plan: lower, rewrite, schedule, and fit it all into the budget."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from archc.errors import BudgetError
from archc.language import Architecture
from archc.plan.costs import DISK_BYTE, FRESH_BYTE, Cost, Estimate, op_cost, pretrained_bytes, weight_bytes
from archc.plan.estimates import estimate, pretrained_runs
from archc.plan.graph import Graph, Head
from archc.plan.lowering import lower
from archc.plan.ops import Op, Prefix, Pretrained, Product
from archc.plan.passes import EXACT_CHAIN_PASSES, PASSES, sixteen_bit_products
from archc.plan.placement import Placement, place, stored_before
from archc.plan.problem import Problem
from archc.plan.stages import FitBanks, Stage, Test, schedule
from archc.support.settings import Resources
from archc.support.units import format_bytes

_RESERVE_BYTES = 150_000_000  # of the budget, that stores leave for compiling the kernels on a first run
_SECOND_RUN_BYTES = 30_000_000  # that the first of two runs leaves with the allocator and BLAS
_VARYING_BYTES = 10_000_000
_REMEMBERED_BYTES = 1_000_000_000  # of a pretrained network's results, at the cache's usual limit
_FEATURES_SHARE = 0.4  # of the budget, for the features of networks that are fitted together
_FEWEST_COUNTED_IMAGES = 10_000  # with little data, it is the networks' weights and scratch that must be held down


class Allotment(NamedTuple):
    """What a stage gets, and what it is expected to take."""

    stage: Stage
    threads: int
    cost: Cost
    peak_bytes: int


@dataclass(frozen=True, eq=False)
class Plan:
    graph: Graph
    problem: Problem
    allotments: tuple[Allotment, ...]
    placements: tuple[Placement, ...]

    @property
    def cost(self) -> Cost:
        return sum((allotment.cost * self.runs_of(allotment.stage) for allotment in self.allotments), Cost())

    @property
    def peak_bytes(self) -> int:
        return max(allotment.peak_bytes for allotment in self.allotments)

    def seconds(self, seconds_per_work: float) -> float:
        return seconds_per_work * sum(a.cost.work * self.runs_of(a.stage) / a.threads for a in self.allotments)

    def runs_of(self, stage: Stage) -> int:
        once = isinstance(stage, Test) or (isinstance(stage, FitBanks) and not stage.solve.sees_labels)
        return 2 if self.runs_twice and not once else 1

    @property
    def runs_twice(self) -> bool:
        """Once to choose on validation images, and once with them among the training images."""
        return _runs_twice(self.graph, self.problem)


def build_graph(architectures: Sequence[Architecture], problem: Problem, optimize: bool) -> Graph:
    graph = lower(architectures, problem)
    for rewrite in PASSES if optimize else ():
        graph = rewrite(graph)
    return graph


def applying_graph(heads: Sequence[Head], optimize: bool, bits: int) -> Graph:
    """For fitted heads, as they were lowered. In float32, no pass changes more than rounding."""
    graph = Graph((), tuple(heads))
    for rewrite in (*EXACT_CHAIN_PASSES, *([sixteen_bit_products] if bits == 16 else [])) if optimize else ():
        graph = rewrite(graph)
    return graph


def make_plan(graph: Graph, resources: Resources, fuse: bool, known: Collection[Prefix] = ()) -> Plan:
    """`known` banks are already fitted. Raises BudgetError if some stage cannot run even on one thread."""
    problem = graph.problem
    assert problem
    most_features = int(_FEATURES_SHARE * resources.memory) // (4 * max(problem.images, _FEWEST_COUNTED_IMAGES))
    stages = list(schedule(graph, fuse, known, most_features))
    products = {op for chain in graph.chains for op in chain if isinstance(op, Product)}
    base = resources.occupied + problem.resident_bytes + sum(4 * op.depth * op.columns for op in products)
    runs = {(op.backbone, op.input): op for chain in graph.chains for op in chain if isinstance(op, Pretrained)}
    base += sum(map(pretrained_bytes, runs.values()))
    base += _SECOND_RUN_BYTES if _runs_twice(graph, problem) else 0
    usable = resources.memory - _RESERVE_BYTES
    needs = [estimate(stage, problem, {}) for stage in stages]
    fixed = [base + _packed_bytes(stage) for stage in stages]
    _check_memory(*max(zip(stages, needs, fixed, strict=True), key=lambda s: s[1].bytes_with(1) + s[2]), resources)
    threads = [_threads(need, resources.memory - f, resources) for need, f in zip(needs, fixed, strict=True)]
    room = [usable - f - need.bytes_with(t) for f, need, t in zip(fixed, needs, threads, strict=True)]
    placements = place(stages, problem.images, room, resources.disk)
    _check_disk(placements, resources)

    remembered: dict[Op, float] = {}  # images whose results a pretrained network need not compute again

    def allot(index: int, stage: Stage) -> Allotment:
        stored = {} if isinstance(stage, Test) else stored_before(placements, index)
        cost = estimate(stage, problem, stored).cost
        for run, images in pretrained_runs(stage, problem, stored).items():
            cost += op_cost(run) * -min(images, remembered.get(run, 0))
            remembered[run] = max(remembered.get(run, 0), min(images, _REMEMBERED_BYTES / (4 * run.output.size)))
        for placement in (p for p in placements if p.stages.start == index):
            each_byte = placement.kept * FRESH_BYTE + (placement.stored - placement.kept) * DISK_BYTE
            cost += Cost(0, placement.bytes * each_byte)
        return Allotment(stage, threads[index], cost, usable - room[index])

    return Plan(graph, problem, tuple(allot(index, stage) for index, stage in enumerate(stages)), placements)


def _runs_twice(graph: Graph, problem: Problem) -> bool:
    return problem.refits_filters and any(solve.supervised for solve in graph.solves)


def _packed_bytes(stage: Stage) -> int:
    packed = sum(weight_bytes(op) for step in stage.route.steps for op in step.ops if isinstance(op, Product))
    return packed * (3 if isinstance(stage, Test) else 1)  # a model also has its weights in float32


def _threads(need: Estimate, room: int, resources: Resources) -> int:
    return min((room - need.shared_bytes) // max(need.thread_bytes, 1), resources.threads)


def _check_memory(stage: Stage, need: Estimate, fixed: int, resources: Resources) -> None:
    if fixed + need.bytes_with(1) >= resources.memory:
        culprit = _culprit(stage, need)
        error = BudgetError(
            f"{culprit} needs {format_bytes(need.bytes_with(1))} beside the {format_bytes(fixed)} that the program, "
            f"the images and the weights take, but the memory budget is {format_bytes(resources.memory)}; "
            f"raise --memory to {_enough(fixed + need.bytes_with(1))}, or make the network smaller"
        )
        error.needed = fixed + need.bytes_with(1)
        raise error


def _enough(need: int) -> str:
    """With room for what the process's own size varies by from run to run."""
    return f"{math.ceil((1.02 * need + _VARYING_BYTES) / 1e7) * 10}MB"


def _culprit(stage: Stage, need: Estimate) -> object:
    """What takes most of the stage's memory."""
    if isinstance(stage, Test) and need.shared_bytes > need.thread_bytes:
        return ", ".join(dict.fromkeys(str(head.architecture.classifier) for head in stage.heads))
    widest = max(stage.route.steps[1:], key=lambda step: step.ops[-1].output.size, default=None)
    return widest if widest and not isinstance(stage, FitBanks) else stage


def _check_disk(placements: Sequence[Placement], resources: Resources) -> None:
    spilled = sum((1 - p.kept) * p.bytes for p in placements if isinstance(p.subject, Head))
    if spilled > resources.disk:
        raise BudgetError(
            f"{format_bytes(spilled)} of features fit neither in the memory budget nor in the "
            f"{format_bytes(resources.disk)} of disk to spare; raise --memory, or set ARCHC_CACHE_DIR to a larger disk"
        )

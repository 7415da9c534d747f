"""The arithmetic, time and working memory of each stage."""

from collections.abc import Mapping
from dataclasses import dataclass

from archc.language import Cut, Ex, Kernel, Km, Rand, Wh
from archc.plan import sizes
from archc.plan.costs import MEMORY_BYTE, PASS, Cost, op_cost, products
from archc.plan.graph import Head, Solve
from archc.plan.ops import Chain
from archc.plan.problem import Problem
from archc.plan.stages import FitBanks, FitHead, Stage, Survey, Test
from archc.plan.steps import BLOCK, Route, Step
from archc.plan.voters import voters

_TEMPORARY_BYTES = 10_000_000  # of a tile's windows on their way to the scatter
_CALL = 6e6  # work of the Python around one kernel call


@dataclass(frozen=True)
class Estimate:
    cost: Cost
    shared_bytes: int = 0  # at the stage's worst moment, stored maps and features aside
    thread_bytes: int = 0

    def bytes_with(self, threads: int) -> int:
        return self.shared_bytes + threads * self.thread_bytes


def shares_needed(route: Route, stored: Mapping[Chain, float]) -> dict[Step, float]:
    """For each step, the share of the images whose map is wanted, given the share of each map that is stored."""
    needed = {step: float(step in route.ends) for step in route.steps}
    for step in reversed(route.steps):
        if step.source:
            needed[step.source] = max(needed[step.source], min(needed[step], 1 - stored.get(step.chain, 0)))
    return needed


def route_cost(route: Route, stored: Mapping[Chain, float]) -> Cost:
    """For one image."""
    total = Cost(0, _CALL / route.tile)
    for step, share in shares_needed(route, stored).items():
        step_cost = sum(map(op_cost, step.ops), Cost(0, _CALL / route.tile))
        total += step_cost * min(share, 1 - stored.get(step.chain, 0))
        total += Cost(0, 2 * MEMORY_BYTE * step.ops[-1].output.size) * share
    return total


def estimate(stage: Stage, problem: Problem, stored: Mapping[Chain, float]) -> Estimate:
    each_image = route_cost(stage.route, stored)
    scratch = stage.route.scratch_bytes + 8 * stage.route.tile * problem.shape.size
    if isinstance(stage, FitHead):
        return (_kernel if isinstance(stage.head.architecture.classifier, Kernel) else _linear)(stage.head, problem)
    if isinstance(stage, FitBanks):
        solve = stage.solve
        images, each = solve.sample or (problem.training, solve.positions)
        own = _eigenfilters(solve, images * each, problem) if solve.supervised else _label_free(solve, images * each)
        return Estimate(each_image * images + own.cost, own.shared_bytes, scratch + own.thread_bytes)
    if isinstance(stage, Survey):
        summed = sum((chain[-1].output if chain else problem.shape).size for chain in stage.means)
        features = sum(head.features for head in stage.heads)
        each_image += Cost(summed, summed * 4 * MEMORY_BYTE + features * 2 * PASS)
        classes_in_block = 2 + BLOCK * problem.classes // problem.images
        partial_sums = 2 * 4 * classes_in_block * summed + 8 * stage.route.tile * features
        return Estimate(each_image * problem.images, 12 * problem.classes * summed, scratch + partial_sums)
    assert isinstance(stage, Test)
    kernels = [head for head in stage.heads if isinstance(head.architecture.classifier, Kernel)]
    each_image += sum((_similarity(head, problem) * head.centres(problem.images) for head in kernels), Cost())
    weights = 8 * sum(classifier_parameters(head, problem) for head in stage.heads)
    features = 12 * sizes.SCORING_BLOCK * sum(head.features for head in stage.heads)
    return Estimate(each_image * problem.test * 1.1, weights, 2 * scratch + features)  # close calls are scored twice


def eigenproblem_size(solve: Solve, problem: Problem) -> int:
    """The side of the largest matrix whose eigenvectors are computed."""
    if isinstance(solve.banks[0].bank, Rand | Ex | Cut):
        return 0
    if solve.in_window_space:
        return (problem.images + problem.classes + 1) * solve.positions + solve.filters
    between_rank = (problem.classes - 1) * solve.positions
    all_fisher = all(getattr(prefix.bank, "method", "") == "FWM" for prefix in solve.banks)
    low_rank = solve.leading_only and all_fisher and solve.filters <= between_rank
    return min(solve.dimension, problem.classes * solve.positions) if low_rank else solve.dimension


def classifier_parameters(head: Head, problem: Problem) -> int:
    if not isinstance(head.architecture.classifier, Kernel):
        return (head.features + 1) * problem.classes
    size = _embedded_size(head, problem)
    return sum(head.widths) * size + head.centres(problem.images) * (size + problem.classes)


def _eigenvectors(side: int, bits: int) -> Cost:
    """Half of the reduction to tridiagonal form waits for memory."""
    return Cost(4 * side**3, 7 * side**3 * bits / 32 + 4e4 * side**2 / 8)


def _label_free(solve: Solve, patches: int) -> Estimate:
    bank, dimension = solve.banks[0].bank, solve.dimension
    if isinstance(bank, Rand):
        return Estimate(Cost(), 12 * dimension * bank.filters)
    gathering = Cost(0, 40 * MEMORY_BYTE * dimension) * patches
    if isinstance(bank, Ex | Cut):
        outputs = min(patches, sizes.SCALING_WINDOWS) * bank.filters
        memory = 16 * patches * dimension + 20 * dimension * bank.filters + 4 * outputs
        return Estimate(gathering + products(outputs * dimension), memory)
    if isinstance(bank, Wh):
        solving = products(patches * dimension**2 / 2) + _eigenvectors(dimension, 64) * (1 + solve.banks[0].flip)
        return Estimate(gathering + solving, 8 * patches * dimension + 48 * dimension**2)
    rounds = sizes.K_MEANS_ROUNDS if isinstance(bank, Km) else sizes.ATOM_ROUNDS
    each_patch = products(dimension * (rounds * bank.filters + 2 * dimension))
    each_patch += Cost(0, 3 * PASS * rounds * bank.filters)
    cost = gathering + each_patch * patches + _eigenvectors(dimension, 64)
    memory = 12 * patches * dimension + 40 * dimension**2
    return Estimate(cost, memory, 8 * sizes.K_MEANS_BLOCK * bank.filters)


def _eigenfilters(solve: Solve, windows: int, problem: Problem) -> Estimate:
    dimension, side = solve.dimension, eigenproblem_size(solve, problem)
    bits, between = 32 if solve.leading_only else 64, problem.classes * solve.positions
    families = len({getattr(prefix.bank, "method", "")[:3] for prefix in solve.banks})
    means = 8 * problem.classes * solve.shape.size
    if solve.in_window_space:
        cost = products(4 * dimension * side**2, bits) + _eigenvectors(side, bits) * (2 * families)
        return Estimate(cost, means + bits // 8 * side * (4 * dimension + 4 * side))
    scatter = (products(dimension**2 / 2, solve.bits) + Cost(0, 24 * MEMORY_BYTE * dimension)) * windows
    factoring = products(dimension**3 / 6 + dimension**2 * between / 2 + dimension * side**2 / 2, bits)
    solving = factoring + _eigenvectors(side, bits) * families + Cost(0, 100 * MEMORY_BYTE * dimension**2)
    matrices = bits // 8 * dimension * (2 * dimension + 3 * side + 2 * solve.positions)
    per_thread = 4 * dimension**2 + 10 * sizes.SCATTER_ROWS * dimension + _TEMPORARY_BYTES
    return Estimate(scatter + solving, means + max(12 * dimension**2, matrices - per_thread), per_thread)


def _axes(rows: int, features: int, axes: int) -> Cost:
    return products(4 * rows * features * axes) + _eigenvectors(min(axes, rows, features), 32)


def _linear(head: Head, problem: Problem) -> Estimate:
    weights = head.features * problem.classes
    evaluation = Cost(4 * weights, max(4 * weights * 1.4, 90 * head.features) + 300 * problem.classes) * problem.images
    direction = Cost(0, (4 * sizes.PRECONDITIONER_RANK + 16 * MEMORY_BYTE * sizes.LBFGS_HISTORY) * weights + 40 * _CALL)
    rows = sizes.sample_rows(problem.images, head.features)
    axes = (_axes(rows, own.stop - own.start, sizes.PRECONDITIONER_RANK) for own in voters(head, problem.images))
    cost = sum(axes, (evaluation + direction) * sizes.LOSS_EVALUATIONS)
    sample = 4 * head.features * (2 * rows + 2 * sizes.PRECONDITIONER_RANK)
    history = 4 * (weights * (2 * sizes.LBFGS_HISTORY + 16) + head.features * sizes.PRECONDITIONER_RANK)
    return Estimate(cost, max(sample, history), 4 * sizes.FEATURE_BLOCK * head.features + 12 * weights)


def _embedded_size(head: Head, problem: Problem) -> int:
    assert isinstance(head.architecture.classifier, Kernel)
    axes, most = head.architecture.classifier.axes, min(sum(head.widths), problem.images)
    return min(axes, most) + min(-(-axes // 2), most) * head.has_odd_part


def _similarity(head: Head, problem: Problem) -> Cost:
    """Of one pair of images."""
    return products(_embedded_size(head, problem), 16) + Cost(20, 60 * (1 + head.has_odd_part))


def _kernel(head: Head, problem: Problem) -> Estimate:
    assert isinstance(head.architecture.classifier, Kernel)
    size, centres, even = _embedded_size(head, problem), head.centres(problem.images), sum(head.widths)
    rows = sizes.embedding_rows(problem.images, head.features, head.architecture.classifier.axes)
    block = min(centres, sizes.KERNEL_BLOCK)
    candidates = sizes.candidate_centres(problem.images, centres)
    trial = min(centres, sizes.KERNEL_TRIAL)
    embedding = _axes(rows, even, size) + (products(even * size, 16) + Cost(0, 200 * head.features)) * candidates
    choosing = products(2 * trial**2 * size + trial**3) + Cost(0, 2000 * trial**2)
    each_product = Cost(4 * problem.classes, 10 + 5 * problem.classes) * sizes.KERNEL_ITERATIONS
    pairs = centres * (centres + block) / 2 + (problem.images > centres) * centres * candidates / 3
    solving = (_similarity(head, problem) + each_product) * pairs + products(1.5 * centres * block**2)
    vectors = 4 * centres * (size + block + 12 * problem.classes) + 32 * block**2
    memory = max(8 * rows * head.features, vectors + 12 * even * size, 6 * candidates * size + 50 * trial**2)
    per_thread = 4 * sizes.FEATURE_BLOCK * head.features + 8 * block * (block + size) + 4 * centres * problem.classes
    return Estimate(embedding + choosing + solving, memory, per_thread)

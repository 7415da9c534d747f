"""What it costs to fit each kind of bank."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from archc.language import Conv, Cut, Ex, FlooredWk, Km, Mh, Rand, Wh, Wk
from archc.plan import sizes
from archc.plan.costs import MEMORY_BYTE, PASS, Cost, Estimate, eigenvectors, products
from archc.plan.graph import Solve
from archc.plan.problem import Problem

_TEMPORARY_BYTES = 10_000_000  # of a tile's windows on their way to the scatter


class Solver(NamedTuple):
    """How a bank is fitted, as far as a plan must know."""

    name: str
    estimate: Callable[[Solve, int, Problem], Estimate]  # given the number of windows that it reads
    windows_per_filter: int = 400  # in its sample, unless it needs labels; 0 if it reads no images
    solves_eigenproblem: bool = True


def solver_of(solve: Solve) -> Solver:
    return _SOLVERS[type(solve.banks[0].bank)]


def eigenproblem_size(solve: Solve, problem: Problem) -> int:
    """The side of the largest matrix whose eigenvectors are computed."""
    if not solver_of(solve).solves_eigenproblem:
        return 0
    if solve.in_window_space:
        return (problem.images + problem.classes + 1) * solve.positions + solve.filters
    between_rank = (problem.classes - 1) * solve.positions
    all_fisher = all(getattr(prefix.bank, "method", "") == "FWM" for prefix in solve.banks)
    low_rank = solve.leading_only and all_fisher and solve.filters <= between_rank
    return min(solve.dimension, problem.classes * solve.positions) if low_rank else solve.dimension


def _gathering(solve: Solve, windows: int) -> Cost:
    return Cost(0, 40 * MEMORY_BYTE * solve.dimension) * windows


def _drawn(solve: Solve, windows: int, _: Problem) -> Estimate:
    outputs = min(windows, sizes.SCALING_WINDOWS) * solve.filters
    memory = solve.dimension * (16 * windows + 20 * solve.filters) + 4 * outputs
    return Estimate(_gathering(solve, windows) + products(outputs * solve.dimension), memory)


def _covariance(solve: Solve, windows: int, _: Problem) -> Estimate:
    dimension, problems = solve.dimension, 2 if solve.banks[0].symmetry.mirror else 1
    solving = products(windows * dimension**2 / 2) + eigenvectors(dimension, 64) * problems
    return Estimate(_gathering(solve, windows) + solving, 8 * windows * dimension + 48 * dimension**2)


def _trimmed_covariance(solve: Solve, windows: int, problem: Problem) -> Estimate:
    once = _covariance(solve, windows, problem)
    return Estimate(once.cost * 2 + products(windows * solve.dimension**2), 2 * once.shared_bytes)


def _k_means(rounds: int, solve: Solve, windows: int, _: Problem) -> Estimate:
    dimension, scores = solve.dimension, rounds * solve.filters
    each_window = products(dimension * (scores + 2 * dimension)) + Cost(0, 3 * PASS * scores)
    cost = _gathering(solve, windows) + each_window * windows + eigenvectors(dimension, 64)
    return Estimate(cost, 12 * windows * dimension + 40 * dimension**2, 8 * sizes.K_MEANS_BLOCK * solve.filters)


def _eigenfilters(solve: Solve, windows: int, problem: Problem) -> Estimate:
    dimension, side = solve.dimension, eigenproblem_size(solve, problem)
    bits, between = 32 if solve.leading_only else 64, problem.classes * solve.positions
    families = len({getattr(prefix.bank, "method", "")[:3] for prefix in solve.banks})
    means = 8 * problem.classes * solve.shape.size
    if solve.in_window_space:
        cost = products(4 * dimension * side**2, bits) + eigenvectors(side, bits) * (2 * families)
        return Estimate(cost, means + bits // 8 * side * (4 * dimension + 4 * side))
    scatter = (products(dimension**2 / 2, solve.bits) + Cost(0, 24 * MEMORY_BYTE * dimension)) * windows
    factoring = products(dimension**3 / 6 + dimension**2 * between / 2 + dimension * side**2 / 2, bits)
    solving = factoring + eigenvectors(side, bits) * families + Cost(0, 100 * MEMORY_BYTE * dimension**2)
    matrices = bits // 8 * dimension * (2 * dimension + 3 * side + 2 * solve.positions)
    per_thread = 4 * dimension**2 + 10 * sizes.SCATTER_ROWS * dimension + _TEMPORARY_BYTES
    return Estimate(scatter + solving, means + max(12 * dimension**2, matrices - per_thread), per_thread)


_SOLVERS: dict[type, Solver] = {
    Rand: Solver("", lambda solve, *_: Estimate(Cost(), 12 * solve.dimension * solve.filters), 0, False),
    Km: Solver("k-means", partial(_k_means, sizes.K_MEANS_ROUNDS)),
    Wk: Solver("k-means", partial(_k_means, sizes.ATOM_ROUNDS)),
    FlooredWk: Solver("k-means", partial(_k_means, sizes.ATOM_ROUNDS)),
    Wh: Solver("covariance", _covariance),
    Mh: Solver("covariance", _trimmed_covariance, 100),
    Ex: Solver("exemplars", _drawn, 8, False),
    Cut: Solver("cuts", _drawn, 8, False),
    Conv: Solver("scatter", _eigenfilters),
}

"""The arithmetic, time and working memory of each stage."""

from collections.abc import Mapping

from archc.plan import cell_sizes
from archc.plan.bank_costs import solver_of
from archc.plan.costs import CALL, MEMORY_BYTE, PASS, Cost, Estimate, op_cost
from archc.plan.head_costs import classifier_parameters, head_estimate, scoring_cost
from archc.plan.ops import Chain, Op, Pretrained
from archc.plan.problem import Problem
from archc.plan.sizes import scoring_block
from archc.plan.stages import FitBanks, FitHead, FullPass, Stage, Test
from archc.plan.steps import BLOCK, Route, Step


def shares_needed(route: Route, stored: Mapping[Chain, float]) -> dict[Step, float]:
    """For each step, the share of the images whose map is wanted, given the share of each map that is stored."""
    needed = {step: float(step in route.ends) for step in route.steps}
    for step in reversed(route.steps):
        if step.source:
            needed[step.source] = max(needed[step.source], min(needed[step], 1 - stored.get(step.chain, 0)))
    return needed


def route_cost(route: Route, stored: Mapping[Chain, float]) -> Cost:
    """For one image."""
    total = Cost(0, CALL / route.tile)
    for step, share in shares_needed(route, stored).items():
        step_cost = sum(map(op_cost, step.ops), Cost(0, CALL / route.tile))
        total += step_cost * min(share, 1 - stored.get(step.chain, 0))
        total += Cost(0, 2 * MEMORY_BYTE * step.ops[-1].output.size) * share
    return total


def pretrained_runs(stage: Stage, problem: Problem, stored: Mapping[Chain, float]) -> dict[Op, float]:
    """For each run of a pretrained network, how many training images the stage wants of it."""
    images = (stage.solve.sample or (problem.training,))[0] if isinstance(stage, FitBanks) else problem.images
    images = min(images, cell_sizes.MOST_SCORED_IMAGES) if isinstance(stage, FitHead) else images
    steps = {} if isinstance(stage, Test) else shares_needed(stage.route, stored)
    return {step.ops[0]: share * images for step, share in steps.items() if isinstance(step.ops[0], Pretrained)}


def estimate(stage: Stage, problem: Problem, stored: Mapping[Chain, float]) -> Estimate:
    each_image = route_cost(stage.route, stored)
    scratch = stage.route.scratch_bytes + 4 * stage.route.tile * problem.shape.size
    if isinstance(stage, FitHead):
        own = head_estimate(stage.head, problem)
        if not stage.head.keeps_cells:
            return own
        images = min(problem.images, cell_sizes.MOST_SCORED_IMAGES)  # a pretrained network runs once for both passes
        images += 0 if stage.route.is_dear else cell_sizes.sampled_images(stage.head, problem.images)
        scratch += 24 * stage.route.tile * stage.head.features
        return Estimate(each_image * images + own.cost, own.shared_bytes, scratch + own.thread_bytes)
    if isinstance(stage, FitBanks):
        solve = stage.solve
        images, each = solve.sample or (problem.training, solve.positions)
        own = solver_of(solve).estimate(solve, images * each, problem)
        return Estimate(each_image * images + own.cost, own.shared_bytes, scratch + own.thread_bytes)
    if isinstance(stage, FullPass):
        summed = sum(chain[-1].output.size for chain in stage.means)
        features = sum(head.features for head in stage.heads)
        each_image += Cost(summed, summed * 4 * MEMORY_BYTE + features * 2 * PASS)
        classes_in_block = 2 + BLOCK * problem.classes // problem.images
        partial_sums = 2 * 4 * classes_in_block * summed + 8 * stage.route.tile * features
        return Estimate(each_image * problem.images, 12 * problem.classes * summed, scratch + partial_sums)
    assert isinstance(stage, Test)
    each_image += sum((scoring_cost(head, problem) for head in stage.heads), Cost())
    weights = 8 * sum(classifier_parameters(head, problem) for head in stage.heads)
    features = 12 * scoring_block(stage.heads) * sum(head.features for head in stage.heads)
    return Estimate(each_image * problem.test * 1.1, weights, 2 * scratch + features)  # close calls are scored twice

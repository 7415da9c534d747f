"""What it costs to fit and apply each kind of classifier."""

import math

from archc.language import Blend, CappedKernel, Kernel, Logit, Nearest, Ridge
from archc.plan import cell_sizes, sizes
from archc.plan.costs import CALL, MEMORY_BYTE, PASS, Cost, Estimate, eigenvectors, products
from archc.plan.graph import Head, Output
from archc.plan.members import members
from archc.plan.problem import Problem

_SHARE_OF_A_FIT = 0.65  # that one on four fifths of the images costs


def head_estimate(head: Head, problem: Problem) -> Estimate:
    estimates = {Logit: _linear, Ridge: _linear, Kernel: _kernel, CappedKernel: _kernel, Blend: _kernel}
    return (estimates | {Nearest: _nearest})[type(head.architecture.classifier)](head, problem)


def classifier_parameters(head: Head, problem: Problem) -> int:
    if head.keeps_cells:
        return sum(_usual_weights(head, output, problem) for output in head.outputs)
    if not isinstance(head.architecture.classifier, Kernel):
        return (head.features + 1) * problem.outputs
    size = _embedded_size(head, problem)
    return _axes_weights(head, problem) + head.centres(problem.images) * (size + problem.outputs)


def scoring_cost(head: Head, problem: Problem) -> Cost:
    """For one image, beside its features."""
    if head.keeps_cells:
        return sum((_distance_cost(head, own, problem) * cell_sizes.cells_of(own) for own in head.outputs), Cost())
    centres = head.centres(problem.images)
    return _similarity_cost(head, problem) * centres if centres else Cost()


def _axes(rows: int, features: int, axes: int) -> Cost:
    return products(4 * rows * features * axes) + eigenvectors(min(axes, rows, features), 32)


def _linear(head: Head, problem: Problem) -> Estimate:
    weights = head.features * problem.outputs
    evaluation = Cost(4 * weights, max(4 * weights * 1.4, 90 * head.features) + 300 * problem.outputs) * problem.images
    direction = Cost(0, (4 * sizes.PRECONDITIONER_RANK + 16 * MEMORY_BYTE * sizes.LBFGS_HISTORY) * weights + 40 * CALL)
    rows = sizes.sample_rows(problem.images, head.features)
    axes = (_axes(rows, own.stop - own.start, sizes.PRECONDITIONER_RANK) for own in members(head, problem.images))
    cost = sum(axes, (evaluation + direction) * sizes.LOSS_EVALUATIONS)
    sample = 4 * head.features * (2 * rows + 2 * sizes.PRECONDITIONER_RANK)
    history = 4 * (weights * (2 * sizes.LBFGS_HISTORY + 16) + head.features * sizes.PRECONDITIONER_RANK)
    return Estimate(cost, max(sample, history), 4 * sizes.FEATURE_BLOCK * head.features + 12 * weights)


def _block_axes(head: Head, problem: Problem) -> list[tuple[int, int]]:
    """Each block's features and axes."""
    assert isinstance(head.architecture.classifier, Kernel)
    axes = head.architecture.classifier.axes
    sides = (axes, -(-axes // 2))[: head.sides]
    return [(width, sum(min(side, width, problem.images) for side in sides)) for width in head.blocks]


def _embedded_size(head: Head, problem: Problem) -> int:
    return sum(axes for _, axes in _block_axes(head, problem))


def _axes_weights(head: Head, problem: Problem) -> int:
    return sum(width * axes for width, axes in _block_axes(head, problem))


def _similarity_cost(head: Head, problem: Problem) -> Cost:
    """Of one pair of images."""
    return products(_embedded_size(head, problem), 16) + Cost(20, 60 * head.sides)


def _kernel(head: Head, problem: Problem) -> Estimate:
    assert isinstance(head.architecture.classifier, Kernel)
    size, centres, weights = _embedded_size(head, problem), head.centres(problem.images), _axes_weights(head, problem)
    rows = sizes.embedding_rows(problem.images, head.features, head.architecture.classifier.axes)
    block = min(centres, sizes.KERNEL_BLOCK)
    candidates = sizes.candidate_centres(problem.images, centres)
    trial = min(centres, sizes.KERNEL_TRIAL)
    embedding = (products(weights, 16) + Cost(0, 200 * head.features)) * candidates
    embedding = sum((_axes(rows, *block) for block in _block_axes(head, problem)), embedding)
    choosing = products(2 * trial**2 * size + trial**3) + Cost(0, 2000 * trial**2)
    few, blocks = sizes.weighing_rows(problem.images, isinstance(head.architecture.classifier, Blend)), len(head.blocks)
    if blocks > 1:
        each_step = products(few**3) + Cost(0, (1500 + 60 * blocks) * head.sides * few**2)
        choosing += products(few**2 * size) + each_step * sizes.WEIGHING_STEPS
    each_product = Cost(4 * problem.outputs, 10 + 5 * problem.outputs) * sizes.KERNEL_ITERATIONS
    pairs = centres * (centres + block) / 2 + (centres * candidates / 3 if problem.images > centres else 0)
    solving = (_similarity_cost(head, problem) + each_product) * pairs + products(1.5 * centres * block**2)
    vectors = 4 * centres * (size + block + 12 * problem.outputs) + 32 * block**2
    trying = max(50 * trial**2, 4 * head.sides * (blocks + 10) * few**2)
    memory = max(8 * rows * head.features, vectors + 12 * weights, 6 * candidates * size + trying)
    per_thread = 4 * sizes.FEATURE_BLOCK * head.features + 8 * block * (block + size) + 4 * centres * problem.outputs
    fits = 1 + _SHARE_OF_A_FIT * problem.outer_folds
    return Estimate(embedding + (choosing + solving) * fits, memory, per_thread)


def _stored_cells(head: Head, output: Output, problem: Problem) -> int:
    sampled = cell_sizes.sampled_images(head, problem.images) * cell_sizes.cells_of(output)
    return min(cell_sizes.word_of(head).cells, cell_sizes.sampled_cells(head, output), sampled)


def _usual_weights(head: Head, output: Output, problem: Problem) -> int:
    channels = output.shape.channels
    return min(cell_sizes.word_of(head).axes, channels) * (channels + _stored_cells(head, output, problem))


def _distance_cost(head: Head, output: Output, problem: Problem) -> Cost:
    """Of one cell."""
    passes = 6 * (_stored_cells(head, output, problem) + output.shape.channels)
    return products(_usual_weights(head, output, problem)) + Cost(0, passes * PASS)


def _nearest(head: Head, problem: Problem) -> Estimate:
    """Without the maps, which its stage computes too."""
    word, images = cell_sizes.word_of(head), cell_sizes.sampled_images(head, problem.images)
    scored, fits = min(problem.images, cell_sizes.MOST_SCORED_IMAGES), cell_sizes.FOLDS + 1
    cost, samples = scoring_cost(head, problem) * scored, []
    for output in head.outputs:
        rows, width = images * cell_sizes.sampled_of_each(head, output, images), output.shape.channels
        cost += (_axes(rows, width, min(word.axes, width)) + Cost(0, 30 * MEMORY_BYTE * rows * width)) * fits
        samples.append(4 * rows * width)
    heat = 16 * scored * math.prod(cell_sizes.heat_grid(head)) * len(head.outputs)
    memory = sum(samples) + 4 * max(samples) + 8 * fits * classifier_parameters(head, problem) + heat
    return Estimate(cost, memory, 400 * word.cells)  # a thread has a band of distances

"""Sizes that the solvers work with and the plan must budget for."""

from collections.abc import Sequence

from archc.plan.graph import Head

K_MEANS_ROUNDS = 15
ATOM_ROUNDS = 5
K_MEANS_BLOCK = 2048  # points assigned at a time
SCALING_WINDOWS = 4096  # on which the outputs of exemplars are scaled
SCATTER_ROWS = 1024  # windows multiplied at a time
FEATURE_BLOCK = 1024  # rows of features that a thread takes at a time
SCORING_BLOCK = 192  # new images that a thread scores at a time
PRECONDITIONER_RANK = 512
LBFGS_HISTORY = 12
LOSS_EVALUATIONS = 60  # of a linear classifier, as a rule, over all penalties
KERNEL_BLOCK = 1536  # side of a block of the kernel matrix; the first block's centres also make the preconditioner
KERNEL_TRIAL = 2000  # training and validation images on which the kernel's width and penalty are tried
WEIGHING_STEPS = 5  # down the gradient of the leave-one-out loss, for the weights of a kernel's blocks
KERNEL_ITERATIONS = 14  # of conjugate gradients, as a rule


def scoring_block(heads: Sequence[Head]) -> int:
    """Fewer where the features are whole maps."""
    cells = sum(head.features for head in heads if head.keeps_cells)
    return min(SCORING_BLOCK, max((1 << 21) // max(cells, 1), 1))


def sample_rows(images: int, features: int) -> int:
    """How many rows of features their principal axes are found from."""
    return min(images, 4096, max(1024, (1 << 25) // features))


def embedding_rows(images: int, features: int, axes: int) -> int:
    """The same for a kernel classifier, whose accuracy depends on the axes, and not only its speed."""
    return min(images, 8192, max(2048, 4 * axes, (1 << 26) // features))


def candidate_centres(images: int, most_centres: int) -> int:
    """The size of the sample among which centres are chosen. The hardest of many more would be mere outliers."""
    return min(images, 2 * most_centres)


def kernel_blocks(centres: int) -> int:
    """In the lower triangle of the kernel matrix."""
    side = -(-centres // KERNEL_BLOCK)
    return side * (side + 1) // 2


def weighing_rows(images: int, blends: bool) -> int:
    """On how many images the weights of a kernel's blocks are chosen. A Blend has more to weigh."""
    return min(images, 2000 if blends else 600)

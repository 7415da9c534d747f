"""Sizes that the solvers work with and the plan must budget for."""

K_MEANS_ROUNDS = 15
ATOM_ROUNDS = 5
K_MEANS_BLOCK = 2048  # points assigned at a time
SCATTER_ROWS = 1024  # windows multiplied at a time
FEATURE_BLOCK = 1024  # rows of features that a thread takes at a time
PRECONDITIONER_RANK = 512
LBFGS_HISTORY = 12
LOSS_EVALUATIONS = 60  # of a linear classifier, as a rule, over all penalties


def sample_rows(images: int, features: int) -> int:
    """How many rows of features their principal axes are found from."""
    return min(images, 4096, max(1024, (1 << 25) // features))

"""The weights of a bank."""

from typing import NamedTuple

from numpy import ndarray


class Filters(NamedTuple):
    """output = window·weights + bias. For a Km that is the whitened patch, which is then coded against `centroids`."""

    weights: ndarray  # size × size × channels × outputs, float32
    bias: ndarray  # height × width × outputs, or 1 × 1 × outputs
    floor: float = 0  # if positive, each window first loses its mean and is divided by √(variance + floor)
    centroids: ndarray | None = None
    spectrum: ndarray | None = None  # a C's eigenvalues, to look at

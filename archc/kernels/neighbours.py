"""Distances to the nearest of many stored points."""

import numpy as np
from numpy import float32, ndarray

from archc.kernels.jit import kernel
from archc.kernels.product import Left, Right, aligned, as_left, as_right, multiply
from archc.kernels.similarity import BAND

NEIGHBOURS = 3  # so that one odd cell among the stored ones vouches for no defect
_FAR = float32(1e38)


def as_stored(points: ndarray) -> Right:
    """Its product with (x, 1) is |point − x|² − |x|² for each point."""
    points = points.astype(float32)
    return as_right(np.vstack([-2 * points.T, np.square(points).sum(1)]), float32)


def nearest_squares(rows: ndarray, stored: Right, count: int) -> ndarray:
    """Each row's mean of |point − row|² − |row|² over the three nearest of `count` stored points."""
    left, means = as_left(np.column_stack([rows, np.ones(len(rows), float32)]), float32), np.empty(len(rows), float32)
    _fill_means(left, stored, count, aligned((min(BAND, len(left.values)), stored.scales.size)), means)
    return means


@kernel
def _fill_means(left: Left, stored: Right, count: int, band: ndarray, means: ndarray) -> None:
    for top in range(0, len(means), BAND):
        height = min(BAND, len(means) - top)
        multiply(left, top, height, stored, 0, len(stored.panels), band.reshape(-1), band.shape[1])
        for row in range(height):
            first = second = third = _FAR
            for value in band[row, :count]:
                if value < third:
                    first, second, third = min(first, value), min(second, max(first, value)), max(second, value)
            means[top + row] = (first + second + third) / float32(NEIGHBOURS)

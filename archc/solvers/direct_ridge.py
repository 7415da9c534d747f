"""Kernel ridge regression by Cholesky's method, in the memory of one matrix."""

from functools import cached_property

import numpy as np
from numpy import ndarray
from scipy import linalg
from scipy.linalg import lapack

from archc.kernels.similarity import Centres, similarities, split_rows
from archc.support.threads import in_order
from archc.support.units import spans

MOST_DIRECT_POINTS = 6000  # up to which it is about as quick as conjugate gradients, and within what a plan allows
_BLOCK = 384


class DirectRidge:
    """Solves (K + penalties)·weights = targets for the first so many points. The factor L has L·Lᵀ on the left."""

    def __init__(
        self, points: ndarray, even: int, width: float, targets: ndarray, penalties: ndarray, threads: int
    ) -> None:
        square = _lower_triangle(points, even, width, threads)
        square.flat[:: len(square) + 1] += penalties
        self._upper = linalg.cholesky(square.T, overwrite_a=True, check_finite=False)
        self._halfway = linalg.solve_triangular(self._upper, targets, "T", check_finite=False)  # L⁻¹·targets
        self._targets = targets

    def solve(self, count: int, tolerance: float) -> ndarray:
        """Exactly, whatever the tolerance. Not after `outputs_without`."""
        own = np.arange(len(self._targets))[:, None] < count
        self.later_outputs = self._upper[:count, count:].T @ self._halfway[:count]  # at the points past `count`
        self.weights = linalg.solve_triangular(self._upper, own * self._halfway, check_finite=False)
        return self.weights

    def outputs_without(self, groups: ndarray, wanted: ndarray) -> ndarray:
        """After solving for all points: at each wanted one, the output of the solution without its group.

        With G = (K + penalties)⁻¹, a group's residuals are its block of G, inverted, times its weights.
        """
        root = self._inverse_root
        residuals = self.weights / np.einsum("ij,ij->j", root, root)[:, None]
        for group in np.intersect1d(np.flatnonzero(np.bincount(groups) > 1), groups[wanted]):
            rows = np.flatnonzero(groups == group)
            columns = root[rows[0] :, rows]
            residuals[rows] = np.linalg.solve(columns.T @ columns, self.weights[rows])
        return (self._targets - residuals)[wanted]

    @cached_property
    def _inverse_root(self) -> ndarray:
        """L⁻¹, which takes the place of L."""
        return lapack.strtri(vars(self).pop("_upper"), overwrite_c=True)[0].T


def _lower_triangle(points: ndarray, even: int, width: float, threads: int) -> ndarray:
    matrix, blocks = np.zeros((len(points),) * 2, np.float32), spans(len(points), _BLOCK)
    rows = list(in_order(lambda block: split_rows(points[block], even, np.int16), blocks, threads))

    def fill(j: int) -> None:
        centres = Centres.of(points[blocks[j]], even, np.int16)
        for block, own in zip(blocks[j:], rows[j:], strict=True):
            for band, values in similarities(own, len(points[block]), centres, width):
                matrix[block][band, blocks[j]] = values

    for _ in in_order(fill, range(len(blocks)), threads):
        pass
    return matrix

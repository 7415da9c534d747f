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
        square = _lower_rows(points, 0, even, width, threads)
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
        root = self.inverse_root
        residuals = self.weights / np.einsum("ij,ij->j", root, root)[:, None]
        for group in np.intersect1d(np.flatnonzero(np.bincount(groups) > 1), groups[wanted]):
            rows = np.flatnonzero(groups == group)
            columns = root[rows[0] :, rows]
            residuals[rows] = np.linalg.solve(columns.T @ columns, self.weights[rows])
        return (self._targets - residuals)[wanted]

    @cached_property
    def inverse_root(self) -> ndarray:
        """L⁻¹, which takes the place of L."""
        return lapack.strtri(vars(self).pop("_upper"), overwrite_c=True)[0].T


class ExtendedRidge(DirectRidge):
    """For all points at once, given the `inverse_root` of the first ones, at the cost of the others alone."""

    def __init__(
        self,
        known: ndarray,
        points: ndarray,
        even: int,
        width: float,
        targets: ndarray,
        penalties: ndarray,
        threads: int,
    ) -> None:
        first, self._targets = len(known), targets
        root = self.inverse_root = np.pad(known, (0, len(points) - first))
        if first < len(points):
            rows = _lower_rows(points, first, even, width, threads)
            below = rows[:, :first] @ known.T  # the new rows of L
            corner = rows[:, first:] + np.diag(penalties[first:]).astype(np.float32) - below @ below.T
            root[first:, first:] = lapack.strtri(linalg.cholesky(corner.T, check_finite=False))[0].T
            root[first:, :first] = -root[first:, first:] @ (below @ known)
        self.weights = root.T @ (root @ targets)

    def solve(self, count: int, tolerance: float) -> ndarray:
        assert count == len(self.weights)
        return self.weights


def _lower_rows(points: ndarray, first: int, even: int, width: float, threads: int) -> ndarray:
    """Of the kernel matrix, from the `first` on. What lies above the diagonal may be anything."""
    matrix, own = np.zeros((len(points) - first, len(points)), np.float32), points[first:]
    blocks = spans(len(own), _BLOCK)
    packed = list(in_order(lambda block: split_rows(own[block], even, np.int16), blocks, threads))

    def fill(columns: slice) -> None:
        centres = Centres.of(points[columns], even, np.int16)
        for block, rows in zip(blocks, packed, strict=True):
            if first + block.stop > columns.start:
                for band, values in similarities(rows, len(own[block]), centres, width):
                    matrix[block][band, columns] = values

    for _ in in_order(fill, spans(len(points), _BLOCK), threads):
        pass
    return matrix

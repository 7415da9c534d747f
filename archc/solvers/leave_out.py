"""Kernel ridge regression on few points, with the exact outputs of every fit that leaves one group out."""

import numpy as np
from numpy import ndarray
from scipy import linalg


class LeaveOut:
    """With G = (K + penalty)⁻¹, a group's residuals without it are its block of G, inverted, times its weights."""

    def __init__(self, matrix: ndarray, targets: ndarray, penalty: float, groups: ndarray) -> None:
        square = matrix.copy()
        square.flat[:: len(square) + 1] += penalty
        factor, _ = linalg.cho_factor(square.T, overwrite_a=True, check_finite=False)
        upper, _ = linalg.get_lapack_funcs("potri", (factor,))(factor, overwrite_c=True)
        self._inverse = np.triu(upper) + np.triu(upper, 1).T
        self._weights = self._inverse @ targets
        self._groups = [np.flatnonzero(groups == group) for group in np.flatnonzero(np.bincount(groups) > 1)]
        self._residuals = self._weights / self._inverse.diagonal()[:, None]
        for rows in self._groups:
            self._residuals[rows] = np.linalg.solve(self._inverse[np.ix_(rows, rows)], self._weights[rows])
        self.outputs = targets - self._residuals

    def outputs_at(self, others: ndarray) -> ndarray:
        """Row i of `others` is the kernel between another point and all; its output is that without i's group."""
        influence = np.einsum("ij,ij->i", others, self._inverse)[:, None] * self._residuals
        for rows in self._groups:
            influence[rows] = others[rows] @ self._inverse[:, rows] @ self._residuals[rows]
        return others @ self._weights - influence

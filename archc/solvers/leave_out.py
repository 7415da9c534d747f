"""Kernel ridge regression on few points, with the exact outputs of every fit that leaves one group out."""

import numpy as np
from numpy import ndarray
from scipy import linalg


class LeaveOut:
    """With G = (K + penalty)⁻¹, a group's residuals without it are its block of G, inverted, times its weights."""

    def __init__(self, matrix: ndarray, targets: ndarray, penalty: ndarray | float, groups: ndarray) -> None:
        square = matrix.copy()
        square.flat[:: len(square) + 1] += penalty
        factor, _ = linalg.cho_factor(square.T, overwrite_a=True, check_finite=False)
        upper, _ = linalg.get_lapack_funcs("potri", (factor,))(factor, overwrite_c=True)
        self._inverse = np.triu(upper) + np.triu(upper, 1).T
        self._weights = self._inverse @ targets
        members = (np.flatnonzero(groups == group) for group in np.flatnonzero(np.bincount(groups) > 1))
        self._groups = [(rows, np.linalg.inv(self._inverse[np.ix_(rows, rows)])) for rows in members]
        self._residuals = self._by_group(self._weights)
        self.outputs = targets - self._residuals

    def gradient(self, by_output: ndarray) -> ndarray:
        """Of a loss by each entry of the kernel matrix, given its gradient by `outputs`. It is not symmetrised."""
        pulls = self._by_group(by_output)
        coupled = self._inverse * np.einsum("ij,ij->i", pulls, self._residuals)[:, None]
        for rows, _ in self._groups:
            coupled[rows] = pulls[rows] @ self._residuals[rows].T @ self._inverse[rows]
        return self._inverse @ (pulls @ self._weights.T - coupled)

    def _by_group(self, values: ndarray) -> ndarray:
        divided = values / self._inverse.diagonal()[:, None]
        for rows, inverse in self._groups:
            divided[rows] = inverse @ values[rows]
        return divided

    def outputs_at(self, others: ndarray) -> ndarray:
        """Row i of `others` is the kernel between another point and all; its output is that without i's group."""
        influence = np.einsum("ij,ij->i", others, self._inverse)[:, None] * self._residuals
        for rows, _ in self._groups:
            influence[rows] = others[rows] @ self._inverse[:, rows] @ self._residuals[rows]
        return others @ self._weights - influence

"""A preconditioner for a kernel matrix, from some of its columns."""

import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.kernels.narrow import add_products, as_vectors, empty_vectors, row_dots
from archc.support.threads import in_order
from archc.support.units import spans

_ROWS = 4096  # that a thread takes at a time


class Nystrom:
    """R·K·R + penalty ≈ basis·basisᵀ + shift, which Woodbury's identity inverts. R scales each point by its root."""

    def __init__(self, first_columns: ndarray, diagonal: ndarray, roots: ndarray, penalty: float, threads: int) -> None:
        corner = first_columns[: first_columns.shape[1]].astype(np.float64)
        factor = linalg.cholesky(corner + 2e-3 * np.eye(len(corner)), lower=True, check_finite=False)
        self._basis = linalg.solve_triangular(
            factor.astype(np.float32), first_columns.T, lower=True, overwrite_b=True, check_finite=False
        ).T
        left_over = diagonal - np.einsum("ij,ij->i", self._basis, self._basis)
        self._basis *= roots
        self._shift = penalty + max(float((left_over[:, None] * roots**2).mean()), 0)
        self._gram, self._rows, self._threads = np.zeros_like(corner), 0, threads

    def cover(self, count: int, without: ndarray | None = None) -> None:
        """Stand for the matrix of the first so many points, which are no fewer than before, less a mask of them."""
        added, self._rows = self._basis[self._rows : count], count
        self._gram += added.T @ added
        ridge = self._shift + 1e-6 * self._gram.diagonal().max()
        gram = self._gram if without is None else self._gram - (gone := self._basis[without]).T @ gone
        self._inner = linalg.cho_factor(gram + ridge * np.eye(len(self._gram)), check_finite=False)

    def __call__(self, residual: ndarray) -> ndarray:
        """The inverse times `residual`, but for a constant factor."""
        parts, count, rank = spans(self._rows, _ROWS), residual.shape[1], len(self._gram)

        def projection(part: slice) -> ndarray:
            sums = empty_vectors(count, rank)
            add_products(self._basis[part], combinations=(as_vectors(residual[part], len(residual[part])), sums))
            return sums[:count].T.astype(np.float64)

        projected = sum(in_order(projection, parts, self._threads))
        amounts = as_vectors(linalg.cho_solve(self._inner, projected, check_finite=False), rank)
        expansions = in_order(lambda part: row_dots(self._basis[part], amounts, count), parts, self._threads)
        return residual - np.vstack(list(expansions))

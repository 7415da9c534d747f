"""Kernel ridge regression by conjugate gradients, with the kernel matrix kept, spilled or recomputed in blocks."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.execution.stores import Store
from archc.execution.threads import blas_threads, in_order
from archc.kernels.rounding import ONE, to_fractions
from archc.kernels.similarity import Centres, similarities, split_rows
from archc.plan.sizes import KERNEL_BLOCK

_BAND = 128  # rows of a stored block that are widened to float32 at a time
_MOST_ITERATIONS = 40


class KernelMatrix:
    """Of points with themselves. Only the lower triangle is computed, and always rounded as if it were stored."""

    def __init__(self, points: ndarray, even: int, width: float, kept: float, spills: bool, threads: int) -> None:
        self.size = len(points)
        self._points, self._even, self._width, self._threads = points, even, width, threads
        self._spans = [
            slice(start, min(start + KERNEL_BLOCK, self.size)) for start in range(0, self.size, KERNEL_BLOCK)
        ]
        self._centres = list(in_order(lambda span: Centres.of(points[span], even, np.int16), self._spans, threads))
        blocks, self._side = len(self._spans) * (len(self._spans) + 1) // 2, min(self.size, KERNEL_BLOCK)
        self._store = Store(blocks, self._side**2, np.uint16, round(kept * blocks), spills)

    def first_columns(self) -> ndarray:
        """As many as a block has."""
        columns = np.empty((self.size, self._side), np.float32)

        def fill(i: int) -> None:
            np.multiply(next(self._blocks(i, 1)), np.float32(1 / ONE), out=columns[self._spans[i]])

        for _ in in_order(fill, range(len(self._spans)), self._threads):
            pass
        return columns

    def diagonal(self) -> ndarray:
        """exp(−γ|a|²)·cosh(γ|a|²), for a unit vector with the odd part a."""
        odd = self._points[:, self._even :]
        return (1 + np.exp(-2 * self._width * np.einsum("ij,ij->i", odd, odd, dtype=np.float32))) / 2

    def times(self, vectors: ndarray, report: Callable[[float], None]) -> ndarray:
        def block_row(i: int) -> ndarray:
            rows, total = self._spans[i], np.zeros((vectors.shape[1], self._spans[i].stop), np.float32)
            own, mine = vectors[rows], total[:, rows]
            for columns, block in zip(self._spans, self._blocks(i, i + 1), strict=False):
                for top in range(0, len(block), _BAND):
                    band = block[top : top + _BAND].astype(np.float32)
                    mine[:, top : top + _BAND] += (band @ vectors[columns]).T
                    if columns != rows:
                        total[:, columns] += own[top : top + _BAND].T @ band
            return total

        product, count = np.zeros(vectors.shape[::-1]), len(self._spans)
        for done, total in enumerate(in_order(block_row, reversed(range(count)), self._threads)):
            product[:, : total.shape[1]] += total
            report(1 - (1 - (done + 1) / count) ** 2)
        return np.ascontiguousarray(product.T / ONE, np.float32)

    def _blocks(self, i: int, count: int) -> Iterator[ndarray]:
        """The first blocks of block row i."""
        points, rows = self._points[self._spans[i]], None
        for j, centres in enumerate(self._centres[:count]):
            number = np.array([i * (i + 1) // 2 + j])
            if self._store.has(number):
                block = self._store.read(number).reshape(self._side, -1)
            else:
                rows = rows or split_rows(points, self._even, np.int16)
                block = np.empty((self._side, self._side), np.uint16)
                for band, values in similarities(rows, len(points), centres, self._width):
                    to_fractions(values, block[band])
                self._store.write(number, block.reshape(1, -1))
            yield block[: len(points), : centres.columns]


class KernelRidge:
    """Solves (K + penalty)·weights = targets for the first so many points, each time from where it last stopped."""

    def __init__(self, matrix: KernelMatrix, targets: ndarray, penalty: float, report: Callable[[float], None]) -> None:
        """`report` hears how many products with the matrix have been taken."""
        self._matrix, self._targets, self._penalty, self._report = matrix, targets, np.float32(penalty), report
        self.weights, self.outputs = (
            np.zeros_like(targets),
            np.zeros_like(targets),
        )  # outputs = K·weights, for all points
        self.products = 0
        with blas_threads(1):
            columns = matrix.first_columns()
        # Nyström: K ≈ basis·basisᵀ + shift, which Woodbury's identity inverts.
        corner = columns[: columns.shape[1]].astype(np.float64)
        factor = linalg.cholesky(corner + 2e-3 * np.eye(len(corner)), lower=True, check_finite=False)
        self._basis = linalg.solve_triangular(
            factor.astype(np.float32), columns.T, lower=True, overwrite_b=True, check_finite=False
        ).T
        left_over = matrix.diagonal() - np.einsum("ij,ij->i", self._basis, self._basis)
        self._shift = penalty + max(float(left_over.mean()), 0)
        self._gram, self._gram_rows = np.zeros_like(corner), 0

    def solve(self, count: int, tolerance: float) -> ndarray:
        """Until the residual is `tolerance` of the targets. `count` must not fall from one call to the next."""
        basis, added = self._basis[:count], self._basis[self._gram_rows : count]
        self._gram += added.T @ added
        self._gram_rows = count
        ridge = self._shift + 1e-6 * self._gram.diagonal().max()
        inner = linalg.cho_factor(self._gram + ridge * np.eye(len(self._gram)), check_finite=False)
        residual = (self._targets - self.outputs - self._penalty * self.weights)[:count]
        goal = tolerance * np.linalg.norm(self._targets[:count])
        direction, previous = np.zeros_like(self.weights), np.ones(residual.shape[1], np.float32)
        with blas_threads(1):
            for _ in range(_MOST_ITERATIONS):
                if np.linalg.norm(residual) <= goal:
                    break
                step = residual - basis @ linalg.cho_solve(inner, (residual.T @ basis).T, check_finite=False).astype(
                    np.float32
                )
                current = _dots(residual, step)
                direction[:count] = step + current / previous * direction[:count]
                outputs = self._matrix.times(direction, lambda share: self._report(self.products + share))
                curved = (outputs + self._penalty * direction)[:count]
                length, previous = current / _dots(direction[:count], curved), current
                self.weights += length * direction
                self.outputs += length * outputs
                residual -= length * curved
                self.products += 1
        return self.weights


def _dots(a: ndarray, b: ndarray) -> ndarray:
    return np.einsum("ij,ij->j", a, b) + np.float32(1e-30)

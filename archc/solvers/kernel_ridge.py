"""Kernel ridge regression by conjugate gradients, with the kernel matrix kept, spilled or recomputed in blocks."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy import ndarray

from archc.kernels.narrow import add_products, as_vectors
from archc.kernels.product import aligned
from archc.kernels.rounding import ONE, to_fractions
from archc.kernels.similarity import Centres, gaussian, similarities, split_rows
from archc.plan.sizes import KERNEL_BLOCK
from archc.solvers.nystrom import Nystrom
from archc.support.stores import Store
from archc.support.threads import blas_threads, in_order
from archc.support.units import spans

_MOST_ITERATIONS = 40


class KernelMatrix:
    """Of points with themselves. Only the lower triangle is computed, and always rounded as if it were stored."""

    def __init__(self, points: ndarray, even: int, width: float, kept: float, spills: bool, threads: int) -> None:
        self.size = len(points)
        self._points, self._even, self._width, self.threads = points, even, width, threads
        self._spans = spans(self.size, KERNEL_BLOCK)
        self._centres = list(in_order(lambda span: Centres.of(points[span], even, np.int16), self._spans, threads))
        blocks, self._side = len(self._spans) * (len(self._spans) + 1) // 2, min(self.size, KERNEL_BLOCK)
        self._store = Store(blocks, self._side**2, np.uint16, round(kept * blocks), spills)

    def first_columns(self) -> ndarray:
        """As many as a block has."""
        columns = np.empty((self.size, self._side), np.float32)

        def fill(i: int) -> None:
            np.multiply(next(self._blocks(i, 1)), np.float32(1 / ONE), out=columns[self._spans[i]])

        for _ in in_order(fill, range(len(self._spans)), self.threads):
            pass
        return columns

    def diagonal(self) -> ndarray:
        odd = self._points[:, self._even :]
        squares = np.einsum("ij,ij->i", odd, odd, dtype=np.float32)
        return gaussian(self._width, 1 - squares, squares)

    def times(self, columns: ndarray, report: Callable[[float], None]) -> ndarray:
        vectors = np.stack([as_vectors(columns[span], self._side) for span in self._spans])

        def block_row(i: int) -> ndarray:
            totals = aligned(vectors[: i + 1].shape)
            for j, block in enumerate(self._blocks(i, i + 1)):
                add_products(block, (vectors[j], totals[i]), (vectors[i], totals[j]) if j < i else None)
            return totals

        product, count = np.zeros(vectors.shape), len(self._spans)
        for done, totals in enumerate(in_order(block_row, reversed(range(count)), self.threads)):
            product[: len(totals)] += totals
            report(1 - (1 - (done + 1) / count) ** 2)
        return (np.hstack(tuple(product)).T[: self.size, : columns.shape[1]] / ONE).astype(np.float32, order="C")

    def _blocks(self, i: int, count: int) -> Iterator[ndarray]:
        """The first blocks of block row i. Columns past the last point hold anything."""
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
            yield block[: len(points)]


class KernelRidge:
    """Solves (K + penalties)·weights = targets for the first so many points, each time from where it last stopped."""

    def __init__(
        self, matrix: KernelMatrix, targets: ndarray, penalties: ndarray | float, report: Callable[[float], None]
    ) -> None:
        """`report` hears how many products with the matrix have been taken."""
        self._matrix, self._targets, self._report = matrix, targets, report
        self._penalty = np.broadcast_to(penalties, len(targets)).astype(np.float32)[:, None]
        typical = np.median(self._penalty)
        self._roots = np.sqrt(typical / self._penalty)  # scaled by these, all points have the same penalty
        self.weights = np.zeros_like(targets)
        self.outputs = np.zeros_like(targets)  # K·weights, for all points
        self.products = 0
        with blas_threads(1):
            columns = matrix.first_columns()
        self._precondition = Nystrom(columns, matrix.diagonal(), self._roots, float(typical), matrix.threads)

    def solve(self, count: int, tolerance: float) -> ndarray:
        """Until the residual is `tolerance` of the targets. `count` must not fall from one call to the next."""
        self._precondition.cover(count)
        self._descend(self.weights, self.outputs, np.ones((count, 1), bool), tolerance)
        self.later_outputs = self.outputs[count:]
        return self.weights

    def outputs_without(self, left_out: ndarray, tolerance: float, tailored: bool = False) -> ndarray:
        """At the points under this mask, of a solution for all the others. It starts afresh, so nothing leaks.

        A small tolerance is only reached with a preconditioner that is `tailored` to those others.
        """
        self._precondition.cover(len(left_out), left_out if tailored else None)
        weights, outputs = np.zeros_like(self.weights), np.zeros_like(self.outputs)
        self._descend(weights, outputs, ~left_out[:, None], tolerance)
        return outputs[left_out]

    def _descend(self, weights: ndarray, outputs: ndarray, counted: ndarray, tolerance: float) -> None:
        """In place. `counted` is a mask of the first points, as a column."""
        count, roots = len(counted), self._roots[: len(counted)]
        residual = np.where(counted, (self._targets - outputs - self._penalty * weights)[:count], 0)
        goal = tolerance * np.linalg.norm(np.where(counted, roots * self._targets[:count], 0))
        direction, previous = np.zeros_like(weights), 1.0
        with blas_threads(1):
            for _ in range(_MOST_ITERATIONS):
                if np.linalg.norm(roots * residual) <= goal:
                    break
                step = np.where(counted, roots * self._precondition(roots * residual), 0)
                current = _dot(residual, step)
                direction[:count] = step + current / previous * direction[:count]
                product = self._matrix.times(direction, lambda share: self._report(self.products + share))
                curved = np.where(counted, (product + self._penalty * direction)[:count], 0)
                length, previous = current / _dot(direction[:count], curved), current
                weights += length * direction
                outputs += length * product
                residual -= length * curved
                self.products += 1


def _dot(a: ndarray, b: ndarray) -> float:
    return float(np.vdot(a, b)) + 1e-30

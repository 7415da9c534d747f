"""A few centres whose kernel gives nearly the scores of many.

For any centres, ridge regression gives the best weights. L-BFGS moves the centres down the error that is left.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.data import stratified_sample
from archc.kernels.similarity import dot_products, gaussian
from archc.solvers.lbfgs import Evaluation, RidgePath
from archc.solvers.windows import unit_rows
from archc.support.threads import in_order
from archc.support.units import spans

STEPS = 16
_PENALTY = 0.02
_JITTER = 3e-7  # of the trace: more than float32's rounding takes from an eigenvalue
_FEWEST_NEIGHBOURS = 4
_FIRST_STEP = 0.05  # that a centre typically moves
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class ReducedSet:
    points: ndarray  # unit vectors
    scores: ndarray  # that they are to get
    even: int
    width: float
    threads: int

    def centres(self, count: int, seed: int, report: Callable[[float], None]) -> ndarray:
        path = RidgePath(self._evaluated, self._local_means(count, seed))
        scale = np.float32(_FIRST_STEP * np.sqrt(count) / (np.linalg.norm(path.here.gradient) or 1))
        for step in range(STEPS):
            report(step / STEPS)
            path.minimise(np.zeros(1, np.float32), lambda gradient: scale * gradient, 0, 1)
        return unit_rows(path.here.point)

    def solved(self, centres: ndarray) -> tuple[ndarray, ndarray]:
        """The weights and the bias."""
        count, usual = len(self.points), self._kernel(self.points[:_BLOCK], centres).mean(0)

        def products(rows: slice) -> tuple[ndarray, ...]:
            values = self._kernel(self.points[rows], centres) - usual
            return values.T @ values, values.T @ self.scores[rows], values.sum(0)

        square, cross, sums = (np.zeros((len(centres), *more)) for more in ([len(centres)], self.scores.shape[1:], []))
        for parts in self._each_block(products):
            for total, part in zip((square, cross, sums), parts, strict=True):
                total += part
        means = self.scores.mean(0, dtype=float)
        square.flat[:: len(square) + 1] += _JITTER * (square.trace() + len(square))
        square += _PENALTY * self._kernel(centres, centres) - np.outer(sums, sums / count)
        weights = linalg.cho_solve(linalg.cho_factor(square.T, overwrite_a=True), cross - np.outer(sums, means))
        return weights.astype(np.float32), (means - (usual + sums / count) @ weights).astype(np.float32)

    def _evaluated(self, vectors: ndarray) -> Evaluation:
        """The weights are at their best, so how they would change adds nothing to the gradient."""
        centres = unit_rows(vectors)
        weights, bias = self.solved(centres)

        def of_block(rows: slice) -> tuple[float, ndarray]:
            halves = self._halves(self.points[rows], centres)
            errors = np.add(*halves) @ weights + bias - self.scores[rows]
            return float(np.vdot(errors, errors)), self._pulls(self.points[rows], halves, errors @ weights.T)

        halves, outer = self._halves(centres, centres), _PENALTY * weights @ weights.T
        loss, gradient = float(np.vdot(np.add(*halves), outer)), self._pulls(centres, halves, outer)
        for squares, pulls in self._each_block(of_block):
            loss, gradient = loss + squares, gradient + pulls
        gradient -= centres * (gradient * centres).sum(1, keepdims=True)
        return Evaluation(vectors, loss / 2, gradient / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-20))

    def _pulls(self, points: ndarray, halves: tuple[ndarray, ndarray], by_value: ndarray) -> ndarray:
        """The gradient by the centres, from that by the kernel's values."""
        even, odd = (by_value * combine(*halves) for combine in (np.add, np.subtract))
        return np.float32(self.width) * np.hstack([even.T @ points[:, : self.even], odd.T @ points[:, self.even :]])

    def _halves(self, points: ndarray, centres: ndarray) -> tuple[ndarray, ndarray]:
        """Of the kernel: for each centre, and for its mirror image."""
        even, odd = dot_products(points, centres, self.even)
        return gaussian(self.width, even + odd) / 2, gaussian(self.width, even - odd) / 2

    def _kernel(self, points: ndarray, centres: ndarray) -> ndarray:
        return gaussian(self.width, *dot_products(points, centres, self.even))

    def _local_means(self, count: int, seed: int) -> ndarray:
        """Each of a seed's neighbours with the same answer, mirrored to face its way."""
        answers, means = self.scores.argmax(1), []
        strata = answers if count >= len(np.unique(answers)) else np.zeros_like(answers)
        seeds = stratified_sample(strata, count, seed)
        neighbours = max(len(self.points) // count, _FEWEST_NEIGHBOURS)
        for rows in (seeds[span] for span in spans(count, _BLOCK // 8)):
            for row, even, odd in zip(rows, *dot_products(self.points[rows], self.points, self.even), strict=True):
                nearest = np.argpartition(even + np.abs(odd) + 2 * (answers == answers[row]), -neighbours)[-neighbours:]
                kept, negated = np.split(self.points[nearest], [self.even], 1)
                means.append(np.r_[kept.sum(0), np.sign(odd[nearest]) @ negated])
        return unit_rows(np.array(means))

    def _each_block(self, function: Callable[[slice], Any]) -> Iterator[Any]:
        return in_order(function, spans(len(self.points), _BLOCK), self.threads)

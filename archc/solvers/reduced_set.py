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
from archc.kernels.rows import add_to_groups
from archc.kernels.similarity import dot_products, gaussian
from archc.solvers.lbfgs import Evaluation, RidgePath
from archc.solvers.windows import unit_rows
from archc.support.threads import in_order
from archc.support.units import spans

STEPS = 16
_PENALTY = 0.02
_JITTER = 3e-7  # of the trace: more than float32's rounding takes from an eigenvalue
_ROUNDS = 4  # of k-means, which gives the first centres
_PULL_TO_ALL = 3  # in points, so that a cluster of one is not that image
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
        path = RidgePath(self._evaluated, self._clusters(count, seed))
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

    def _clusters(self, count: int, seed: int) -> ndarray:
        """Of the points with each answer apart, or of all if there are more answers than clusters."""
        answers = self.scores.argmax(1)
        answers = answers if count >= len(np.unique(answers)) else np.zeros_like(answers)
        seeds = np.isin(np.arange(len(answers)), stratified_sample(answers, count, seed))

        def of_answer(answer: int) -> ndarray:
            return _k_means(self.points[answers == answer], self.points[seeds & (answers == answer)], self.even)

        return np.vstack(list(in_order(of_answer, np.unique(answers[seeds]), self.threads)))

    def _each_block(self, function: Callable[[slice], Any]) -> Iterator[Any]:
        return in_order(function, spans(len(self.points), _BLOCK), self.threads)


def _k_means(points: ndarray, centres: ndarray, even: int) -> ndarray:
    """A point counts as it or its mirror image lies nearer. All centres also take in a little of the mean of all."""
    usual = _PULL_TO_ALL * np.r_[points[:, :even].mean(0), np.zeros(points.shape[1] - even, np.float32)]
    for _ in range(_ROUNDS):
        sums = np.tile(usual, (len(centres), 1))
        for block in (points[rows].copy() for rows in spans(len(points), _BLOCK)):
            kept, negated = dot_products(block, centres, even)
            nearest = (kept + np.abs(negated)).argmax(1)
            block[:, even:] *= np.sign(negated[np.arange(len(block)), nearest, None])
            add_to_groups(block, np.ones(len(block), np.float32), nearest, sums)
        centres = unit_rows(sums)
    return centres

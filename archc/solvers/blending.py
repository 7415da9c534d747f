"""The weights of a kernel's blocks of features, by gradient steps on the exact leave-one-out loss."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy import ndarray

from archc.kernels.similarity import dot_products, gaussian
from archc.plan.sizes import WEIGHING_STEPS
from archc.solvers.leave_out import LeaveOut

_FIRST_STEP, _STEP_RATIO = 1.3, 0.8  # the most that a weight's logarithm moves
_GROUPS_FOR_FULL_STEPS = 100  # fewer are too little evidence to drop a block on
_LEAST_WEIGHT = 0.02  # of the largest; a block with less is not worth computing


class Blending:
    """A few unit vectors, whose axes belong to blocks. Their dot products are kept by block, and by mirror image."""

    def __init__(
        self, points: ndarray, even: int, blocks: ndarray, count: int, targets: ndarray, groups: ndarray
    ) -> None:
        """`blocks` has each axis's block, of `count`, and `targets` are centred."""
        self._targets, self._groups, self._last = targets, groups, (b"", [np.empty(0)], np.empty(0))
        self._grams = np.empty((2 if even < len(blocks) else 1, count, len(points), len(points)), np.float32)
        for block in range(count):
            own = points[:, blocks == block]
            kept, negated = dot_products(own, own, int((blocks[:even] == block).sum()))
            for sign, grams in zip((1, -1), self._grams, strict=False):
                grams[block] = kept + sign * negated

    def fit(self, weights: ndarray, width: float, penalty: ndarray | float) -> LeaveOut:
        return LeaveOut(reduce(np.add, self._kernels(weights, width)), self._targets, penalty, self._groups)

    def gradient(
        self, weights: ndarray, width: float, penalty: ndarray | float, by_output: Callable[[ndarray], ndarray]
    ) -> ndarray:
        """Of the loss by the weights' logarithms, given that by the outputs."""
        kernels, (cosines, shrink) = self._kernels(weights, width), self._cosines(weights)
        fit = LeaveOut(reduce(np.add, kernels), self._targets, penalty, self._groups)
        by_entry, total = fit.gradient(by_output(fit.outputs)), np.zeros(len(weights))
        for kernel, cosine, grams in zip(kernels, cosines, self._grams, strict=True):
            by_cosine = by_entry * kernel
            total += grams.reshape(len(grams), -1) @ (by_cosine * np.outer(shrink, shrink)).ravel()
            by_length = (np.einsum("ij,ij->i", by_cosine, cosine) + np.einsum("ij,ij->j", by_cosine, cosine)) / 2
            total -= np.einsum("bii,i->b", self._grams[0], by_length * shrink**2)
        return width * weights * total

    def weights(
        self, start: ndarray, width: float, penalty: ndarray | float, by_output: Callable[[ndarray], ndarray]
    ) -> ndarray:
        """They sum to one. Few steps, since more would fit the noise of the loss."""
        weights, boldness = start, min(np.sqrt(len(np.unique(self._groups)) / _GROUPS_FOR_FULL_STEPS), 1)
        for step in range(WEIGHING_STEPS):
            slopes = self.gradient(weights, width, penalty, by_output)
            weights = weights * np.exp(
                -boldness * _FIRST_STEP * _STEP_RATIO**step * slopes / (np.abs(slopes).max() or 1)
            )
        weights = np.where(weights < _LEAST_WEIGHT * weights.max(), 0, weights)
        return weights / weights.sum()

    def _kernels(self, weights: ndarray, width: float) -> list[ndarray]:
        return [gaussian(width, cosine) / len(self._grams) for cosine in self._cosines(weights)[0]]

    def _cosines(self, weights: ndarray) -> tuple[list[ndarray], ndarray]:
        """With what brings each point to unit length."""
        if self._last[0] != weights.tobytes():
            dots = [np.tensordot(weights.astype(np.float32), grams, 1) for grams in self._grams]
            shrink = 1 / np.sqrt(dots[0].diagonal() + np.float32(1e-20))
            self._last = weights.tobytes(), [each * np.outer(shrink, shrink) for each in dots], shrink
        return self._last[1:]

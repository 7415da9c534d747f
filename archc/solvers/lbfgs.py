"""L-BFGS for a loss plus a ridge penalty. What it learns of the loss's curvature serves every later penalty too."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.plan.sizes import LBFGS_HISTORY

_MOST_HALVINGS = 8


class Evaluation(NamedTuple):
    """Of the loss alone."""

    point: ndarray
    loss: float
    gradient: ndarray


class RidgePath:
    """Minimises loss(w) + ½ Σ penalty·w², each time from where it last stopped."""

    def __init__(self, evaluate: Callable[[ndarray], Evaluation], start: ndarray) -> None:
        self._pairs: deque[tuple[ndarray, ndarray]] = deque(maxlen=LBFGS_HISTORY)
        self._evaluate = evaluate
        self.here = evaluate(start)

    def move(self, point: ndarray) -> None:
        """Go on from another point, or after a small change to the loss."""
        self.here = self._evaluate(point)

    def minimise(
        self, penalty: ndarray, precondition: Callable[[ndarray], ndarray], tolerance: float, most_steps: int
    ) -> None:
        """Stop when a step promises less than `tolerance` of the objective. `precondition` guesses at H⁻¹g."""

        def objective(at: Evaluation) -> float:
            return at.loss + _dot(penalty * at.point, at.point) / 2

        for _ in range(most_steps):
            gradient = self.here.gradient + penalty * self.here.point
            direction = -self._newton_step(gradient, penalty, precondition)
            slope, before = _dot(direction, gradient), objective(self.here)
            if -slope <= tolerance * before:
                return
            length = 1.0
            for _ in range(_MOST_HALVINGS):
                there = self._evaluate(self.here.point + length * direction)
                change = objective(there) - before
                if change <= 1e-4 * length * slope:
                    break
                length *= float(np.clip(-length * slope / (2 * (change - length * slope)), 0.1, 0.5))
            else:
                return  # rounding hides any further gain
            self._pairs.append((there.point - self.here.point, there.gradient - self.here.gradient))
            self.here = there

    def _newton_step(self, gradient: ndarray, penalty: ndarray, precondition: Callable[[ndarray], ndarray]) -> ndarray:
        remainder, scale = gradient.copy(), 1.0
        used: list[tuple[ndarray, ndarray, float, float]] = []
        for step, change in reversed(self._pairs):
            change = change + penalty * step
            if (curvature := _dot(step, change)) > 0:
                scale = scale if used else curvature / _dot(change, precondition(change))
                used.append((step, change, curvature, _dot(step, remainder) / curvature))
                remainder -= used[-1][3] * change
        result = scale * precondition(remainder)
        for step, change, curvature, amount in reversed(used):
            result += (amount - _dot(change, result) / curvature) * step
        return result


def _dot(a: ndarray, b: ndarray) -> float:
    return float(np.vdot(a, b))

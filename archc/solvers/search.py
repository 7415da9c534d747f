"""Choosing one positive number from few trials."""

from collections.abc import Callable

import numpy as np


def least_on_log_scale(loss: Callable[[float], float], start: float, ratio: float, most_steps: int) -> float:
    """Step down from `start` by `ratio`, or else up, while the loss falls; then take the vertex of a parabola."""
    losses = {0: loss(start)}
    best = 0
    for direction in (-1, 1):
        while best + direction not in losses and abs(best) < most_steps:
            losses[best + direction] = loss(start * ratio ** (best + direction))
            if losses[best + direction] >= losses[best] * (1 - 1e-3):
                break
            best += direction
    below, here, above = (losses.get(step, np.nan) for step in (best - 1, best, best + 1))
    curvature = below - 2 * here + above
    shift = np.clip((below - above) / (2 * curvature), -0.5, 0.5) if curvature > 0 else 0
    return float(start * ratio ** (best + shift))

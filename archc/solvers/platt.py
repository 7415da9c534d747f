"""From left-out scores to each label's probability, and to the probability from which it is answered."""

import numpy as np
import scipy  # which loads its parts on first use
from numpy import ndarray

_STEPS = 25
_USUAL_SLOPE, _STIFFNESS, _LEAST_SLOPE = 1.0, 0.5, 0.05  # in log-odds for a standard deviation of the scores
_THRESHOLDS = 0.1, 0.9  # the best F1 of a rare label that cannot be seen would come from answering it always


def sigmoid_for(scores: ndarray, present: ndarray, weights: ndarray) -> tuple[float, float]:
    """Platt's slope and offset. The slope is positive, and near the usual one where few images have the label."""
    centre, spread, hits = scores.mean(), max(scores.std(), 1e-3), np.count_nonzero(present)
    aims = np.where(present, (hits + 1) / (hits + 2), 1 / (len(scores) - hits + 2))
    inputs = np.array([(scores - centre) / spread, np.ones_like(scores)])
    point, prior = np.array([_USUAL_SLOPE, scipy.special.logit(aims.mean())]), np.diag([_STIFFNESS, 1e-9])
    for _ in range(_STEPS):
        shares = scipy.special.expit(point @ inputs)
        gradient = inputs @ (weights * (shares - aims)) + prior @ (point - [_USUAL_SLOPE, 0])
        curvature = inputs * (weights * shares * (1 - shares)) @ inputs.T + prior
        step = np.linalg.solve(curvature, gradient)
        if point[0] - step[0] < _LEAST_SLOPE:
            step[0] = point[0] - _LEAST_SLOPE
            step[1] = (gradient[1] - curvature[1, 0] * step[0]) / curvature[1, 1]
        point -= step / max(np.abs(step).max(), 1)  # a whole step of Newton's can overshoot
        if np.abs(step).max() < 1e-4:
            break
    return point[0] / spread, point[1] - point[0] * centre / spread


def threshold_for(probabilities: ndarray, present: ndarray, weights: ndarray) -> float:
    """That of the best F1. Each image counts half by its label and half by its probability, which steadies it."""
    order = np.argsort(-probabilities)
    shares, hits = np.r_[probabilities[order], 0], np.cumsum((weights * (present + probabilities) / 2)[order])
    f1 = 2 * hits / (np.cumsum(weights[order]) + hits[-1])
    last = np.where(shares[:-1] > shares[1:], f1, 0).argmax()
    return float(np.clip(shares[last : last + 2].mean(), *_THRESHOLDS))

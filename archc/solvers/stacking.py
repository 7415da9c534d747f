"""A second, small regression on a target's left-out scores: that of its value, and those of parts of its range."""

import numpy as np
from numpy import ndarray

_MOST_BUMPS, _GROUPS_FOR_A_BUMP = 96, 20
_FOLDS = 10
_PENALTIES = (0.3, 3, 30)
_VALUE_WEIGHT = 2  # of its score, beside one part's


def bumps(points: ndarray, centres: ndarray) -> ndarray:
    """Points × centres. Each row is computed alone, so that it does not depend on its batch."""
    return np.exp(-sum(np.square(own[:, None] - at) for own, at in zip(points.T, centres.T, strict=True)))


def fit_bumps(scores: ndarray, truth: ndarray, groups: ndarray, weights: ndarray) -> tuple[ndarray, ...]:
    """Factors for the scores, the bumps' centres and heights, and the values that bumps fitted on other folds give.

    The bumps are added to the first score. Their heights are zero unless that helps.
    """
    distinct, groups = np.unique(groups, return_inverse=True)
    count, spreads = min(max(len(distinct) // _GROUPS_FOR_A_BUMP, 1), _MOST_BUMPS), scores.std(0)
    factors = np.ones(len(spreads))
    factors[0] = _VALUE_WEIGHT * (np.linalg.norm(spreads[1:]) / len(spreads) ** 0.5 or 1) / (spreads[0] or 1)
    factors /= max(float(np.linalg.norm(factors * spreads)), 1e-3)
    points, residuals = scores * factors, truth - scores[:, 0]
    centres = points[np.argsort(scores[:, 0])[((np.arange(count) + 0.5) * len(scores) / count).astype(int)]]
    best = np.zeros(count), np.zeros(len(scores))
    if count == 1:
        return factors, centres, best[0], scores[:, 0]
    design, folds = bumps(points, centres), [groups % _FOLDS == fold for fold in range(_FOLDS)]
    shares, smoothness = design.T * weights / weights.mean(), bumps(centres, centres) + 1e-4 * np.eye(count)
    grams, sums = (np.array([shares[:, fold] @ own[fold] for fold in folds]) for own in (design, residuals))
    for penalty in _PENALTIES:
        gram, total, moves = grams.sum(0) + penalty * smoothness, sums.sum(0), np.empty(len(scores))
        for fold, own_gram, own_sum in zip(folds, grams, sums, strict=True):
            moves[fold] = design[fold] @ np.linalg.solve(gram - own_gram, total - own_sum)
        if weights @ np.square(residuals - moves) < weights @ np.square(residuals - best[1]):
            best = np.linalg.solve(gram, total), moves
    return factors, centres, best[0], scores[:, 0] + best[1]

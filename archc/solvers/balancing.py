"""Lopsided classes: a slope and an offset for each class's score, so that all are decided as if equally frequent.

A regularised fit shrinks a rare class's scores far more than its frequency explains, so dividing by the frequencies
is not enough. The correction is fitted on scores from classifiers that had not seen the images.
"""

import numpy as np
from numpy import ndarray
from scipy import optimize, special

from archc.solvers.calibration import Correction

_MOST_OF_A_CLASS = 1000  # scored images; more would only take time
_OFFSET_PRIOR = 0.5  # in images: what holds a class's own offset to the trend of its frequency


def correction(scores: ndarray, labels: ndarray, class_sizes: ndarray) -> Correction:
    """Minimises the mean of the classes' cross-entropies, with slopes and offsets that follow the classes' rarity.

    A class of which no image is scored gives no evidence, and keeps its frequency.
    """
    classes, shares = len(class_sizes), class_sizes / class_sizes.sum()
    centre = scores.mean(0, dtype=float)
    kept = np.concatenate([np.flatnonzero(labels == label)[:_MOST_OF_A_CLASS] for label in range(classes)])
    centred, labels = scores[kept] - centre, labels[kept]
    counts = np.bincount(labels, minlength=classes)
    _temper(centred, labels)
    scored, rows = counts > 0, np.arange(len(labels))
    frequencies = np.where(scored, shares[scored].mean(), shares)
    rarity = np.where(scored, np.log(class_sizes.max() / class_sizes), 0)
    weights = (frequencies[labels] / counts[labels])[:, None]
    doubt = 1 / (counts[labels] + 2)  # Platt's: a few images, all right, must not ask for infinite confidence
    targets = np.outer(doubt, np.where(scored, 1 / scored.sum(), 0))
    targets[rows, labels] += 1 - doubt
    stiffness = _OFFSET_PRIOR * frequencies / np.maximum(counts, 1)
    spread = centred.std() or 1

    def unpacked(point: ndarray) -> tuple[ndarray, ndarray]:
        return np.exp(point[0] + point[1] * rarity) / spread, point[2] * rarity + point[3:]

    def loss(point: ndarray) -> tuple[float, ndarray]:
        slopes, offsets = unpacked(point)
        logs = special.log_softmax(centred * slopes + offsets, 1)
        errors = weights * (np.exp(logs) - targets)
        by_slope, by_offset, pull = (errors * centred).sum(0) * slopes, errors.sum(0), stiffness * point[3:]
        gradient = np.r_[by_slope.sum(), by_slope @ rarity, by_offset @ rarity, by_offset + pull]
        return float(pull @ point[3:] / 2 - (weights * targets * logs).sum()), gradient

    # A rare class's scores shrink at most in proportion to its frequency.
    bounds = [(-5, 5), (0, 1), *[(None, None)] * (classes + 1)]
    best = optimize.minimize(loss, np.zeros(classes + 3), jac=True, bounds=bounds, method="L-BFGS-B").x
    slopes, offsets = unpacked(best)
    return Correction(slopes.astype(np.float32), (offsets - slopes * centre).astype(np.float32), frequencies)


def _temper(scores: ndarray, labels: ndarray) -> None:
    """In place. Of a handful of images, a few lucky ones would raise the threshold, so theirs are drawn in."""
    for label in np.unique(labels):
        own = labels == label
        heights, noise = scores[own, label], scores[~own, label].std()
        limit = max(noise * (2 + own.sum() / 10) * np.sqrt(scores.shape[1] - 1), heights.min() / 2, 1e-30)
        scores[own] *= (limit / np.maximum(heights, limit))[:, None]

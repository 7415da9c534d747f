"""From scores to probabilities, and how good they are."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy import ndarray

_Z_95 = NormalDist().inv_cdf(0.975)


class ValidationScore(NamedTuple):
    """Of scores, on validation images."""

    loss: float  # of classes, cross-entropy after sharpening: it ranks as accuracy does, with much less noise
    sharpness: float  # the factor on the scores that calibrates them
    accuracy: float | None = None  # of classes
    balanced_accuracy: float | None = None


class Correction(NamedTuple):
    """Of each class's score."""

    slopes: ndarray
    offsets: ndarray
    frequencies: ndarray  # that the corrected probabilities assume

    @classmethod
    def none(cls, frequencies: ndarray) -> "Correction":
        return cls(np.ones_like(frequencies, np.float32), np.zeros_like(frequencies, np.float32), frequencies)

    def __call__(self, scores: ndarray) -> ndarray:
        return scores * self.slopes + self.offsets

    def weighted(self, factors: ndarray) -> "Correction":
        """With each class's odds multiplied by its factor."""
        offsets, shares = np.log(np.maximum(factors, 1e-300)).astype(np.float32), self.frequencies * factors
        return Correction(self.slopes, self.offsets + offsets, shares / shares.sum())


def softmax(scores: ndarray) -> ndarray:
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def judge(scores: ndarray, labels: ndarray) -> ValidationScore:
    scores = scores.astype(np.float64) - scores.mean(1, keepdims=True)
    spread = scores.std() or 1
    # Some doubt in the targets (Platt's) keeps a few images, all right, from asking for infinite confidence.
    doubt = 1 / (len(labels) + 2)
    expected = ((1 - doubt) * scores[np.arange(len(labels)), labels]).mean()
    low, high = np.log(1e-2 / spread), np.log(1e2 / spread)
    for _ in range(12):  # the loss is convex in the factor, so its slope can be bisected
        sharpness = np.exp((low + high) / 2)
        too_sharp = (softmax(sharpness * scores) * scores).sum(1).mean() > expected
        low, high = (low, np.log(sharpness)) if too_sharp else (np.log(sharpness), high)
    largest = scores.max(1)
    normaliser = sharpness * largest + np.log(np.exp(sharpness * (scores - largest[:, None])).sum(1))
    return ValidationScore(
        float(normaliser.mean() - sharpness * expected), float(sharpness), *accuracies(scores, labels)
    )


def accuracies(scores: ndarray, labels: ndarray) -> tuple[float, float]:
    """Plain, and balanced over the classes that occur."""
    right, sizes = scores.argmax(1) == labels, np.bincount(labels)
    return float(right.mean()), float((right / sizes[labels]).sum() / np.count_nonzero(sizes))


def share_interval(hits: ndarray, groups: ndarray | None = None) -> tuple[float, float]:
    """Wilson's 95% interval for the share of hits, which stays sound for few images and near 100%.

    It widens as far as the images of one group tend to be hit or missed together.
    """
    share, worth = float(hits.mean()), float(len(hits))
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
        variance = float(np.square(np.bincount(groups, hits - share)).sum()) / len(hits) ** 2
        worth = min(share * (1 - share) / variance, worth) if variance else int(groups.max()) + 1
    prior = _Z_95**2 / worth
    reach = math.sqrt(prior * (share * (1 - share) + prior / 4))
    return max((share + prior / 2 - reach) / (1 + prior), 0), min((share + prior / 2 + reach) / (1 + prior), 1)

"""From scores to probabilities, and how good they are."""

import numpy as np
from numpy import ndarray

from archc.classifiers import softmax
from archc.weights import Verdict


def judge(scores: ndarray, labels: ndarray) -> Verdict:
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
    return Verdict(float(normaliser.mean() - sharpness * expected), float(sharpness), *accuracies(scores, labels))


def accuracies(scores: ndarray, labels: ndarray) -> tuple[float, float]:
    """Plain, and balanced over the classes that occur."""
    right, sizes = scores.argmax(1) == labels, np.bincount(labels)
    return float(right.mean()), float((right / sizes[labels]).sum() / np.count_nonzero(sizes))

"""Fitted classifiers. Each turns rows of features into scores, whose softmax is the classes' probabilities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from archc.kernels.product import Right, as_right, product


def softmax(scores: ndarray) -> ndarray:
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    """scores = (features − mean)·weights + bias."""

    mean: ndarray
    weights: ndarray
    bias: ndarray

    def scores(self, features: ndarray, bits: int) -> ndarray:
        return product(features - self.mean, self._packed)[:, : len(self.bias)] + self.bias

    @cached_property
    def _packed(self) -> Right:
        return as_right(self.weights, np.float32)


FittedClassifier = LinearClassifier

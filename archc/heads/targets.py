"""What a head is fitted to predict."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy import ndarray

from archc.solvers.calibration import ValidationScore, judge, softmax

_MOST_SHARPNESS = 30  # with more, a loss would hang on its one closest call


class Targets(Protocol):
    """Shards hold each image's entry of `values`."""

    @property
    def values(self) -> ndarray: ...

    @property
    def outputs(self) -> int:
        """How many scores a head gives for an image."""

    def matrix(self, values: ndarray) -> ndarray:
        """What a regression aims at, for these values."""

    def completed(self, outputs: ndarray) -> ndarray:
        """All scores, from outputs for the centred columns of `matrix`."""

    def judged(self, scores: ndarray, values: ndarray) -> ValidationScore: ...

    def loss_gradient(self, scores: ndarray, values: ndarray) -> ndarray:
        """By the outputs that `completed` took, but for a factor."""


class ClassLabels(NamedTuple):
    values: ndarray  # indices into `classes`
    classes: ndarray
    balanced: bool = False  # whether all classes are to count as equally frequent

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def matrix(self, values: ndarray) -> ndarray:
        """Centred indicators sum to zero, and so do their outputs, so the last class need not be solved for."""
        return values[:, None] == np.arange(self.outputs - 1)

    def completed(self, outputs: ndarray) -> ndarray:
        return np.hstack([outputs, -outputs.sum(1, keepdims=True)])

    def judged(self, scores: ndarray, values: ndarray) -> ValidationScore:
        return judge(scores, values)

    def loss_gradient(self, scores: ndarray, values: ndarray) -> ndarray:
        errors = softmax(min(max(judge(scores, values).sharpness, 1), _MOST_SHARPNESS) * scores)
        errors[np.arange(len(values)), values] -= 1
        if self.balanced:
            errors /= np.bincount(values)[values, None]
        return (errors[:, :-1] - errors[:, -1:]).astype(np.float32)

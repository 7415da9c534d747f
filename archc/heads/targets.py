"""What a head is fitted to predict."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy import ndarray

from archc.solvers.calibration import ValidationScore, judge, softmax

_MOST_SHARPNESS = 30  # with more, a loss would hang on its one closest call


@dataclass(frozen=True, eq=False)
class Targets(ABC):
    """An entry for each image. Every task has classes, if only derived ones: they stratify, and feed a Fisher C."""

    task: ClassVar[str]
    tolerance: ClassVar[float] = 0.08  # of an iterative solution
    whitening_floor: ClassVar[float] = 1.5  # added to the variance along each of a kernel's axes

    values: ndarray  # indices into `classes`, which the shards hold too
    classes: ndarray
    balanced: bool = False  # whether all classes are to count as equally frequent

    def take(self, rows: ndarray) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def arrays(self) -> list[ndarray]:
        """All that a fit depends on."""
        return [np.array(self.task), *map(np.asarray, vars(self).values())]

    @property
    @abstractmethod
    def outputs(self) -> int:
        """How many scores a head gives for an image."""

    @property
    @abstractmethod
    def supervises(self) -> bool:
        """Whether there is anything to learn from them."""

    @property
    @abstractmethod
    def needs_scores(self) -> bool:
        """Whether the answers are set on the scores of images that were left out."""

    @property
    @abstractmethod
    def truth(self) -> ndarray:
        """What scores are judged against. The methods below take some of its rows."""

    @abstractmethod
    def mean(self, truth: ndarray, weights: ndarray) -> ndarray:
        """The best scores that ignore the image."""

    @abstractmethod
    def centred(self, truth: ndarray, mean: ndarray) -> ndarray:
        """What a regression aims at."""

    @abstractmethod
    def completed(self, outputs: ndarray) -> ndarray:
        """All scores less their mean, from outputs for the columns of `centred`."""

    @abstractmethod
    def judged(self, scores: ndarray, truth: ndarray) -> ValidationScore: ...

    @abstractmethod
    def loss_gradient(self, scores: ndarray, truth: ndarray) -> ndarray:
        """By the outputs that `completed` took, but for a factor."""


class ClassLabels(Targets):
    """Of one class, if the images came without labels."""

    task = "classes"

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @property
    def supervises(self) -> bool:
        return self.outputs > 1

    @property
    def needs_scores(self) -> bool:
        return self.balanced

    @property
    def truth(self) -> ndarray:
        return self.values

    def mean(self, truth: ndarray, weights: ndarray) -> ndarray:
        sizes = np.bincount(truth, weights, self.outputs)
        return (sizes / sizes.sum()).astype(np.float32)

    def centred(self, truth: ndarray, mean: ndarray) -> ndarray:
        """Centred indicators sum to zero, and so do their outputs, so the last class need not be solved for."""
        return (truth[:, None] == np.arange(self.outputs - 1)) - mean[:-1]

    def completed(self, outputs: ndarray) -> ndarray:
        return np.hstack([outputs, -outputs.sum(1, keepdims=True)])

    def judged(self, scores: ndarray, truth: ndarray) -> ValidationScore:
        return judge(scores, truth)

    def loss_gradient(self, scores: ndarray, truth: ndarray) -> ndarray:
        errors = softmax(min(max(judge(scores, truth).sharpness, 1), _MOST_SHARPNESS) * scores)
        errors[np.arange(len(truth)), truth] -= 1
        if self.balanced:
            errors /= np.bincount(truth)[truth, None]
        return (errors[:, :-1] - errors[:, -1:]).astype(np.float32)


class GoodParts(ClassLabels):
    """One class, from which anomalies differ."""

    task = "anomaly"

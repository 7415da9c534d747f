"""What a model says of some images, for each task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from archc.heads.thresholds import Threshold, decided
from archc.solvers.calibration import softmax
from archc.solvers.figures import average_precisions, r2


class ByImage(ABC):
    """The base of frozen data classes, whose fields in `by_image` have an entry for each image, or are None."""

    task: ClassVar[str]
    by_image: ClassVar[tuple[str, ...]]

    novelty: ndarray | None = None  # how unlike the images of the fit each is, with 1 for the limit

    @property
    @abstractmethod
    def answers(self) -> ndarray:
        """What `Model.predict` gives."""

    @abstractmethod
    def score(self, truth: ndarray) -> float:
        """The task's usual figure, of which more is better."""

    @property
    def unfamiliar(self) -> ndarray | None:
        """None if the model cannot tell, as those of formats 1 and 2 cannot."""
        return None if self.novelty is None else self.novelty > 1

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Of one model, or of models with the same names."""
        columns = {name: [getattr(part, name) for part in parts] for name in parts[0].by_image}
        whole = {name: None if any(x is None for x in own) else np.concatenate(own) for name, own in columns.items()}
        return replace(parts[0], **whole)  # type: ignore[type-var]

    def take(self, rows: ArrayLike) -> Self:
        columns = {name: own[rows] for name in self.by_image if (own := getattr(self, name)) is not None}
        return replace(self, **columns)  # type: ignore[type-var]

    def among(self, classes: ndarray) -> Self:
        """With a column for each of these sorted names, which include its own. Only classes can be missing."""
        return self


@dataclass(frozen=True, eq=False)
class Predictions(ByImage):
    task = "classes"
    by_image = "labels", "probabilities", "class_probabilities", "novelty"

    labels: ndarray
    probabilities: ndarray  # of those labels
    class_probabilities: ndarray | None = None  # images × classes
    classes: ndarray | None = None
    novelty: ndarray | None = None

    @classmethod
    def of(
        cls, scores: ndarray, classes: ndarray, thresholds: Sequence[Threshold] = (), novelty: ndarray | None = None
    ) -> "Predictions":
        answers, shares = decided(scores, classes, thresholds)[0], softmax(scores.astype(np.float64))
        return cls(classes[answers], shares[np.arange(len(shares)), answers], shares, classes, novelty)

    @property
    def answers(self) -> ndarray:
        return self.labels

    def score(self, truth: ndarray) -> float:
        return float(np.mean(self.labels.astype(str) == truth.astype(str)))

    def among(self, classes: ndarray) -> Self:
        assert self.classes is not None
        shares = np.zeros((len(self.labels), len(classes)))
        shares[:, np.searchsorted(classes, self.classes)] = self.class_probabilities
        return replace(self, class_probabilities=shares, classes=classes)


@dataclass(frozen=True, eq=False)
class NumberPredictions(ByImage):
    task = "number"
    by_image = "values", "low", "high", "novelty"

    values: ndarray  # images × targets
    low: ndarray  # the ends of their 90% intervals
    high: ndarray
    names: ndarray  # of the targets
    means: ndarray  # of the training images' targets
    novelty: ndarray | None = None

    @property
    def answers(self) -> ndarray:
        return self.values[:, 0] if len(self.names) == 1 else self.values

    def score(self, truth: ndarray) -> float:
        return float(r2(self.values, truth).mean())


@dataclass(frozen=True, eq=False)
class LabelPredictions(ByImage):
    task = "labels"
    by_image = "probabilities", "present", "novelty"

    probabilities: ndarray  # images × labels
    present: ndarray  # true where they reach the label's threshold
    names: ndarray  # of the labels
    thresholds: ndarray
    frequencies: ndarray  # of the labels, among the training images
    novelty: ndarray | None = None

    @property
    def answers(self) -> ndarray:
        return self.present

    @property
    def labels(self) -> list[list[str]]:
        """Those of each image, the likeliest first."""
        orders = np.argsort(-self.probabilities, 1, kind="stable")
        return [self.names[order[own[order]]].tolist() for order, own in zip(orders, self.present, strict=True)]

    def score(self, truth: ndarray) -> float:
        return float(np.nanmean(average_precisions(self.probabilities, truth))) if truth.any() else 0

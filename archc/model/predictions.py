"""What a model says of some images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from archc.heads.thresholds import Threshold, decided
from archc.solvers.calibration import softmax

_BY_IMAGE = ("labels", "probabilities", "class_probabilities", "novelty")


@dataclass(frozen=True, eq=False)
class Predictions:
    labels: ndarray
    probabilities: ndarray  # of those labels
    class_probabilities: ndarray | None = None  # images × classes
    classes: ndarray | None = None
    novelty: ndarray | None = None  # how unlike the images of the fit each is, with 1 for the limit

    @classmethod
    def of(
        cls, scores: ndarray, classes: ndarray, thresholds: Sequence[Threshold] = (), novelty: ndarray | None = None
    ) -> "Predictions":
        answers, shares = decided(scores, classes, thresholds)[0], softmax(scores.astype(np.float64))
        return cls(classes[answers], shares[np.arange(len(shares)), answers], shares, classes, novelty)

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Of one model, or of models with the same classes."""
        columns = {name: [getattr(part, name) for part in parts] for name in _BY_IMAGE}
        whole = {name: None if any(x is None for x in own) else np.concatenate(own) for name, own in columns.items()}
        return replace(parts[0], **whole)  # type: ignore[arg-type]

    @property
    def unfamiliar(self) -> ndarray | None:
        """None if the model cannot tell, as those of formats 1 and 2 cannot."""
        return None if self.novelty is None else self.novelty > 1

    def take(self, rows: ArrayLike) -> "Predictions":
        return replace(self, **{name: own[rows] for name in _BY_IMAGE if (own := getattr(self, name)) is not None})

    def among(self, classes: ndarray) -> "Predictions":
        """With a column for each of these sorted classes, which include its own."""
        assert self.classes is not None
        shares = np.zeros((len(self.labels), len(classes)))
        shares[:, np.searchsorted(classes, self.classes)] = self.class_probabilities
        return replace(self, class_probabilities=shares, classes=classes)

"""How well predictions match labels."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import Split
from archc.model.model import Predictions
from archc.support.tables import percent
from archc.support.views import Viewed

_Z_95 = NormalDist().inv_cdf(0.975)


class ClassFigures(NamedTuple):
    label: str
    images: int
    recall: float | None  # None if no image has this label
    precision: float | None  # None if it was never predicted
    f1: float


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Viewed):
    """Labels are compared as text, so a folder named 7 is the class 7. One that the model lacks is a mistake."""

    split: Split
    predictions: Predictions
    scored_on: str  # "test", "validation", "all", "held-out" or "cross-validation"
    repeats: ndarray | None = None  # true for images that repeat one of the fit; None if the model cannot tell

    @property
    def accuracy(self) -> float:
        return float(self._correct.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, which stays sound for few images and near 100%."""
        share, prior = self.accuracy, _Z_95**2 / self._independent_images
        reach = math.sqrt(prior * (share * (1 - share) + prior / 4))
        return max((share + prior / 2 - reach) / (1 + prior), 0), min((share + prior / 2 + reach) / (1 + prior), 1)

    @property
    def accuracy_without_repeats(self) -> float | None:
        new = None if self.repeats is None else self.take(~self.repeats)
        return new.accuracy if new and len(new.split) else None

    @property
    def commonest(self) -> ClassFigures:
        return max(self.per_class, key=lambda figures: figures.images)

    @property
    def baseline_accuracy(self) -> float:
        """Of always answering the commonest class."""
        return self.commonest.images / len(self.split)

    def take(self, rows: ndarray) -> "Evaluation":
        predictions = Predictions(self.predictions.labels[rows], self.predictions.probabilities[rows])
        return Evaluation(self.split.take(rows), predictions, self.scored_on)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have images."""
        return fmean(figures.recall for figures in self.per_class if figures.recall is not None)

    @cached_property
    def classes(self) -> list[str]:
        """All that occur as a label or as a prediction."""
        both = (np.unique(labels).astype(str) for labels in (self.split.labels, self.predictions.labels))
        return list(dict.fromkeys(name for names in both for name in names.tolist()))

    @property
    def confusion(self) -> ndarray:
        """Counts of images: a row for each true class, and a column for each predicted one."""
        counts = np.zeros((len(self.classes),) * 2, np.int64)
        np.add.at(counts, self._codes, 1)
        return counts

    @cached_property
    def per_class(self) -> list[ClassFigures]:
        truth, predicted = self._codes
        counts = (
            np.bincount(c, minlength=len(self.classes)).tolist() for c in (truth, predicted, truth[self._correct])
        )
        return [
            ClassFigures(
                name, images, hits / images if images else None, hits / calls if calls else None,
                2 * hits / (images + calls),
            )
            for name, images, calls, hits in zip(self.classes, *counts, strict=True)
        ]  # fmt: skip

    @property
    def mistakes(self) -> ndarray:
        """Their rows in `split`, the most confident first."""
        rows = np.flatnonzero(~self._correct)
        return rows[np.argsort(-self.predictions.probabilities[rows], kind="stable")]

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {
            "accuracy": self.accuracy,
            "accuracy_interval": list(self.interval),
            "accuracy_without_repeats": self.accuracy_without_repeats,
            "repeats_of_training_images": None if self.repeats is None else int(self.repeats.sum()),
            "baseline_accuracy": self.baseline_accuracy,
            "balanced_accuracy": self.balanced_accuracy,
            "scored_on": self.scored_on,
            "scored_images": len(self.split),
            "per_class": [figures._asdict() for figures in self.per_class],
        }

    def __repr__(self) -> str:
        return f"<archc evaluation: {percent(self.accuracy)} of {len(self.split):,} images ({self.scored_on})>"

    @cached_property
    def _codes(self) -> tuple[ndarray, ndarray]:
        """The place in `classes` of each image's label, and of its prediction."""
        places = {name: place for place, name in enumerate(self.classes)}

        def coded(labels: ndarray) -> ndarray:
            return np.array([places[name] for name in labels.astype(str).tolist()])

        return coded(self.split.labels), coded(self.predictions.labels)

    @property
    def _independent_images(self) -> float:
        """How many the scored ones are worth, given that those of one group tend to be right or wrong together."""
        if self.split.groups is None:
            return len(self.split)
        groups, share = np.unique(self.split.groups, return_inverse=True)[1], self.accuracy
        variance = float(np.square(np.bincount(groups, self._correct - share)).sum()) / len(groups) ** 2
        return min(share * (1 - share) / variance, len(groups)) if variance else int(groups.max()) + 1

    @property
    def _correct(self) -> ndarray:
        return np.equal(*self._codes)

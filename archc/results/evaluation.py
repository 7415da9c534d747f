"""How well predictions match labels."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.heads.predictions import Predictions
from archc.results.scored import Scored
from archc.solvers.calibration import share_interval
from archc.solvers.separation import Separation
from archc.support.tables import percent


class ClassFigures(NamedTuple):
    label: str
    images: int
    recall: float | None  # None if no image has this label
    precision: float | None  # None if it was never predicted
    f1: float


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Scored[Predictions]):
    """Labels are compared as text, so a folder named 7 is the class 7. One that the model lacks is a mistake."""

    task, measure = "classes", "accuracy"
    overall = ("accuracy", "baseline_accuracy", "balanced_accuracy", "auc", "average_precision")

    @property
    def accuracy(self) -> float:
        return float(self._correct.mean())

    @property
    def interval(self) -> tuple[float, float]:
        return share_interval(self._correct, self.split.groups)

    @property
    def accuracy_without_repeats(self) -> float | None:
        return self.score_without_repeats

    @property
    def commonest(self) -> ClassFigures:
        return max(self.per_class, key=lambda figures: figures.images)

    @property
    def baseline_accuracy(self) -> float:
        """Of always answering the commonest class."""
        return self.commonest.images / len(self.split)

    @property
    def balanced_baseline(self) -> float:
        """The balanced accuracy of any answer that ignores the image."""
        return 1 / sum(figures.images > 0 for figures in self.per_class)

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

    @property
    def confusions(self) -> Counter[tuple[str, str]]:
        """The mistakes, by label and answer."""
        truth, predicted = (codes[~self._correct].tolist() for codes in self._codes)
        return Counter(
            (self.classes[label], self.classes[answer]) for label, answer in zip(truth, predicted, strict=True)
        )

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

    def recall_interval(self, label: str) -> tuple[float, float] | None:
        own, groups = self._images_of(label), self.split.groups
        return share_interval(self._correct[own], None if groups is None else groups[own]) if own.any() else None

    def false_alarms(self, label: str) -> int:
        """The images of other classes that were taken for it."""
        return int((self._codes[1][~self._correct] == self._places.get(label, -1)).sum())

    @cached_property
    def separations(self) -> dict[str, Separation]:
        """Of each of the model's classes that has some of the images, but not all."""
        shares, classes = self.predictions.class_probabilities, self.predictions.classes
        if shares is None or classes is None:
            return {}
        columns = zip(classes.astype(str).tolist(), shares.T, strict=True)
        masks = ((name, column, self._images_of(name)) for name, column in columns)
        return {name: Separation.of(column, own) for name, column, own in masks if 0 < own.sum() < len(own)}

    @property
    def positive_class(self) -> str | None:
        """Of two classes, the one to be found: the rarer, or else the second."""
        if len(self.separations) != 2 or len(self.classes) != 2:
            return None
        return min(reversed(self.separations), key=lambda name: len(self.separations[name].found))

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve: the mean over the classes, each against the rest."""
        return fmean(each.auc for each in self.separations.values()) if self.separations else None

    @property
    def average_precision(self) -> float | None:
        """Of the positive class, or else the mean over the classes."""
        names = list(self.separations) if self.positive_class is None else [self.positive_class]
        return fmean(self.separations[name].average_precision for name in names) if names else None

    @property
    def mistakes(self) -> ndarray:
        """Their rows in `split`, the most confident first."""
        rows = np.flatnonzero(~self._correct)
        return rows[np.argsort(-self.predictions.probabilities[rows], kind="stable")]

    def to_dict(self) -> dict[str, Any]:
        per_class = [figures._asdict() | self._more_of(figures.label) for figures in self.per_class]
        return super().to_dict() | {"positive_class": self.positive_class, "per_class": per_class}

    def __repr__(self) -> str:
        return f"<archc evaluation: {percent(self.accuracy)} of {len(self.split):,} images ({self.scored_on})>"

    def _more_of(self, label: str) -> dict[str, Any]:
        separation, interval = self.separations.get(label), self.recall_interval(label)
        return {
            "recall_interval": interval and list(interval),
            "false_alarms": self.false_alarms(label),
            "auc": separation and separation.auc,
            "average_precision": separation and separation.average_precision,
        }

    def _images_of(self, label: str) -> ndarray:
        return self._codes[0] == self._places.get(label, -1)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.classes)}

    @cached_property
    def _codes(self) -> tuple[ndarray, ndarray]:
        """The place in `classes` of each image's label, and of its prediction."""

        def coded(labels: ndarray) -> ndarray:
            return np.array([self._places[name] for name in labels.astype(str).tolist()])

        return coded(self.split.labels), coded(self.predictions.labels)

    @cached_property
    def _correct(self) -> ndarray:
        return np.equal(*self._codes)

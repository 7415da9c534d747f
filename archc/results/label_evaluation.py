"""How well each of several labels is found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.heads.predictions import LabelPredictions
from archc.results.scored import Scored, mean_of_known
from archc.solvers.separation import Separation


class LabelFigures(NamedTuple):
    label: str
    images: int
    threshold: float
    recall: float | None  # None if no image has this label
    precision: float | None  # None if it was never given
    f1: float | None  # None if both are
    average_precision: float | None
    auc: float | None  # None unless some images have it, and some lack it
    baseline_average_precision: float | None  # of any answer that ignores the image: the label's share
    baseline_f1: float | None  # of giving it to every image


def _mean_over_labels(name: str) -> Any:
    return property(lambda self: mean_of_known(getattr(each, name) for each in self.per_label if each.images))


@dataclass(frozen=True, eq=False, repr=False)
class LabelEvaluation(Scored[LabelPredictions]):
    """Means are over the labels that some scored image has."""

    task, measure = "labels", "mean_average_precision"
    overall = (measure, "baseline_mean_average_precision", "f1", "baseline_f1", "micro_f1", "exact_match", "auc")

    mean_average_precision = _mean_over_labels("average_precision")
    baseline_mean_average_precision = _mean_over_labels("baseline_average_precision")
    f1, baseline_f1, auc = map(_mean_over_labels, ("f1", "baseline_f1", "auc"))

    @cached_property
    def truth(self) -> ndarray:
        """Images × labels."""
        return np.asarray(self.split.targets, bool)

    @property
    def micro_f1(self) -> float | None:
        """Over all pairs of an image and a label."""
        given = self.predictions.present
        return _share(2 * int((self.truth & given).sum()), int(self.truth.sum() + given.sum()))

    @property
    def exact_match(self) -> float:
        """The share of images whose labels are all right."""
        return float((self.truth == self.predictions.present).all(1).mean())

    @cached_property
    def separations(self) -> dict[str, Separation]:
        """Of each label that some of the images have, but not all."""
        columns = zip(self.predictions.names, self.predictions.probabilities.T, self.truth.T, strict=True)
        return {str(name): Separation.of(shares, own) for name, shares, own in columns if 0 < own.sum() < len(own)}

    @cached_property
    def per_label(self) -> list[LabelFigures]:
        said, total = self.predictions, len(self.split)

        def figures(name: str, threshold: float, images: int, calls: int, hits: int) -> LabelFigures:
            found = _share(hits, images), _share(hits, calls), _share(2 * hits, images + calls)
            if not images:
                return LabelFigures(name, 0, threshold, *found, None, None, None, None)
            each = self.separations.get(name)
            area, auc = (each.average_precision, each.auc) if each else (1.0, None)
            by_chance = images / total, 2 * images / (images + total)
            return LabelFigures(name, images, threshold, *found, area, auc, *by_chance)

        counts = (marks.sum(0).tolist() for marks in (self.truth, said.present, self.truth & said.present))
        return list(map(figures, map(str, said.names), said.thresholds.tolist(), *counts))

    @property
    def mistakes(self) -> ndarray:
        """The rows of `split` with a label too many or too few, those furthest from the thresholds first."""
        said = self.predictions
        wrong = self.truth != said.present
        rows = np.flatnonzero(wrong.any(1))
        doubts = (np.abs(said.probabilities - said.thresholds) * wrong).sum(1)
        return rows[np.argsort(-doubts[rows], kind="stable")]

    def to_dict(self) -> dict[str, Any]:
        by_label = {each.label: each.f1 for each in self.per_label}
        return super().to_dict() | {"f1_by_label": by_label, "per_label": [each._asdict() for each in self.per_label]}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None

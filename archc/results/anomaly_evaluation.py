"""How well anomaly scores tell defects from good parts."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.data.tasks import DEFECT, GOOD
from archc.heads.anomaly import AnomalyPredictions
from archc.results.pixel_scores import pixel_auroc
from archc.results.scored import Scored
from archc.solvers.calibration import share_interval
from archc.solvers.separation import Separation

_Z_95 = NormalDist().inv_cdf(0.975)


class KindFigures(NamedTuple):
    """Of the good images, all defects, or one kind of defect."""

    label: str
    images: int
    flagged: int  # as anomalous
    interval: tuple[float, float]  # of the share of those
    auroc: float | None  # against the good images

    @property
    def share(self) -> float:
        return self.flagged / self.images

    def to_dict(self) -> dict[str, Any]:
        found = {"found": self.flagged, "recall": self.share, "recall_interval": list(self.interval)}
        return {"label": self.label, "images": self.images, **found, "auroc": self.auroc}


@dataclass(frozen=True, eq=False, repr=False)
class AnomalyEvaluation(Scored[AnomalyPredictions]):
    """A score is None where the images lack what it needs: defects, good parts or masks."""

    task, measure = "anomaly", "auroc"
    overall = (measure, "pixel_auroc", "average_precision", "recall", "false_alarm_share")

    @cached_property
    def is_defect(self) -> ndarray:
        return self.split.labels.astype(str) != GOOD

    @cached_property
    def good(self) -> KindFigures | None:
        return self._figures(GOOD, ~self.is_defect) if not self.is_defect.all() else None

    @cached_property
    def defects(self) -> KindFigures | None:
        return self._figures(DEFECT, self.is_defect) if self.is_defect.any() else None

    @cached_property
    def per_defect(self) -> list[KindFigures]:
        labels = self.split.labels
        return [self._figures(str(name), labels == name) for name in np.unique(labels[self.is_defect])]

    @cached_property
    def separation(self) -> Separation | None:
        return self._separation(self.is_defect)

    @property
    def auroc(self) -> float | None:
        return self.separation.auc if self.separation else None

    @property
    def average_precision(self) -> float | None:
        return self.separation.average_precision if self.separation else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The areas that would make this one likely, by Hanley and McNeil's variance. It stays sound near 1."""
        if self.auroc is None:
            return None
        defects, good = (self._distinct(own) for own in (self.is_defect, ~self.is_defect))
        areas = np.append(np.linspace(0, 1, 10_001), self.auroc)
        pairs = 1 + ((defects + good) / 2 - 1) * ((1 - areas) / (2 - areas) + areas / (1 + areas))
        likely = areas[(areas - self.auroc) ** 2 <= _Z_95**2 * areas * (1 - areas) * pairs / (defects * good)]
        return float(likely.min()), float(likely.max())

    @property
    def recall(self) -> float | None:
        """The share of the defects that were found."""
        return self.defects and self.defects.share

    @property
    def false_alarm_share(self) -> float | None:
        """Of the good images. The model's `false_alarm_rate` is what it should be."""
        return self.good and self.good.share

    @property
    def masked_images(self) -> int:
        return int((self._has_mask & self.is_defect).sum())

    @cached_property
    def pixel_auroc(self) -> float | None:
        """Over the good images, and the defects that have a mask."""
        if not self.masked_images:
            return None
        rows = self._has_mask | ~self.is_defect
        return pixel_auroc(self.predictions.maps[rows], self.split.take(rows), self.resize)

    @property
    def misses(self) -> ndarray:
        """The rows of the defects that passed as good, the lowest score first."""
        return self._ranked(self.is_defect & ~self.predictions.anomalous)

    @property
    def false_alarms(self) -> ndarray:
        """The rows of the good images that were flagged, the highest score first."""
        return self._ranked(~self.is_defect & self.predictions.anomalous)[::-1]

    @property
    def finds(self) -> ndarray:
        """The rows of the defects that were flagged, the lowest score first."""
        return self._ranked(self.is_defect & self.predictions.anomalous)

    def to_dict(self) -> dict[str, Any]:
        good, defects = self.good, self.defects
        return super().to_dict() | {
            "good_images": good.images if good else 0,
            "false_alarms": good and good.flagged,
            "false_alarm_share_interval": good and list(good.interval),
            "defect_images": defects.images if defects else 0,
            "recall_interval": defects and list(defects.interval),
            "masked_images": self.masked_images,
            "per_defect": [each.to_dict() for each in self.per_defect],
        }

    @cached_property
    def _has_mask(self) -> ndarray:
        masks = self.split.masks
        return np.zeros(len(self.split), bool) if masks is None else np.array([mask is not None for mask in masks])

    def _ranked(self, own: ndarray) -> ndarray:
        rows = np.flatnonzero(own)
        return rows[np.argsort(self.predictions.scores[rows], kind="stable")]

    def _distinct(self, own: ndarray) -> int:
        return int(own.sum()) if self.split.groups is None else len(np.unique(self.split.groups[own]))

    def _separation(self, own: ndarray) -> Separation | None:
        """Of these defects from the good images."""
        rows = own | ~self.is_defect
        if self.is_defect.all() or not self.is_defect[own].any():
            return None
        return Separation.of(self.predictions.scores[rows], own[rows])

    def _figures(self, label: str, own: ndarray) -> KindFigures:
        flags, groups, separation = self.predictions.anomalous[own], self.split.groups, self._separation(own)
        interval = share_interval(flags, None if groups is None else groups[own])
        return KindFigures(label, len(flags), int(flags.sum()), interval, separation.auc if separation else None)

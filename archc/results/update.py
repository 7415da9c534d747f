"""What `archc update` gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.model.model import Model


class ScoreChange(NamedTuple):
    """On the same images. None is scored by a fit that has seen it."""

    images: int
    accuracy_before: float
    accuracy_after: float
    balanced_accuracy_before: float
    balanced_accuracy_after: float

    @classmethod
    def of(cls, labels: ndarray, before: ndarray, after: ndarray) -> "ScoreChange":
        _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        hits = [answers.astype(str) == labels.astype(str) for answers in (before, after)]
        balanced = (float((np.bincount(codes, own) / sizes).mean()) for own in hits)
        return cls(len(labels), *(float(own.mean()) for own in hits), *balanced)


@dataclass(frozen=True, eq=False, repr=False)
class Update:
    model: Model
    images: int  # that it now holds
    added: int
    removed: int
    added_classes: list[str]
    removed_classes: list[str]
    scores: dict[str, ScoreChange]  # on the "kept" and the "added" images, on "all" of those, and on a "test" split
    notes: list[str]
    seconds: float

    def __repr__(self) -> str:
        return f"<archc update: {self.added:,} added and {self.removed:,} removed, {self.images:,} images held>"

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        facts = {name: value for name, value in vars(self).items() if name != "model"}
        scores = {name: change._asdict() for name, change in self.scores.items()}
        return {"architecture": str(self.model.architecture)} | facts | {"scores": scores} | self.model.assumptions()

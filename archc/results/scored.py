"""What the evaluations of all tasks share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy import ndarray

from archc.data import Split
from archc.data.images import origins
from archc.data.inventory import Inventory
from archc.data.preprocessing import DEFAULT_RESIZE
from archc.support.views import Viewed

Said = TypeVar("Said", bound=Any)  # a task's predictions
NOTABLE = 0.01  # a difference in a score, as a share of its scale


def mean_of_known(scores: Iterable[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return fmean(known) if known else None


@dataclass(frozen=True, eq=False, repr=False)
class Scored(Viewed, Generic[Said]):
    """Images, with what is true of them and what a model said."""

    task: ClassVar[str]
    measure: ClassVar[str]  # the score that leads, as an attribute and a key
    overall: ClassVar[tuple[str, ...]]  # all scores over all images, likewise

    split: Split
    predictions: Said
    scored_on: str  # "test", "validation", "all", "held-out", "cross-validation" or "out-of-fold"
    repeats: ndarray | None = None  # true for images that repeat one of the fit; None if the model cannot tell
    data: Inventory | None = None  # that the split is from
    resize: str = DEFAULT_RESIZE  # how the files got their size, which masks must follow

    @property
    def score(self) -> float | None:
        """None if these images cannot measure it."""
        return getattr(self, self.measure)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The score's 95% interval."""
        return None

    @property
    def scale(self) -> float:
        """What a difference in the score is set against."""
        return 1

    def take(self, rows: ndarray) -> Self:
        split, predictions = self.split.take(rows), self.predictions.take(rows)
        return replace(self, split=split, predictions=predictions, repeats=None, data=None)

    def with_data(self, data: Inventory) -> Self:
        """It keeps the scores that were computed, some of which take a reading of all masks."""
        other = replace(self)
        vars(other).update(vars(self), data=data)
        return other

    @cached_property
    def without_repeats(self) -> Self | None:
        """None if no image is new, or the model cannot tell."""
        if self.repeats is None or self.repeats.all():
            return None
        return self.take(~self.repeats) if self.repeats.any() else self

    @property
    def score_without_repeats(self) -> float | None:
        return self.without_repeats.score if self.without_repeats else None

    @property
    def leading(self) -> Self:
        """Without the repeats of the fit's images, where they move the score."""
        new = self.without_repeats
        if new is None or new.score is None or self.score is None:
            return self
        return new if abs(new.score - self.score) > NOTABLE * self.scale else self

    @property
    def unfamiliar_images(self) -> int | None:
        flags = self.predictions.unfamiliar
        return None if flags is None else int(flags.sum())

    @property
    def paths(self) -> list[str]:
        """Of the images; or, for arrays, their rows there."""
        if self.split.names is not None:
            return list(map(str, self.split.names))
        return [str(row) for _, rows in origins(self.split.images, np.arange(len(self.split))) for row in rows]

    def figures(self) -> dict[str, Any]:
        """The scores over all images, which a result keeps."""
        interval = self.interval
        return {
            **{name: getattr(self, name) for name in self.overall},
            f"{self.measure}_interval": interval and list(interval),
            f"{self.measure}_without_repeats": self.score_without_repeats,
            "repeats_of_training_images": None if self.repeats is None else int(self.repeats.sum()),
        }

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {"task": self.task, **self.figures(), "scored_on": self.scored_on, "scored_images": len(self.split)}

    def __repr__(self) -> str:
        score = "not measured" if self.score is None else f"{self.score:.4g}"
        return f"<archc evaluation: {self.measure} {score} on {len(self.split):,} images ({self.scored_on})>"

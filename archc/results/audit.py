"""What an audit finds in a data set."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Images, Inventory
from archc.solvers.label_noise import doubts_of
from archc.support.views import Viewed

Label = str | int


@dataclass(frozen=True)
class Item:
    """One image."""

    path: str | int  # for arrays, its index
    label: Label
    split: str
    index: int  # in its split


@dataclass(frozen=True)
class WrongLabel(Item):
    suggested: Label
    probability: float  # that the label is wrong


@dataclass(frozen=True)
class Outlier(Item):
    score: float  # its distance from its neighbours, over that from which an image is an outlier


@dataclass(frozen=True)
class Repeat:
    """Shots of one picture."""

    images: tuple[Item, ...]
    exact: bool  # whether their pixels are the same, at the size at which they were read

    @property
    def is_conflicting(self) -> bool:
        return len({image.label for image in self.images}) > 1

    @property
    def spans_splits(self) -> bool:
        return len({image.split for image in self.images}) > 1

    def to_dict(self) -> dict[str, Any]:
        names = {"paths": "path", "labels": "label", "splits": "split"}
        columns = {key: [getattr(image, name) for image in self.images] for key, name in names.items()}
        return columns | {"exact": self.exact}


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Viewed):
    wrong_labels: list[WrongLabel]  # the likeliest first
    repeats: list[Repeat]  # the largest first
    outliers: list[Outlier]  # the oddest first
    expected_wrong_labels: float  # among all images
    agreement: float  # the share of labels that a fit without their image's group confirms
    unsupported_classes: list[Label]  # with a single image or group, so that no other can confirm a label
    architecture: str
    data: Inventory
    seconds: float
    pixels: dict[str, Images] = field(default_factory=dict)  # by split

    @property
    def images(self) -> int:
        return sum(split.images for split in self.data.splits.values())

    @property
    def likely_wrong_labels(self) -> list[WrongLabel]:
        return [each for each in self.wrong_labels if each.probability > 0.5]

    @property
    def conflicting_repeats(self) -> list[Repeat]:
        return [repeat for repeat in self.repeats if repeat.is_conflicting]

    def to_dict(self) -> dict[str, Any]:
        facts = ("images", "expected_wrong_labels", "agreement", "unsupported_classes", "architecture", "seconds")
        return {
            "wrong_labels": [asdict(each) for each in self.wrong_labels],
            "conflicting_repeats": [repeat.to_dict() for repeat in self.conflicting_repeats],
            "repeats": [repeat.to_dict() for repeat in self.repeats],
            "outliers": [asdict(each) for each in self.outliers],
            **{name: getattr(self, name) for name in facts},
            "data": self.data.to_dict(),
        }

    def __repr__(self) -> str:
        counts = len(self.likely_wrong_labels), len(self.repeats), len(self.conflicting_repeats), len(self.outliers)
        found = "likely wrong labels: {}, repeats: {}, conflicting: {}, outliers: {}".format(*counts)
        return f"<archc audit of {self.images:,} images; {found}>"


def suspects(labels: ndarray, probabilities: ndarray, classes: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """From out-of-fold probabilities: the rows whose labels are likely wrong, the likeliest first.

    With the suggested labels, and the probabilities that the given ones are wrong.
    """
    doubts = doubts_of(np.log(np.maximum(probabilities, 1e-30)), np.searchsorted(classes, labels))
    rows = doubts.suspects[doubts.log_odds[doubts.suspects] > 0]
    return rows, classes[doubts.rivals[rows]], doubts.probabilities[rows]

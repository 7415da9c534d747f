"""What every reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from archc.data.arrays import image_shape
from archc.data.images import Images, as_index, concatenate, subset
from archc.data.inventory import Inventory, Origin, PassedOver, SplitCounts
from archc.data.preprocessing import Preprocessing

# What people call each split, in the names of folders and arrays and in a CSV's cells.
SPLIT_BY_WORD = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True, eq=False)
class Split:
    """Images and their labels as the user knows them. `names` are file paths; rows of one group belong together.

    `labels` are classes for every task: derived from the `targets` where there are such, and else good or a defect.
    """

    images: Images
    labels: np.ndarray
    names: np.ndarray | None = None
    groups: np.ndarray | None = None
    targets: np.ndarray | None = None  # N×k: float64 for the task number, and truth values for labels
    masks: np.ndarray | None = None  # of defects: each a path, a 2-D array or None, for `read_mask`

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, indices: ArrayLike) -> "Split":
        """The rows with these numbers (or under this mask). No pixel is copied."""
        rows = as_index(indices)
        columns = (None if column is None else column[rows] for column in self._optional)
        return Split(subset(self.images, rows), self.labels[rows], *columns)

    @staticmethod
    def joined(splits: Sequence["Split"]) -> "Split":
        """With the columns that all of them have, and the masks that any has."""
        has_masks = any(split.masks is not None for split in splits)
        splits = [replace(s, masks=np.full(len(s), None)) if has_masks and s.masks is None else s for s in splits]
        parts = zip(*(split._optional for split in splits), strict=True)
        columns = (None if any(part is None for part in column) else np.concatenate(column) for column in parts)
        return Split(concatenate([s.images for s in splits]), np.concatenate([s.labels for s in splits]), *columns)

    @property
    def _optional(self) -> tuple[np.ndarray | None, ...]:
        return self.names, self.groups, self.targets, self.masks


class Unreadable(NamedTuple):
    path: str
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"

    @property
    def passed_over(self) -> PassedOver:
        return PassedOver("image", self.path, self.reason, 1)


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    train: Split
    validation: Split | None = None
    test: Split | None = None
    unlabeled: Images | None = None
    folds: tuple[np.ndarray, ...] = ()  # the publisher's training subsets, as sorted rows of `train`
    preprocessing: Preprocessing | None = None  # how files became arrays, if the images came from files
    skipped: tuple[Unreadable, ...] = ()
    size_is_given: bool = False  # the user chose the size, so a preset must not shrink the images
    origin: Origin = field(default_factory=Origin)
    task: str = "classes"
    target_names: tuple[str, ...] = ()  # of the columns of each split's `targets`
    defects: Split | None = None  # for the task anomaly, where there is no test split for them to be in

    @property
    def splits(self) -> dict[str, Split]:
        parts = {"train": self.train, "validation": self.validation, "test": self.test}
        return {part: split for part, split in parts.items() if split is not None}

    @property
    def scored(self) -> tuple[str, Split]:
        """What a fitted model is evaluated on, and its name."""
        splits = {"test": self.test, "validation": self.validation, "all": self.train}
        name, split = next((name, split) for name, split in splits.items() if split)
        return name, Split.joined([split, self.defects]) if self.defects else split

    @property
    def root(self) -> str | None:
        return self.origin.root

    @property
    def inventory(self) -> Inventory:
        splits = self.splits | ({"defects": self.defects} if self.defects else {})
        counts = {part: SplitCounts.of(s.labels, s.groups, s.targets, self.target_names) for part, s in splits.items()}
        passed_over = self.origin.passed_over + tuple(file.passed_over for file in self.skipped)
        origin = self.origin._replace(passed_over=passed_over)
        return Inventory(self.name, image_shape(self.train.images.shape), counts, *origin, self.task, self.target_names)

    @property
    def description(self) -> "Description":
        train, shape = self.train, image_shape(self.train.images.shape)
        images = min([len(train), *map(len, self.folds)])
        counts = len(np.unique(train.labels)), images, len(self.test or self.defects or ())
        return Description(shape, *counts, self.size_is_given, task=self.task, target_names=self.target_names)

    @property
    def test_images(self) -> Images | None:
        return self.test.images if self.test else None


@dataclass(frozen=True)
class Description:
    """The sizes that a plan needs: an image's (H, W, C), and the numbers of classes and images."""

    shape: tuple[int, int, int]
    classes: int
    train: int
    test: int
    size_is_given: bool = False
    file_pixels: int = field(default=0, compare=False)  # that decoding has to go through
    task: str = "classes"  # for any other, `classes` counts those of `Split.labels`
    target_names: tuple[str, ...] = ()

    @property
    def outputs(self) -> int:
        return len(self.target_names) or self.classes

"""What every reader returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from archc.data.arrays import image_shape
from archc.data.images import Images, as_index, subset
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
    """Images and their labels as the user knows them. `names` are file paths; rows of one group belong together."""

    images: Images
    labels: np.ndarray
    names: np.ndarray | None = None
    groups: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, indices: ArrayLike) -> "Split":
        """The rows with these numbers (or under this mask). No pixel is copied."""
        rows = as_index(indices)
        names, groups = (None if column is None else column[rows] for column in (self.names, self.groups))
        return Split(subset(self.images, rows), self.labels[rows], names, groups)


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

    @property
    def splits(self) -> dict[str, Split]:
        parts = {"train": self.train, "validation": self.validation, "test": self.test}
        return {part: split for part, split in parts.items() if split is not None}

    @property
    def root(self) -> str | None:
        return self.origin.root

    @property
    def inventory(self) -> Inventory:
        counts = {part: SplitCounts.of(split.labels, split.groups) for part, split in self.splits.items()}
        passed_over = self.origin.passed_over + tuple(file.passed_over for file in self.skipped)
        origin = self.origin._replace(passed_over=passed_over)
        return Inventory(self.name, image_shape(self.train.images.shape), counts, *origin)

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

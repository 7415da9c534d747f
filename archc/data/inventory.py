"""The record of what was read, and of what was not."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class PassedOver:
    kind: str  # folder, file, column, rows, image, or images (many of one folder)
    name: str
    reason: str
    images: int = 0  # that were left out with it

    def __str__(self) -> str:
        count = f" ({self.images:,} image{'s' * (self.images > 1)})" if self.images and self.kind != "image" else ""
        return f"{self.kind} {self.name}{count}: {self.reason}"


@dataclass(frozen=True)
class FileSizes:
    """Heights and widths, in order of area."""

    smallest: tuple[int, int]
    median: tuple[int, int]
    largest: tuple[int, int]

    @classmethod
    def of(cls, sizes: Iterable[tuple[int, int]]) -> "FileSizes":
        ordered = sorted(sizes, key=lambda size: size[0] * size[1])
        return cls(ordered[0], ordered[len(ordered) // 2], ordered[-1])


class Origin(NamedTuple):
    """What only the reader of a folder or a table knows."""

    root: str | None = None  # the folder or archive that holds the data; the images' names start with it
    notes: tuple[str, ...] = ()  # how the layout was understood, such as "train: seg_train/seg_train"
    passed_over: tuple[PassedOver, ...] = ()
    file_sizes: FileSizes | None = None


@dataclass(frozen=True)
class SplitCounts:
    images: int
    classes: dict[str, int]  # the images of each class, or with each label
    groups: int | None  # that were given; repeat shots are found later
    values: dict[str, dict[str, float]] = field(default_factory=dict)  # each number's least, mean and most

    @classmethod
    def of(
        cls, labels: np.ndarray, groups: np.ndarray | None, targets: np.ndarray | None = None, names: Sequence[str] = ()
    ) -> "SplitCounts":
        group_count = None if groups is None else len(np.unique(groups))
        if targets is None:
            classes, counts = np.unique(labels, return_counts=True)
            names = list(map(str, classes.tolist()))
        elif targets.dtype == bool:
            counts = targets.sum(0)
        else:
            ranges = ({"least": float(v.min()), "mean": float(v.mean()), "most": float(v.max())} for v in targets.T)
            return cls(len(labels), {}, group_count, dict(zip(names, ranges, strict=True)))
        return cls(len(labels), dict(zip(names, counts.tolist(), strict=True)), group_count)


@dataclass(frozen=True)
class Inventory:
    name: str
    shape: tuple[int, ...]  # H, W and C, as the images are read
    splits: Mapping[str, SplitCounts]  # of train, validation, test and defects, those that there are
    root: str | None = None
    notes: tuple[str, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()
    file_sizes: FileSizes | None = None
    task: str = "classes"
    target_names: tuple[str, ...] = ()

    @property
    def classes(self) -> list[str]:
        """Those that a fit learns."""
        return list(self.splits["train"].classes)

    def to_dict(self) -> dict[str, Any]:
        record = asdict(
            self, dict_factory=lambda items: {key: value for key, value in items if (key, value) != ("values", {})}
        )
        return {"name": self.name, "classes": self.classes} | record

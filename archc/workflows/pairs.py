"""Images and labels as a program holds them: arrays, paths, Pillow images, bytes or open files."""

from collections.abc import Callable, Collection, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from archc.data import GOOD, Dataset, Description, Images, Preprocessing, Split, as_images
from archc.data.files.pictures import (
    are_pictures,
    describe_pictures,
    is_picture,
    listed,
    pictures_for_fit,
    read_pictures,
)
from archc.data.masks import as_masks
from archc.data.preprocessing import DEFAULT_RESIZE
from archc.data.sources import as_sides
from archc.data.truth import Asked, Truth
from archc.errors import DataError, SettingsError
from archc.support.settings import Settings


class Pair(NamedTuple):
    images: Any
    labels: Any  # None if there are none

    @classmethod
    def of(cls, images: Any, labels: Any) -> "Pair":
        return cls(listed(images), labels)

    def split(self, images: Images, names: Any = None, groups: Any = None) -> Split:
        """With a placeholder for the labels, which are read for all splits together."""
        own = self.images if isinstance(self.images, list | tuple) else ()
        are_paths = len(own) == len(images) and all(isinstance(item, str | PathLike) for item in own)
        names = np.array(list(map(str, own)), object) if names is None and are_paths else names
        return Split(images, np.zeros(len(images), np.int64), names, None if groups is None else np.asarray(groups))


@dataclass(frozen=True, eq=False)
class Pairs:
    train: Pair
    test: Pair | None = None
    validation: Pair | None = None
    unlabeled: Any = None
    groups: Any = None
    size: tuple[int, int] | None = None
    resize: str = DEFAULT_RESIZE
    bit_depth: int | None = None
    task: str | None = None
    target_names: Sequence[str] | None = None
    masks: Any = None  # of the test images, or without those, of the others

    @classmethod
    def of(cls, first: Any, second: Any, validation: Any = None, size: Any = None, **options: Any) -> "Pairs":
        """From images and their labels, or from a training and a test pair of those."""
        test = None
        if is_pair(second) and np.asarray(second[1], object).ndim and not _are_two(first):
            if options.get("task") == "anomaly" and not is_pair(first):
                first = first, None
            if not isinstance(first, tuple | list) or len(first) != 2:
                raise DataError("a test pair (images, labels) needs a training pair before it")
            (first, second), test = first, Pair.of(*second)
        return cls(Pair.of(first, second), test, validation and Pair.of(*validation), size=as_sides(size), **options)

    def sizes(self, least_side: int) -> Description:
        if not self._are_pictures():
            return sizes_of(self._labelled(self._arrays))
        height, width, channels = describe_pictures(_one_by_one(self.train.images), least_side)
        shape = (*self.size, channels) if self.size else (height, width, channels)
        pairs = {part: pair for part, pair in (("train", self.train), ("test", self.test)) if pair}
        truth = self._truth({part: _count(pair.images) for part, pair in pairs.items()})
        return truth.description(shape, size_is_given=self.size is not None)

    def dataset(self, settings: Settings, least_side: int, preprocessing: Preprocessing | None = None) -> Dataset:
        """Pictures are read as the files of a folder are, or with a model's `preprocessing`."""
        return self._labelled(self._read(settings, least_side, preprocessing), fitting=preprocessing is None)

    def _labelled(self, dataset: Dataset, fitting: bool = True) -> Dataset:
        truth = self._truth({part: len(split) for part, split in dataset.splits.items()}, fitting)
        if self.masks is not None:
            if truth.task != "anomaly":
                raise SettingsError('masks only score the task anomaly; pass task="anomaly"')
            part = "test" if dataset.test else "train"
            masks = as_masks(listed(self.masks), len(dataset.splits[part]))
            marked: dict[str, Any] = {part: replace(dataset.splits[part], masks=masks)}
            dataset = replace(dataset, **marked)
        return truth.applied(dataset, fitting)

    def _truth(self, counts: dict[str, int], fitting: bool = True) -> Truth:
        given = {part: getattr(self, part).labels for part in counts}
        if given["train"] is None and self.task in ("number", "labels"):
            raise DataError(f"the task {self.task} needs a target for each image")
        filler = GOOD if self.task == "anomaly" else 0
        given = {part: np.full(counts[part], filler) if each is None else each for part, each in given.items()}
        return Truth.of(given, Asked(self.task, self.target_names, fitting))

    def _read(self, settings: Settings, least_side: int, preprocessing: Preprocessing | None) -> Dataset:
        if not self._are_pictures(preprocessing):
            return self._arrays
        reading: dict[str, Any] = {"bit_depth": self.bit_depth, "threads": settings.threads, "memory": settings.memory}
        if preprocessing is None:
            sizing: dict[str, Any] = {"size": self.size, "least_side": least_side, "resize": self.resize}
            images, preprocessing, names, patients = pictures_for_fit(
                _one_by_one(self.train.images), **sizing, **reading
            )
            train = self.train.split(images, names, patients if self.groups is None else self.groups)
        else:
            train = None

        def read(pictures: Any) -> Images:
            return read_pictures(_one_by_one(pictures), preprocessing, **reading)

        train = train or self.train.split(read(self.train.images), groups=self.groups)
        return replace(self._with_others(train, read), preprocessing=preprocessing, size_is_given=self.size is not None)

    def _are_pictures(self, preprocessing: Preprocessing | None = None) -> bool:
        return self.size is not None or are_pictures(self.train.images, preprocessing.shape if preprocessing else None)

    @cached_property
    def _arrays(self) -> Dataset:
        if self.bit_depth is not None or self.resize != DEFAULT_RESIZE:
            raise SettingsError("bit_depth and resize apply to image files, but these are arrays of one size")
        train = self.train.split(as_images(self.train.images), groups=self.groups)

        def read(x: Any) -> Images:
            return read_pictures(x, Preprocessing.like(train.images)) if are_pictures(x) else as_images(x)

        return self._with_others(train, read)

    def _with_others(self, train: Split, read: Callable[[Any], Images]) -> Dataset:
        validation, test = (pair and pair.split(read(pair.images)) for pair in (self.validation, self.test))
        return Dataset(
            "arrays", train, validation, test, None if self.unlabeled is None else read(listed(self.unlabeled))
        )


def sizes_of(dataset: Dataset) -> Description:
    return dataset.description


def is_pair(given: Any) -> bool:
    """Whether it is images and their labels, or two such pairs."""
    return isinstance(given, tuple | list) and len(given) == 2 and not _are_two(given)


def _are_two(images: Any) -> bool:
    """Whether it is two images, whose targets would look like a pair."""
    if not isinstance(images, Collection) or len(images) != 2:
        return False
    if isinstance(images, np.ndarray):
        return True
    return all(map(is_picture, images)) or {getattr(image, "ndim", 0) for image in images} in ({2}, {3})


def _count(pictures: Any) -> int:
    return len(pictures) if isinstance(pictures, Sized) and not isinstance(pictures, str | bytes) else 1


def _one_by_one(pictures: Any) -> Any:
    return list(pictures) if isinstance(pictures, np.ndarray) else pictures

"""Images and labels as a program holds them: arrays, paths, Pillow images, bytes or open files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from archc.data import Dataset, Description, Images, Preprocessing, Split, as_images, as_labels
from archc.data.arrays import image_shape
from archc.data.files.pictures import are_pictures, describe_pictures, listed, pictures_for_fit, read_pictures
from archc.data.preprocessing import DEFAULT_RESIZE
from archc.data.sources import as_sides
from archc.errors import DataError, SettingsError
from archc.support.settings import Settings


class Pair(NamedTuple):
    images: Any
    labels: Any  # None if there are none

    @classmethod
    def of(cls, images: Any, labels: Any) -> "Pair":
        return cls(listed(images), labels)

    def split(self, images: Images, names: Any = None, groups: Any = None) -> Split:
        labels = np.zeros(len(images), np.int64) if self.labels is None else as_labels(self.labels, len(images))
        own = self.images if isinstance(self.images, list | tuple) else ()
        are_paths = len(own) == len(images) and all(isinstance(item, str | PathLike) for item in own)
        names = np.array(list(map(str, own)), object) if names is None and are_paths else names
        return Split(images, labels, names, None if groups is None else np.asarray(groups))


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

    @classmethod
    def of(cls, first: Any, second: Any, validation: Any = None, size: Any = None, **options: Any) -> "Pairs":
        """From images and their labels, or from a training and a test pair of those."""
        test = None
        if isinstance(second, tuple | list) and len(second) == 2 and np.ndim(np.asarray(second[1], object)):
            if not isinstance(first, tuple | list) or len(first) != 2:
                raise DataError("a test pair (images, labels) needs a training pair before it")
            (first, second), test = first, Pair.of(*second)
        return cls(Pair.of(first, second), test, validation and Pair.of(*validation), size=as_sides(size), **options)

    def sizes(self, least_side: int) -> Description:
        if not self._are_pictures():
            return sizes_of(self._arrays)
        height, width, channels = describe_pictures(_one_by_one(self.train.images), least_side)
        train, test = (np.ravel(np.asarray(pair.labels if pair else (), object)) for pair in (self.train, self.test))
        shape = (*self.size, channels) if self.size else (height, width, channels)
        return Description(shape, len(set(map(str, train))), len(train), len(test), self.size is not None)

    def dataset(self, settings: Settings, least_side: int, preprocessing: Preprocessing | None = None) -> Dataset:
        """Pictures are read as the files of a folder are, or with a model's `preprocessing`."""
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
    train, shape = dataset.train, image_shape(dataset.train.images.shape)
    images = min([len(train), *map(len, dataset.folds)])
    return Description(shape, len(np.unique(train.labels)), images, len(dataset.test or ()), dataset.size_is_given)


def _one_by_one(pictures: Any) -> Any:
    return list(pictures) if isinstance(pictures, np.ndarray) else pictures

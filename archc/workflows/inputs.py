"""What users give as data, with the options that say how to read it."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import Any

import numpy as np

from archc import data
from archc.data import Dataset, Description, Preprocessing, Split, as_images, as_labels
from archc.data.arrays import image_shape
from archc.data.layout import LAYOUT_OPTIONS, Layout
from archc.data.preprocessing import DEFAULT_RESIZE
from archc.display.inventory import inventory_text, passed_over_text
from archc.errors import DataError, SettingsError
from archc.runtimes.protocol import Runtime
from archc.support.arguments import shown
from archc.support.settings import Settings

FOR_FITS_ONLY = ("size", "resize", "unlabeled", "validation")
_FOR_PAIRS_ONLY = ("groups", "validation")


@dataclass(frozen=True)
class DataOptions(Layout):
    data_dir: str | PathLike[str] | None = None
    size: int | tuple[int, int] | None = None
    resize: str = DEFAULT_RESIZE
    bit_depth: int | None = None
    skip_unreadable: bool = False
    unlabeled: Any = None
    groups: Any = None
    validation: tuple[Any, Any] | None = None


@dataclass(frozen=True)
class Inputs:
    source: str | PathLike[str] | Dataset
    options: dict[str, Any]  # of `DataOptions`, those that are not at their defaults
    settings: Settings

    @classmethod
    def of(cls, given: Any, labels: Any, keywords: dict[str, Any]) -> "Inputs":
        """From a name, a path, a `Dataset`, images with their labels, or a training and a test pair of those.

        The `keywords` are data options and settings.
        """
        options, settings = options_apart(keywords)
        if labels is not None or (isinstance(given, tuple | list) and len(given) == 2):
            refuse(options, ["data_dir", *LAYOUT_OPTIONS], "is for data that is given by its name or path")
            return cls(_dataset_of(*(given if labels is None else (given, labels)), **options), {}, settings)
        if isinstance(given, Dataset):
            refuse(options, options, "cannot change data that is loaded already; pass it to load_data")
        elif isinstance(given, str | PathLike):
            refuse(options, _FOR_PAIRS_ONLY, "goes with (images, labels); a folder or a table has its own")
        else:
            raise DataError(f"data must be a name, a path, (images, labels) or what load_data gave, not {shown(given)}")
        return cls(given, options, settings)

    def sizes(self, least_side: int, limit: int | None = None) -> Description:
        """With no pixel read, and at most `limit` training images."""
        if isinstance(self.source, Dataset):
            sizes = sizes_of(self.source)
        else:
            sizes = data.describe(self.source, least_side=least_side, **self.among("size", *LAYOUT_OPTIONS))
        return replace(sizes, train=min(limit or sizes.train, sizes.train))

    def loaded(
        self, runtime: Runtime, progress: bool, least_side: int = 0, preprocessing: Preprocessing | None = None
    ) -> Dataset:
        """Says on stderr what was passed over, and with `progress` what was read."""
        sizing = {"least_side": least_side, "preprocessing": preprocessing}
        dataset = runtime.load(self.source, memory=self.settings.memory, **sizing, **self.options)
        if progress or dataset is not self.source:
            inventory, size_is_open = dataset.inventory, not (preprocessing or dataset.size_is_given)
            if text := inventory_text(inventory, size_is_open) if progress else passed_over_text(inventory):
                print(text, file=sys.stderr, flush=True)
        return dataset

    def among(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name in names}


def options_apart(keywords: dict[str, Any]) -> tuple[dict[str, Any], Settings]:
    """The data options that are set, and the settings."""
    defaults = {field.name: field.default for field in fields(DataOptions)}
    options = {key: value for key, value in keywords.items() if key in defaults and _is_set(value, defaults[key])}
    return options, Settings(**{key: value for key, value in keywords.items() if key not in defaults})


def sizes_of(dataset: Dataset) -> Description:
    train, shape = dataset.train, image_shape(dataset.train.images.shape)
    images = len(dataset.folds[0]) if dataset.folds else len(train)
    return Description(shape, len(np.unique(train.labels)), images, len(dataset.test or ()), dataset.size_is_given)


def _is_set(value: Any, default: Any) -> bool:
    return value is not default and not (isinstance(value, str) and value == default)


def refuse(options: Collection[str], names: Collection[str], reason: str) -> None:
    for name in (name for name in options if name in names):
        raise SettingsError(f"{name} {reason}")


def _dataset_of(
    images: Any, labels: Any, groups: Any = None, validation: Any = None, unlabeled: Any = None, **others: Any
) -> Dataset:
    refuse(others, others, "applies to image files, but these are arrays")
    test = None
    if isinstance(labels, tuple) and len(labels) == 2 and not np.isscalar(labels[1]):
        (images, labels), test = images, _split(*labels)
    more = None if unlabeled is None else as_images(unlabeled)
    return Dataset("arrays", _split(images, labels, groups), validation and _split(*validation), test, more)


def _split(images: Any, labels: Any, groups: Any = None) -> Split:
    images = as_images(images)
    return Split(images, as_labels(labels, len(images)), groups=None if groups is None else np.asarray(groups))

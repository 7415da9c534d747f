"""What files of named arrays have in common: the keys that Keras or MedMNIST write, and splits that agree."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from archc.data.arrays import as_labels, format_shape
from archc.data.dataset import SPLIT_BY_WORD
from archc.data.targets import task_of
from archc.data.truth import Asked, Truth, as_targets
from archc.errors import DataError


class Keys(NamedTuple):
    images: str
    labels: str


@contextmanager
def about(path: Path, key: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{path}, {key}: {error}") from error


def find_keys(names: Iterable[str], path: Path) -> dict[str, Keys]:
    """The keys of each split that the archive has, the training split first."""
    held = {name.lower(): name for name in names}
    found = {}
    for word, part in SPLIT_BY_WORD.items():
        for images, labels in ((f"x_{word}", f"y_{word}"), (f"{word}_images", f"{word}_labels")):
            if images in held and labels in held:
                found[part] = Keys(held[images], held[labels])
            elif images in held or labels in held:
                present, absent = (images, labels) if images in held else (labels, images)
                raise DataError(f"{path} has {held[present]} but no {absent}")
    if "train" not in found:
        raise DataError(
            f"{path} needs the arrays x_train and y_train (or train_images and train_labels), "
            f"but holds {', '.join(held.values()) or 'none'}"
        )
    return found


def check_shape(shape: tuple[int, ...], training: tuple[int, ...]) -> None:
    if shape != training:
        raise DataError(f"these images are {format_shape(shape)}, but the training images are {format_shape(training)}")


def check_label_kind(labels: np.ndarray, training: np.ndarray) -> None:
    if (labels.dtype.kind == "U") != (training.dtype.kind == "U"):
        raise DataError("the labels are strings in one split and numbers in another")


def truth_in(
    path: Path, keys: dict[str, Keys], given: dict[str, np.ndarray], counts: dict[str, int], asked: Asked
) -> Truth:
    """From each split's array of labels, and its number of images."""
    with about(path, keys["train"].labels):
        task = asked.task or task_of(given["train"])
    for part, labels in given.items():
        with about(path, keys[part].labels):
            if task in ("number", "labels"):
                as_targets(labels, counts[part], task, ())
            else:
                check_label_kind(as_labels(labels, counts[part]), as_labels(given["train"], counts["train"]))
    with about(path, keys["train"].labels):
        return Truth.of(given, asked)

"""Checks on the images and labels that a user hands over as arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from archc.data.images import Images, LazyImages, SharedImages, chunks, sources
from archc.errors import DataError

_MOST_COLOUR_CHANNELS = 4
_LARGEST_PIXEL = float(np.finfo(np.float32).max)


def checked_images(x: Any) -> Images:
    """`x`, which is N×H×W or N×H×W×C, as checked N×H×W×C images. An array is not copied."""
    images = x if isinstance(x, LazyImages) else as_pixels(x)
    image_shape(images.shape)
    if isinstance(images, np.ndarray) and images.ndim == 3:
        images = images[..., np.newaxis]
    if images.dtype.kind == "f" and not all(isinstance(source, SharedImages) for source in sources(images)):
        for rows in chunks(images):
            check_finite(images[rows], np.arange(rows.start, rows.stop))
    return images


def image_shape(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """The height, width and channels of the images in an array of this shape."""
    if shape[:1] == (0,):
        raise DataError("there are no images: the array is empty")
    if len(shape) not in (3, 4):
        hint = "; reshape flat rows to images, and give a single image a leading axis" if len(shape) == 2 else ""
        raise DataError(f"images must be N×H×W or N×H×W×C, but the array is {format_shape(shape)}{hint}")
    if 0 in shape:
        raise DataError(f"the images are empty: the array is {format_shape(shape)}")
    height, width, channels = (*shape[1:], 1)[:3]
    if _looks_channels_first(height, width, channels):
        raise DataError(
            f"the array is {format_shape(shape)}, which looks channels-first (N×C×H×W); "
            "move the channels last with x.transpose(0, 2, 3, 1)"
        )
    return height, width, channels


def as_labels(y: Any, count: int) -> np.ndarray:
    """`y` as one checked integer, boolean or string for each of `count` images."""
    # Without `object`, NumPy would turn the NaN in ["cat", nan] into the class "nan".
    labels = y if isinstance(y, np.ndarray) else np.asarray(y, dtype=object)
    if labels.ndim == 2 and labels.shape[1] > 1:
        raise DataError(
            f"the labels are {format_shape(labels.shape)}, but an image has one class; if they are one-hot, "
            'pass y.argmax(axis=1), and if they are multi-label, task="labels"'
        )
    if labels.ndim == 0 or labels.shape[1:] not in ((), (1,)):
        raise DataError(f"labels must be N or N×1, but they are {format_shape(labels.shape)}")
    if len(labels) != count:
        raise DataError(f"there are {count:,} images but {len(labels):,} labels")
    labels = np.asarray(labels).reshape(count)
    if labels.dtype.kind in "OT":
        labels = _unbox(labels.tolist())
    if labels.dtype.kind == "f":
        return _whole_numbers(labels)
    if labels.dtype.kind == "S":
        return np.strings.decode(labels, "utf-8", "backslashreplace")
    if labels.dtype.kind not in "biuU":
        raise DataError(f"labels must be integers or strings, not {labels.dtype}")
    return labels


def encode_labels(y: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each label's number (int64) and the sorted classes, so that `classes[codes]` gives the labels back."""
    classes, codes = np.unique(as_labels(y, count), return_inverse=True)
    if len(classes) < 2:
        raise DataError(
            f"the labels hold only one class, {classes.tolist()}; a classifier needs at least two. "
            "If these are good parts, --task anomaly learns from them alone"
        )
    return codes.astype(np.int64), classes


def format_shape(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape)) or "a single value"


def as_pixels(x: Any) -> np.ndarray:
    try:
        pixels = np.asarray(x)
        if pixels.dtype == object:
            pixels = np.asarray(pixels.tolist())
    except ValueError as error:
        raise DataError("the images differ in size; resize them to one size first") from error
    if pixels.dtype.kind not in "biuf":
        raise DataError(f"pixels must be real numbers, not {pixels.dtype.name}")
    if pixels.dtype == bool:
        return pixels.view(np.uint8)
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def _looks_channels_first(first: int, second: int, last: int) -> bool:
    """True for 3×32×32 and 1×28×40, but not for small feature maps such as 3×3×256 or 3×5×256."""
    if not first <= _MOST_COLOUR_CHANNELS < min(second, last):
        return False
    return second == last or second > 2 * first


def check_finite(pixels: np.ndarray, rows: np.ndarray) -> None:
    """`rows` are the numbers by which the user knows these images."""
    if pixels.dtype.kind != "f":
        return
    usable = np.abs(pixels).max(axis=(1, 2, 3)).astype(np.float64) <= _LARGEST_PIXEL
    if not usable.all():
        first = int(usable.argmin())
        cause = "NaN" if np.isnan(pixels[first]).any() else "infinity, or a value too large for float32"
        raise DataError(f"image {rows[first]} contains {cause}")


def _unbox(labels: list[Any]) -> np.ndarray:
    for row, label in enumerate(labels):
        if label is None or (isinstance(label, float) and np.isnan(label)):
            raise DataError(f"label {row} is missing (None or NaN)")
        if not np.isscalar(label):
            raise DataError(f"label {row} is {label!r}, but an image has one class: an integer or a string")
        if isinstance(label, str) != isinstance(labels[0], str):
            raise DataError(f"the labels mix strings and numbers: {labels[0]!r} and {label!r}")
    return np.array(labels)


def _whole_numbers(labels: np.ndarray) -> np.ndarray:
    labels = labels.astype(np.float64)
    whole = (labels == np.round(labels)) & (np.abs(labels) < 2.0**63)
    if not whole.all():
        row = int(whole.argmin())
        if np.isnan(labels[row]):
            raise DataError(f"label {row} is NaN")
        raise DataError(f"label {row} is {labels[row]}; classes are integers or strings, not continuous values")
    return labels.astype(np.int64)

"""Pictures that mark where the defects are. They only score."""

from collections.abc import Collection
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data.failures import reading
from archc.data.tasks import DEFECT, GOOD
from archc.errors import DataError

_LOSSY_FORMATS = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF")


def as_masks(given: Any, count: int) -> ndarray:
    """A path, an array or None for each of `count` images."""
    if isinstance(given, str | PathLike) or not isinstance(given, Collection) or len(given) != count:
        raise DataError(f"masks must have a path, an H×W array or None for each of the {count:,} images")
    masks = np.full(count, None)
    for row, mask in enumerate(given):
        if isinstance(mask, str | PathLike):
            masks[row] = fspath(mask) or None
        elif mask is not None:
            masks[row] = array = np.asarray(mask)
            if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "biuf":
                raise DataError(f"mask {row} is not a path, an H×W array or None")
    return masks


def read_mask(mask: str | ndarray) -> ndarray:
    """H×W truth values, upright and at the mask's own size. What is not black is a defect."""
    from archc.data.files.decode import decode, read_header  # brings in the imaging libraries

    if isinstance(mask, ndarray):
        return np.atleast_3d(mask).max(2) > 0
    with reading(Path(mask), "a mask"):
        header = read_header(mask)
        pixels = decode(mask, header, (header.height, header.width))
    if header.alpha:
        pixels = np.where(pixels[..., -1:] > 0, pixels[..., :-1], 0)
    levels = pixels.max(2)
    return levels > (levels.max() / 2 if header.format in _LOSSY_FORMATS else 0)


def check_readable(masks: ndarray | None) -> None:
    """Before a fit, which would be lost if its score failed."""
    for path in () if masks is None else (mask for mask in masks if isinstance(mask, str)):
        read_mask(path)


def label_of_mask(mask: str | None) -> str:
    """For an image that has no label of its own."""
    return DEFECT if mask and read_mask(mask).any() else GOOD

"""Pixels that are decoded already: H×W or H×W×C, of any real type."""

import numpy as np

from archc.data.arrays import format_shape
from archc.data.files.header import Header
from archc.data.preprocessing import WHITE_8

_LARGEST_VALUE = 1e30  # GIS programs mark gaps with the ends of float32, and do not always say so


def header(shape: tuple[int, ...], dtype: np.dtype, format: str = "array") -> Header:
    if len(shape) not in (2, 3):
        raise ValueError(f"an image must be H×W or H×W×C, but this is {format_shape(shape)}")
    if dtype.kind not in "biuf":
        raise ValueError(f"pixels must be real numbers, not {dtype.name}")
    height, width, channels = (*shape, 1)[:3]
    measured = dtype.kind != "u" or dtype.itemsize > 2
    return Header(
        format,
        height,
        width,
        colour=channels > 2,
        white=WHITE_8 if dtype == np.uint8 else None,
        alpha=channels in (2, 4) and not measured,
        bands=0 if channels in (1, 3) else channels,
        measured=measured,
    )


def as_measurements(pixels: np.ndarray, gaps: np.ndarray | bool = False) -> np.ndarray:
    """In float32, with NaN and infinity filled like the `gaps`."""
    with np.errstate(over="ignore"):
        values = pixels.astype(np.float32, copy=False)
    return filled(values, gaps | ~((values > -_LARGEST_VALUE) & (values < _LARGEST_VALUE)))


def filled(pixels: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Each band's gaps take the mean of its other pixels, or 0 if it has none."""
    if not gaps.any():
        return pixels
    sums = pixels.sum(axis=(0, 1), dtype=np.float64, where=~gaps)
    means = sums / np.maximum(pixels.shape[0] * pixels.shape[1] - gaps.sum(axis=(0, 1)), 1)
    return np.where(gaps, np.asarray(means, pixels.dtype), pixels)

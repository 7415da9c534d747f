"""A small summary of each image's fine detail, which exposure, size and compression hardly change."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy import ndarray

from archc.support.units import spans

# A sketch holds the strengths of WAVES cosine waves, in four equal parts that mirroring can only negate, then one
# byte for how much of the picture has detail: 0 for none, FULL for all.
WAVES_PER_AXIS = 12
WAVES = WAVES_PER_AXIS**2
FULL = 127
LENGTH = 400  # of the waves as a vector: the most that keeps nearly all of them within a byte
CELLS = 2 * WAVES_PER_AXIS  # on each axis
SHORTEST_SIDE = 8  # rows of features and smaller images resemble each other by chance, and get an empty sketch
BLOCK_VALUES = 1 << 17  # to stay in the processor's cache
FAINT = 0.4  # the share of a picture's mean contrast below which detail counts for less
EVENLY_COVERED = 0.65  # the mean weight of the cells of a photograph that has texture throughout


def sketches_of(pixels: ndarray) -> ndarray:
    """A row of bytes for each of N×H×W×C images of any real type, which depends on that image alone."""
    count, height, width, _ = pixels.shape
    sketches = np.zeros((count, WAVES + 1), np.int8)
    if min(height, width) >= SHORTEST_SIDE:
        for span in spans(count, max(1, BLOCK_VALUES // max(height * width, 1024))):
            sketches[span] = _sketch(_unit_grey(pixels[span]))
    return sketches


def coverage_of(sketches: ndarray) -> ndarray:
    """How much of each picture has detail, from 0 to 1."""
    return sketches[:, WAVES] / np.float32(FULL)


def distances_between(these: ndarray, those: ndarray) -> Iterator[ndarray]:
    """One minus the correlation of sketches, in the mirroring that fits best, for a few of `these` at a time.

    The sums are of whole numbers that float32 holds exactly, so they are the same on every machine.
    """
    others = those[:, :WAVES].T.astype(np.float32, order="C")
    half_squares = np.square(others).sum(0) / 2
    for span in spans(len(these), max(16, BLOCK_VALUES // max(len(those), WAVES))):
        block = these[span, :WAVES].astype(np.float32)
        # The four parts' products, named for the mirror that negates them.
        parts = block.reshape(len(block), 4, -1).swapaxes(0, 1)
        either, upside_down, sideways, neither = parts @ others.reshape(4, -1, len(those))
        best = np.maximum(np.abs(upside_down + sideways) + either, np.abs(upside_down - sideways) - either)
        best += neither
        best -= half_squares
        best -= np.vecdot(block, block)[:, None] / 2
        best *= -1 / LENGTH**2
        yield best


def _unit_grey(pixels: ndarray) -> ndarray:
    """From 0 to 1, or all 0 if the picture is flat or not finite."""
    grey = pixels[..., 0].astype(np.result_type(pixels.dtype, np.float32), order="C")
    with np.errstate(all="ignore"):
        for channel in range(1, pixels.shape[3]):
            grey += pixels[..., channel]
        grey -= grey.min((1, 2), keepdims=True)
        span = grey.max((1, 2), keepdims=True)
        grey /= span
    grey[~((span > 0) & np.isfinite(span)).ravel()] = 0
    return grey.astype(np.float32, copy=False)


def _sketch(grey: ndarray) -> ndarray:
    count, height, width = grey.shape
    (slope_y, blur_y, waves_y), (slope_x, blur_x, waves_x) = _filters(height), _filters(width)

    # The slope along both axes ignores shading, and the straight edges that pictures from one fixture share.
    detail = slope_y.T @ grey @ slope_x
    contrast = np.sqrt(blur_y.T @ np.square(detail) @ blur_x)
    # Faint texture counts as much as a bold outline, down to a floor that keeps JPEG's ripples and rounding out.
    divisor = contrast + (FAINT * contrast.mean((1, 2), keepdims=True) + 1e-5)
    waves = waves_y.T @ (detail / divisor) @ waves_x
    waves = waves.reshape(count, WAVES_PER_AXIS // 2, 2, -1, 2).transpose(0, 2, 4, 1, 3).reshape(count, WAVES)
    waves = np.copysign(np.sqrt(np.abs(waves)), waves)  # so that a few strong waves do not decide
    waves *= LENGTH / (np.linalg.norm(waves, axis=1, keepdims=True) + 1e-9)
    # A picture with fewer pixels than waves counts as partly covered.
    covered = (contrast / divisor).mean((1, 2)) / EVENLY_COVERED * min(1, height * width / WAVES) ** 0.25
    return np.rint(np.c_[waves.clip(-127, 127), FULL * covered.clip(0, 1)])


@lru_cache(8)
def _filters(pixels: int) -> tuple[ndarray, ndarray, ndarray]:
    """Matrices for one axis: from pixels to the slope in each cell, from cells to local means, and to waves."""

    def means(sources: int, targets: ndarray, spread: float) -> ndarray:
        weights = np.exp(-0.5 * (((np.arange(sources)[:, None] + 0.5) / sources - targets) / spread) ** 2)
        return weights / weights.sum(0)

    centres = (np.arange(CELLS) + 0.5) / CELLS
    slope = np.diff(means(pixels, np.linspace(centres[0], centres[-1], CELLS + 1), max(0.7 / CELLS, 0.5 / pixels)))
    blur = means(CELLS, centres, 1 / CELLS)
    blur[blur < 1e-6] = slope[np.abs(slope) < 1e-9] = 0  # their products would be subnormal, which is slow
    # A mirror negates a slope, and with it the even waves; the odd ones keep their sign.
    cosines = np.cos(np.pi * np.outer(centres, np.arange(WAVES_PER_AXIS)))
    return slope.astype(np.float32), blur.astype(np.float32), cosines.astype(np.float32)

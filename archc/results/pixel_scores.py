"""How well heat maps find the pixels that masks mark, from two histograms of their values."""

import math

import numpy as np
from numpy import ndarray
from PIL import Image

from archc.data import Split
from archc.data.masks import read_mask
from archc.data.preprocessing import Preprocessing

_DROPPED_BITS, _RANGE = 11, 2.0**-24  # so 4,096 bins for each doubling of the score, down to this share of the highest
_MOST_SIDE, _SIDE_WITHOUT_MASK = 1024, 128  # of a square with as many pixels as are looked at


def pixel_auroc(maps: ndarray, split: Split, resize: str) -> float | None:
    """Each image counts the same, whatever its size. One without a mask is all good, and has the first mask's shape.

    Scores are not negative. Padding is no part of an image, and what a crop left out gets the lowest score.
    """
    (_, height, width, _), highest = split.images.shape, float(maps.max())
    target, ends = Preprocessing(height, width, 1, resize), (max(float(maps.min()), _RANGE * highest), highest)
    first, last = _bins(np.array(ends, np.float32)).tolist()
    counts = np.zeros((2, length := last - first + 1))
    assert split.masks is not None
    usual = read_mask(next(mask for mask in split.masks if mask is not None)).shape
    for heat, given in zip(maps, split.masks, strict=True):
        mask = None if given is None else read_mask(given)
        shape = usual if mask is None else mask.shape
        size = _within(shape, _SIDE_WITHOUT_MASK if mask is None else _MOST_SIDE)
        bins = _bins(_over_the_file(heat, shape, size, target).clip(*ends)) - first
        counts[0] += np.bincount(bins.ravel(), minlength=length) / bins.size
        if mask is not None:
            marked = np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))
            counts[1] += np.bincount(bins[marked], minlength=length) / bins.size
    good, defects = counts[0] - counts[1], counts[1]
    pairs = good.sum() * defects.sum()
    return float(defects @ (good.cumsum() - good / 2) / pairs) if pairs > 0 else None


def _bins(scores: ndarray) -> ndarray:
    """The bits of a positive float32 rise with its logarithm, so one wild image does not crowd the rest together."""
    return scores.view(np.int32) >> _DROPPED_BITS


def _over_the_file(heat: ndarray, shape: tuple[int, ...], size: tuple[int, int], target: Preprocessing) -> ndarray:
    """A map over a model's input, as it lies over a file of this H×W, at this W×H. It is 0 where it does not reach."""
    from archc.data.files.conform import placement  # brings in the decoders

    (width, height), (left, top, right, bottom) = placement(shape[0], shape[1], target)
    across, down = size[0] / shape[1], size[1] / shape[0]
    left, top = int(left * across), int(top * down)
    seen = min(math.ceil(right * across), size[0]) - left, min(math.ceil(bottom * down), size[1]) - top
    x, y = (target.width - width) // 2, (target.height - height) // 2
    box = np.array([x, y, x + width, y + height]) * np.tile(heat.shape[::-1], 2) / np.tile(target.shape[1::-1], 2)
    canvas = Image.new("F", size)
    part = Image.fromarray(heat.astype(np.float32)).resize(seen, Image.Resampling.BILINEAR, tuple(box.tolist()))
    canvas.paste(part, (left, top))
    return np.asarray(canvas)


def _within(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """W×H."""
    shrink = min(1, side / math.sqrt(shape[0] * shape[1]))
    return math.ceil(shape[1] * shrink), math.ceil(shape[0] * shrink)

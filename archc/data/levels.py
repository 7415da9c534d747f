"""How bright images are. Many cameras write 10, 12 or 14 bits into 16, and nothing but the values can show it."""

from collections.abc import Sequence

import numpy as np

_SHARE_OF_HOT_PIXELS = 0.003
_WHITE_14 = 2**14 - 1
_DARK_AT_ANY_DEPTH = 64
_FEWEST_FOR_A_PATTERN = 8  # fewer images may all be dark by chance
_FAR_BRIGHTER = 6


def levels_of(images: np.ndarray) -> np.ndarray:
    """Each image's brightest value, apart from a few hot pixels."""
    return np.quantile(images.reshape(len(images), -1), 1 - _SHARE_OF_HOT_PIXELS, axis=1, method="lower")


def need_16_bits(levels: np.ndarray) -> bool:
    """Whether these images cannot be of a lesser depth."""
    return bool(np.quantile(levels, 0.25) > _WHITE_14)


def usual_levels(levels: np.ndarray) -> tuple[int, ...]:
    """The powers of two at which a hundredth or more of the levels lie, and that of the highest."""
    percentiles = np.percentile(levels, range(1, 101), method="nearest")
    return tuple(2 ** int(power) for power in np.unique(np.rint(np.log2(np.maximum(percentiles, 1.0)))))


def suggest_another_depth(levels: np.ndarray, usual: Sequence[int]) -> bool:
    """Whether most of many images are over twice as bright or as dark as all that are usual."""
    lit = levels[levels >= _DARK_AT_ANY_DEPTH]
    unusual = np.abs(np.log2(lit[:, None] / np.array(usual))).min(axis=1) > 1
    return len(levels) >= _FEWEST_FOR_A_PATTERN and 2 * int(unusual.sum()) > len(levels)


def far_brighter(levels: np.ndarray, usual: Sequence[int]) -> bool:
    return bool(levels.max() > _FAR_BRIGHTER * max(*usual, _DARK_AT_ANY_DEPTH))

"""Chooses the size and depth for a set of files, from their headers."""

from collections.abc import Collection

import numpy as np

from archc.data.files.header import Header
from archc.data.preprocessing import LARGEST_SIDE, WHITE_16, Preprocessing

_MOST_NATIVE_PIXELS = 96 * 96
# A fit's time follows the number of pixels, so more files get smaller images: those of a square of this side.
_SIDE_BY_MOST_FILES = {5_000: 96, 20_000: 64, 50_000: 48}
_SIDE_FOR_MORE_FILES = 32
_LEAST_SHORT_SIDE = 16


def choose_preprocessing(
    headers: Collection[Header],
    size: tuple[int, int] | None,
    resize: str,
    stated_white: int | None = None,
    channels: int = 1,
) -> Preprocessing:
    """Loses no depth that any file has. Measurements keep their values, unless more files are ordinary pictures."""
    height, width = size or choose_size(headers, 0)
    if sum(header.measured for header in headers) > sum(header.is_ordinary for header in headers):
        return Preprocessing(height, width, channels, resize, None, measured=True)
    white = max(header.white or stated_white or WHITE_16 for header in headers if not header.measured)
    return Preprocessing(height, width, channels, resize, white)


def choose_size(headers: Collection[Header], least_side: int) -> tuple[int, int]:
    """The files' typical shape, shrunk to an affordable area, or to that of `least_side` if it is more."""
    sizes = np.array([(header.height, header.width) for header in headers])
    if (sizes == sizes[0]).all() and sizes[0].prod() <= max(_MOST_NATIVE_PIXELS, least_side**2):
        height, width = np.minimum(sizes[0], LARGEST_SIDE).tolist()
        return height, width
    side = next((side for most, side in _SIDE_BY_MOST_FILES.items() if len(sizes) <= most), _SIDE_FOR_MORE_FILES)
    side = max(side, least_side)
    # The mean of the quartiles ignores odd files, and gives a square for a mix of upright and sideways ones.
    tallness = float(np.exp(np.quantile(np.log(sizes[:, 0] / sizes[:, 1]), [0.25, 0.75]).mean()))
    elongation = max(tallness, 1 / tallness)
    own_short, own_long = np.median(np.sort(sizes), axis=0)
    # A thin strip is squeezed along its length, because filters need some pixels across it.
    short = round(min(own_short, max(side / elongation**0.5, side / 3, _LEAST_SHORT_SIDE)))
    long = round(min(own_long, short * elongation, side**2 // short, LARGEST_SIDE))
    return (long, short) if tallness > 1 else (short, long)

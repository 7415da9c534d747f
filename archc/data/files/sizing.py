"""Chooses the size, channels and depth for a set of files, from their headers."""

import statistics
from collections.abc import Collection

from archc.data.files.decode import Header
from archc.data.preprocessing import WHITE_8, WHITE_16, Preprocessing

_MOST_NATIVE_PIXELS = 96 * 96
# A fit's time follows the number of pixels, so more files get smaller images.
_SIDE_BY_MOST_FILES = {5_000: 96, 20_000: 64, 50_000: 48}
_SIDE_FOR_MORE_FILES = 32


def choose_preprocessing(headers: Collection[Header], size: tuple[int, int] | None, resize: str) -> Preprocessing:
    """Loses no colour and no depth that any file has."""
    height, width = size or _choose_size(headers)
    channels = 3 if any(header.colour for header in headers) else 1
    white = WHITE_16 if any(header.deep for header in headers) else WHITE_8
    return Preprocessing(height, width, channels, resize, white)


def _choose_size(headers: Collection[Header]) -> tuple[int, int]:
    match list({(header.height, header.width) for header in headers}):
        case [(height, width)] if height * width <= _MOST_NATIVE_PIXELS:
            return height, width
    affordable = next(
        (side for most, side in _SIDE_BY_MOST_FILES.items() if len(headers) <= most), _SIDE_FOR_MORE_FILES
    )
    side = min(affordable, statistics.median_high(min(header.height, header.width) for header in headers))
    return side, side

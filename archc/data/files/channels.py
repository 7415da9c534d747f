"""Chooses the channels for a set of files. Where their headers leave a doubt, some are decoded."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from archc.data.files.header import Header

_ROUNDING = 2  # by which lossy formats let a grey pixel's channels differ
_FILES_FOR_ALPHA = 16

Decoder = Callable[[list[int]], Iterator[np.ndarray]]  # of the files in these rows, but for the damaged ones


def choose_channels(headers: Mapping[int, Header], decoded: Decoder) -> int:
    """Loses no band that most files have, and no colour that any has."""
    ((bands, _),) = Counter(header.bands for header in headers.values()).most_common(1)
    banded = [row for row, header in headers.items() if header.bands == bands]
    if headers[banded[0]].paged and 2 * len(banded) <= len(headers):  # documents or films, of any length
        bands = 0
    if bands and not all(headers[row].alpha for row in banded):
        return bands
    if bands and not _is_transparency(decoded(banded[:: -(-len(banded) // _FILES_FOR_ALPHA)])):
        return bands
    coloured = [row for row, header in headers.items() if header.colour and (header.alpha or not header.bands)]
    return 3 if len(coloured) == len(headers) or any(map(_has_colour, decoded(coloured))) else 1


def _is_transparency(pictures: Iterator[np.ndarray]) -> bool:
    """Programs label any fourth band as alpha. A real one is fully opaque in most places that show at all."""
    opaque = showing = 0
    for pixels in pictures:
        opaque += int(np.count_nonzero(pixels[..., -1] == np.iinfo(pixels.dtype).max))
        showing += int(np.count_nonzero(pixels[..., -1]))
    return 2 * opaque > showing


def _has_colour(pixels: np.ndarray) -> bool:
    red, green, blue = np.moveaxis(pixels[..., :3], -1, 0)
    spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    return bool(spread.max() > (0 if pixels.dtype.kind == "f" else _ROUNDING))

"""Under Shift, copies of the training images are moved by whole pixels as they are read."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import Images
from archc.data.images import LazyImages
from archc.execution import sampling

# An image's first four copies go along the diagonals, which differ most from it.
_DIRECTIONS = np.array([[(1, 1), (-1, -1), (1, -1), (-1, 1)], [(1, 0), (-1, 0), (0, 1), (0, -1)]])
_SIDE_PER_PIXEL = 16


class Shifting(NamedTuple):
    copies: range  # their numbers: copy k, from 1, of image i has i + k·copies.start
    seed: int

    def applied(self, images: Images, numbers: ndarray) -> Images:
        return _Shifted(images, numbers, self) if self.copies else images

    def directions(self, numbers: ndarray) -> ndarray:
        """Down and right, each −1, 0 or 1."""
        copy, image = np.divmod(numbers - self.copies.start, self.copies.start)
        turn = (sampling.spread(self.seed + 2, image) * 4).astype(np.intp)
        is_copy = (self.copies.start <= numbers) & (numbers < self.copies.stop)
        return np.where(is_copy[:, None], _DIRECTIONS[copy // 4 % 2, (copy + turn) % 4], 0)


NO_SHIFTS = Shifting(range(0), 0)


class _Shifted(LazyImages):
    def __init__(self, source: Images, numbers: ndarray, shifting: Shifting) -> None:
        super().__init__(source.shape, source.dtype)
        self._source, self._numbers, self._shifting = source, numbers, shifting

    def _read(self, rows: ndarray) -> ndarray:
        directions = self._shifting.directions(self._numbers[rows]).T
        ys, xs = (_moved(side, along) for side, along in zip(self.shape[1:3], directions, strict=True))
        return self._source[rows][np.arange(len(rows))[:, None, None], ys[:, :, None], xs[:, None]]


def _moved(side: int, directions: ndarray) -> ndarray:
    """For each direction, the cells to read along an axis. What enters at an edge is its reflection."""
    reach = max(1, round(side / _SIDE_PER_PIXEL))
    cells = np.pad(np.arange(side), reach, "reflect")
    return cells[np.arange(side) + reach * (1 - directions[:, None])]

"""Where in the image the cells of a map lie."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.language import Pool
from archc.plan.ops import Chain, Move, Pretrained, Product
from archc.plan.pools import pool_weights


class Footprints(NamedTuple):
    """For each row and each column of a map, its shares of the rows and columns of a grid over the image."""

    down: ndarray
    across: ndarray
    transposed: bool

    @classmethod
    def of(cls, chain: Chain, grid: tuple[int, int]) -> "Footprints":
        """For a chain as it is lowered, before any pass."""
        (down, across), transposed = map(_overlaps, chain[0].input[:2], grid), False
        for op in chain:
            if isinstance(op, Move):
                columns, rows, transposes = op.motion
                down, across = down[:: -1 if rows else 1], across[:: -1 if columns else 1]
                if transposes:
                    down, across, transposed = across, down, not transposed
            elif isinstance(op, Product):
                down, across = (_windows(axis, op.size) for axis in (down, across))
            elif isinstance(op.subject, Pool):
                down, across = (pool_weights(op.subject, len(axis)) @ axis for axis in (down, across))
            elif not isinstance(op, Pretrained) and op.output[:2] != (len(down), len(across)):
                down, across = (_overlaps(op.output[n], len(axis)) @ axis for n, axis in enumerate((down, across)))
        return cls(down, across, transposed)

    def spread(self, cells: ndarray) -> ndarray:
        """A value for each cell, shared out over the grid."""
        shared = self.down.T @ cells @ self.across
        return shared.T if self.transposed else shared


def _overlaps(cells: int, others: int) -> ndarray:
    """Two ways to cut one length into equal parts: how much of each cell lies in each of the others."""
    edges = np.linspace(0, cells, others + 1) - np.arange(cells)[:, None]
    return np.diff(edges.clip(0, 1))


def _windows(axis: ndarray, size: int) -> ndarray:
    return np.lib.stride_tricks.sliding_window_view(axis, size, axis=0).mean(-1)

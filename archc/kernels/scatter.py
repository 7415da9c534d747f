"""Scatter accumulation: the sum of outer products of rows, of which only one triangle is computed."""

import numpy as np
from numpy import ndarray
from numpy.typing import DTypeLike

from archc.kernels.jit import kernel
from archc.kernels.product import Left, Right, aligned, as_right, empty_left
from archc.kernels.simd import MOST_ROWS, PANEL, ROWS, WIDEST_PANEL, multiply_block
from archc.support.units import round_up

_BAND = 96  # rows of the result computed together: their operand stays in the second-level cache


def empty_scatter(dimension: int) -> ndarray:
    """Of one shape on every processor, since a cluster adds up those of its workers."""
    return aligned((round_up(dimension, MOST_ROWS), round_up(dimension, WIDEST_PANEL)))


def add_scatter(rows: ndarray, dtype: DTypeLike, total: ndarray) -> None:
    """Add rowsᵀ·rows to the lower triangle of `total`. About a thousand rows at a time is fastest."""
    right = as_right(rows, dtype)
    left = empty_left(max(total.shape), len(rows), dtype)
    columns = right.panels.view(np.int32).transpose(0, 2, 1)
    left.values.view(np.int32)[: right.scales.size].reshape(len(columns), PANEL, -1)[..., : columns.shape[2]] = columns
    left.scales[: right.scales.size] = right.scales.ravel()
    _add_lower_blocks(left, right, total)


def finish_scatter(total: ndarray, dimension: int, dtype: DTypeLike) -> ndarray:
    """The symmetric matrix whose lower triangle `total` holds."""
    full = np.empty((dimension, dimension), dtype)
    _mirror(total, full)
    return full


@kernel
def _add_lower_blocks(left: Left, right: Right, total: ndarray) -> None:
    flat, stride = total.reshape(-1), total.shape[1]
    for top in range(0, len(total), _BAND):
        bottom = min(top + _BAND, len(total))
        for p in range(min(-(-bottom // PANEL), len(right.panels))):
            panel, scales, words = right.panels[p], right.scales[p], right.words[p]
            for r in range(max(top, p * PANEL // ROWS * ROWS), bottom, ROWS):
                place = flat[r * stride + p * PANEL :]
                multiply_block(left.values[r:], left.scales[r:], panel, scales, words, place, stride, True)


@kernel
def _mirror(lower: ndarray, full: ndarray) -> None:
    for top in range(0, len(full), 16):
        for column in range(min(top + 16, len(full))):
            for row in range(max(top, column), min(top + 16, len(full))):
                full[row, column] = full[column, row] = lower[row, column]

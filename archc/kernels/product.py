"""Matrix products in float32 or in 16-bit fixed point.

In fixed point each row of the left matrix and each column of the right one is scaled to length `LENGTH` and rounded.
No sum can then overflow 32 bits (Cauchy–Schwarz), and a product a·b is off by about 1.3e-5·|a||b|.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray
from numpy.typing import DTypeLike

from archc.kernels.jit import kernel
from archc.kernels.simd import PANEL, ROWS, SHORT_ROWS, multiply_block, multiply_short_block
from archc.support.units import round_up

PRODUCT_TYPES: dict[int, DTypeLike] = {16: np.int16, 32: float32}  # by bits
LENGTH = float32(32000)
_TINY = float32(1e-30)


class Left(NamedTuple):
    """The left operand: row r stands for values[r] · scales[r]."""

    values: ndarray  # rows (a multiple of ROWS) × depth (even)
    scales: ndarray


class Right(NamedTuple):
    """The right operand, cut into panels of PANEL columns, each in the order in which it is read."""

    panels: ndarray  # panels × words × (PANEL words)
    scales: ndarray  # panels × PANEL
    words: ndarray  # for each panel, the words before its trailing zeros: a triangular matrix costs half


def aligned(shape: tuple[int, ...], dtype: DTypeLike = float32) -> ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def empty_left(rows: int, depth: int, dtype: DTypeLike) -> Left:
    rows = round_up(rows, ROWS)
    return Left(aligned((rows, round_up(depth, 2)), dtype), np.zeros(rows, float32))


def empty_right(depth: int, columns: int, dtype: DTypeLike, matrices: int = 1) -> Right:
    panels, per_word = matrices * round_up(columns, PANEL) // PANEL, 4 // np.dtype(dtype).itemsize
    shape = (panels, round_up(depth, per_word) // per_word, PANEL * per_word)
    return Right(aligned(shape, dtype), aligned((panels, PANEL)), np.zeros(panels, np.intp))


def as_left(matrix: ndarray, dtype: DTypeLike) -> Left:
    left = empty_left(len(matrix), matrix.shape[1], dtype)
    pack_rows(np.ascontiguousarray(matrix, float32), left)
    return left


def as_right(matrix: ndarray, dtype: DTypeLike) -> Right:
    right = empty_right(len(matrix), matrix.shape[1], dtype)
    pack_columns(np.ascontiguousarray(matrix, float32), right, 0)
    return right


def transposed(left: Left) -> Right:
    """The rows of `left` as the columns of a right operand."""
    rows, words = len(left.values), left.values.shape[1] * left.values.itemsize // 4
    right = empty_right(left.values.shape[1], rows, left.values.dtype)
    padded = np.pad(left.values.view(np.int32), ((0, -rows % PANEL), (0, 0)))
    right.panels.view(np.int32)[:] = padded.reshape(len(right.panels), PANEL, words).transpose(0, 2, 1)
    right.scales.reshape(-1)[:rows] = left.scales
    right.words[:] = words
    return right


def product(matrix: ndarray, right: Right) -> ndarray:
    """matrix @ right, with the columns that pad the last panel. No row's result depends on another row."""
    left = as_left(matrix, right.panels.dtype)
    out = np.empty((len(left.values), right.scales.size), float32)
    multiply(left, 0, len(matrix), right, 0, len(right.panels), out.reshape(-1), out.shape[1])
    return out[: len(matrix)]


@kernel
def pack_row(row: ndarray, centre: float32, left: Left, index: int) -> float32:
    """Make `row - centre` row `index` of `left`, and return its squared length."""
    values = left.values[index]
    square = float32(0)
    for k in range(len(row)):
        square += (row[k] - centre) * (row[k] - centre)
    if values.itemsize == 4:
        for k in range(len(row)):
            values[k] = row[k] - centre
        left.scales[index] = 1
    else:
        gain = LENGTH / np.sqrt(square + _TINY)
        for k in range(len(row)):
            values[k] = np.int32(np.rint((row[k] - centre) * gain))
        left.scales[index] = float32(1) / gain
    return square


@kernel
def pack_rows(matrix: ndarray, left: Left) -> None:
    for index in range(len(matrix)):
        pack_row(matrix[index], float32(0), left, index)


@kernel
def pack_columns(matrix: ndarray, right: Right, first_panel: int) -> None:
    depth, columns = matrix.shape
    for start in range(0, columns, PANEL):
        index, width = first_panel + start // PANEL, min(PANEL, columns - start)
        panel, scales = right.panels[index], right.scales[index]
        scales[:] = 0
        used = 0
        for k in range(depth):
            row, nonzero = matrix[k, start : start + width], False
            for c in range(width):
                scales[c] += row[c] * row[c]
                nonzero |= row[c] != 0
            used = k + 1 if nonzero else used
        if panel.itemsize == 4:
            scales[:] = 1
            for k in range(used):
                row = matrix[k, start : start + width]
                for c in range(width):
                    panel[k, c] = row[c]
            right.words[index] = used
            continue
        for c in range(PANEL):
            scales[c] = LENGTH / np.sqrt(scales[c] + _TINY)
        for k in range(0, used, 2):
            even, odd = matrix[k, start : start + width], matrix[min(k + 1, depth - 1), start : start + width]
            pairs, has_odd = panel[k // 2], k + 1 < depth
            for c in range(width):
                pairs[2 * c] = np.int32(np.rint(even[c] * scales[c]))
                pairs[2 * c + 1] = np.int32(np.rint(odd[c] * scales[c])) if has_odd else 0
        for c in range(PANEL):
            scales[c] = float32(1) / scales[c]
        right.words[index] = (used + 1) // 2


@kernel
def multiply(
    left: Left, first_row: int, rows: int, right: Right, first_panel: int, panels: int, out: ndarray, stride: int
) -> None:
    """Write rows of `left` times panels of `right` to the flat `out`, in whole blocks, with rows `stride` apart."""
    for p in range(panels):
        index = first_panel + p
        panel, scales, words = right.panels[index], right.scales[index], right.words[index]
        for r in range(0, rows, ROWS):
            row, place = first_row + r, out[r * stride + p * PANEL :]
            if rows - r > SHORT_ROWS:
                multiply_block(left.values[row:], left.scales[row:], panel, scales, words, place, stride, False)
            else:
                multiply_short_block(left.values[row:], left.scales[row:], panel, scales, words, place, stride, False)

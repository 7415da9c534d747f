"""A kernel classifier's scores in float32, straight from its float16 centres: no copy of them is made."""

from functools import partial

import numpy as np
from numpy import float32, ndarray

from archc.kernels.half_dots import HEIGHT, WIDTH, dot_block, dot_row
from archc.kernels.jit import kernel
from archc.kernels.product import aligned
from archc.kernels.simd import LANES
from archc.kernels.similarity import LOG2_E, fill_gaussian
from archc.support.threads import on_spare_cores
from archc.support.units import round_up

_RUN = 96  # centres that stay in the second-level cache while all points pass over them
_PART = 64 * _RUN  # that one thread takes. Their sums are added in order, so threads change no bit


def kernel_scores(points: ndarray, centres: ndarray, even: int, width: float, weights: ndarray) -> ndarray:
    """k(points, centres)·weightsᵀ in float64, with k as in `similarity`. No row's result depends on another row."""
    depth = centres.shape[1]
    # Rows are padded with zeros to whole vectors, which read on into the next values. The last centres have none.
    sides = tuple(aligned((len(points), round_up(length, LANES))) for length in (even, depth - even))
    sides[0][:, :even], sides[1][:, : depth - even] = points[:, :even], points[:, even:]
    inner = max(len(centres) - LANES, 0)
    last = np.concatenate([centres[inner:].ravel(), np.zeros(2 * LANES, np.float16)])
    parts = [(centres.ravel()[first * depth :], first, min(_PART, inner - first)) for first in range(0, inner, _PART)]
    score = partial(_scores, sides, even, depth, float32(width * LOG2_E), weights)
    return sum(on_spare_cores(score, parts), score((last, inner, len(centres) - inner)))


def _scores(
    sides: tuple[ndarray, ...], even: int, depth: int, rate: float32, weights: ndarray, part: tuple[ndarray, int, int]
) -> ndarray:
    scores, (halves, first, count) = np.zeros((len(sides[0]), len(weights))), part
    bits, scratch = halves.view(np.uint16), np.empty((2, HEIGHT, _RUN), float32)
    bits.flags.writeable = False  # one signature, wherever the centres come from
    _add_scores(sides, bits, even, depth, count, rate, weights, first, scratch, scores)
    return scores


@kernel
def _add_scores(
    sides: tuple[ndarray, ...], halves: ndarray, even: int, depth: int, count: int, rate: float32,
    weights: ndarray, first: int, scratch: ndarray, scores: ndarray,
) -> None:  # fmt: skip
    has_odd_part = even < depth
    for start in range(0, count, _RUN):
        run, top = min(_RUN, count - start), 0
        while top < len(scores):
            height = HEIGHT if top + HEIGHT <= len(scores) else 1
            for c in range(0, run, WIDTH):
                for side in range(2 if has_odd_part else 1):
                    three = halves[(start + c) * depth + side * even :]
                    _dots(sides[side][top : top + height], three, depth, run - c, scratch[side, :, c:])
            for row in range(height):
                values = scratch[0, row, :run]
                fill_gaussian(values, scratch[1, row, : run if has_odd_part else 0], rate)
                for output in range(len(weights)):
                    own, total = weights[output][first + start :], float32(0)
                    for k in range(run):
                        total += values[k] * own[k]
                    scores[top + row, output] += total
            top += height


@kernel
def _dots(rows: ndarray, halves: ndarray, depth: int, count: int, out: ndarray) -> None:
    second, third = halves[min(1, count - 1) * depth :], halves[min(2, count - 1) * depth :]  # or else the last
    if len(rows) == HEIGHT:
        dot_block(rows, halves, second, third, out)
    else:
        dot_row(rows, halves, second, third, out)

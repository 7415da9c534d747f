"""Rectify, pool and raise to a power, one row of a map at a time, so that the unpooled map need never exist."""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from archc.kernels.exponentials import logarithm, power_of_two
from archc.kernels.jit import kernel
from archc.kernels.rows import add_row, combine

MEAN, MAXIMUM, ROOT_MEAN_SQUARE = range(3)


class Axis(NamedTuple):
    """Output cell i weighs the input cells within spans[i] by the first of weights[i]."""

    weights: ndarray
    spans: ndarray


class Tail(NamedTuple):
    """All that happens to a map between two banks of filters. Not to pool is to pool with identity weights."""

    sides: int  # of the rectifier; 0 for none
    threshold: float32
    kind: int
    down: Axis
    across: Axis
    exponent: float32
    scratch: ndarray  # (input width + 1) × output channels


@kernel
def pool_maps(maps: ndarray, tail: Tail, out: ndarray) -> None:
    for image in range(len(maps)):
        for y in range(maps.shape[1]):
            pool_row(maps[image, y], y, tail, out[image])


@kernel
def pool_row(row: ndarray, y: int, tail: Tail, out: ndarray) -> None:
    """Take row `y` of a map (width × channels, perhaps padded) into `out`. Rows must come from top to bottom."""
    if tail.sides or tail.kind == ROOT_MEAN_SQUARE:
        _rectify(row, tail, out.shape[2])
        row = tail.scratch
    first, stop = len(out), 0
    for i in range(len(out)):
        if tail.down.spans[i, 0] <= y < tail.down.spans[i, 1]:
            first, stop = min(first, i), i + 1
    line = tail.scratch[-1]
    for j in range(out.shape[1] if stop else 0):
        left, right = tail.across.spans[j, 0], tail.across.spans[j, 1]
        if tail.kind == MAXIMUM:
            _scale(row[left], float32(1), line)
            for x in range(left + 1, right):
                _keep_larger(row[x], line)
        else:
            combine(tail.across.weights[j, : right - left], row, left, 1, line)
        for i in range(first, stop):
            top, bottom, cell = tail.down.spans[i, 0], tail.down.spans[i, 1], out[i, j]
            if y == top:
                _scale(line, float32(1) if tail.kind == MAXIMUM else tail.down.weights[i, 0], cell)
            elif top < y < bottom and tail.kind == MAXIMUM:
                _keep_larger(line, cell)
            elif top < y < bottom:
                add_row(line, tail.down.weights[i, y - top], cell)
            if y == bottom - 1:
                _raise(cell, float32(0.5 if tail.kind == ROOT_MEAN_SQUARE else 1))
                _raise(cell, tail.exponent)


@kernel
def _rectify(row: ndarray, tail: Tail, channels: int) -> None:
    """Fill the scratch with the rectified row, squared if its root mean square is wanted."""
    threshold, zero = tail.threshold, float32(0)
    for x in range(len(tail.scratch) - 1):
        source, target = row[x], tail.scratch[x]
        if tail.sides == 0:
            _scale(source, float32(1), target)
        for side in range(tail.sides):
            half, sign = target[side * (channels // tail.sides) :], float32(1 - 2 * side)
            for c in range(channels // tail.sides):
                half[c] = max(sign * source[c] - threshold, zero)
        if tail.kind == ROOT_MEAN_SQUARE:
            for c in range(channels):
                target[c] *= target[c]


@kernel
def _scale(source: ndarray, weight: float32, out: ndarray) -> None:
    for c in range(len(out)):
        out[c] = weight * source[c]


@kernel
def _keep_larger(source: ndarray, out: ndarray) -> None:
    for c in range(len(out)):
        out[c] = max(out[c], source[c])


@kernel
def _raise(cell: ndarray, exponent: float32) -> None:
    if exponent == 0.5:
        for c in range(len(cell)):
            cell[c] = np.copysign(np.sqrt(abs(cell[c])), cell[c])
    elif exponent != 1:
        for c in range(len(cell)):
            power = power_of_two(exponent * logarithm(abs(cell[c])))
            cell[c] = np.copysign(power, cell[c]) if cell[c] else float32(0)

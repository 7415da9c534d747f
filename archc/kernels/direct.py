"""Filters applied window by window: im2col, the product and the triangle code, a few rows at a time, in cache."""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from archc.kernels.jit import kernel
from archc.kernels.pooling import Tail, pool_row
from archc.kernels.product import Left, Right, multiply, pack_row
from archc.kernels.rows import add_row


class Direct(NamedTuple):
    size: int
    tops: ndarray  # where the windows start
    lefts: ndarray
    floor: float32  # if positive, each window loses its mean and is divided by √(variance + floor)
    weights: Right  # a window's values in the order x, y, channel
    bias: ndarray  # (positions, or 1 for all) × columns, padded like the weights
    codes: int  # if positive, the first `codes` columns hold |c|² − 2z·c for a centroid c, and the others z


class DirectScratch(NamedTuple):
    strip: ndarray  # input width × (size · channels)
    windows: Left
    products: ndarray  # as many rows as `windows`


@kernel
def filter_directly(maps: ndarray, bank: Direct, scratch: DirectScratch, tail: Tail, out: ndarray) -> None:
    height, width = len(bank.tops), len(bank.lefts)
    lines, at_once = len(maps) * height, len(scratch.products) // width
    products, flat = scratch.products, scratch.products.reshape(-1)
    for first in range(0, lines, at_once):
        count = min(at_once, lines - first)
        for line in range(count):
            image, y = divmod(first + line, height)
            _gather_windows(maps[image], bank.tops[y], bank, scratch, line * width)
        multiply(scratch.windows, 0, count * width, bank.weights, 0, len(bank.weights.panels), flat, products.shape[1])
        for line in range(count):
            image, y = divmod(first + line, height)
            row = products[line * width : (line + 1) * width]
            for x in range(width):
                bias = bank.bias[min(y * width + x, len(bank.bias) - 1)]
                if bank.codes:
                    _triangle_code(row[x], bias, bank.codes)
                else:
                    add_row(bias, float32(1), row[x])
            pool_row(row, y, tail, out[image])


@kernel
def _gather_windows(image: ndarray, top: int, bank: Direct, scratch: DirectScratch, first: int) -> None:
    """Pack one row of windows. In a strip laid out column by column, every window is one contiguous run."""
    size, width, channels = bank.size, image.shape[1], image.shape[2]
    strip, stride = scratch.strip.reshape(-1), size * channels
    for y in range(size):
        source, target = image[top + y].reshape(-1), strip[y * channels :]
        if channels < 8:  # too short for a vector, so make the long loop the inner one
            for c in range(channels):
                for x in range(width):
                    target[np.uintp(x * stride + c)] = source[np.uintp(x * channels + c)]
        else:
            for x in range(width):
                pixel, place = source[x * channels :], target[x * stride :]
                for c in range(channels):
                    place[c] = pixel[c]
    share = float32(1 / (size * stride))
    for x in range(len(bank.lefts)):
        window = strip[bank.lefts[x] * stride : (bank.lefts[x] + size) * stride]
        mean = _total(window) * share if bank.floor > 0 else float32(0)
        square = pack_row(window, mean, scratch.windows, first + x)
        if bank.floor > 0:
            scratch.windows.scales[first + x] /= np.sqrt(square * share + bank.floor)


@kernel
def _total(values: ndarray) -> float32:
    total = float32(0)
    for k in range(len(values)):
        total += values[k]
    return total


@kernel
def _triangle_code(values: ndarray, bias: ndarray, codes: int) -> None:
    """With the bias, `values` are |c|² − 2z·c and then z. Make the former max(0, mean distance − distance)."""
    point, point_bias = values[codes:], bias[codes:]
    square, total = float32(0), float32(0)
    for k in range(len(point)):
        square += (point[k] + point_bias[k]) * (point[k] + point_bias[k])
    for k in range(codes):
        values[k] = np.sqrt(max(values[k] + bias[k] + square, float32(0)))
        total += values[k]
    mean = total / float32(codes)
    for k in range(codes):
        values[k] = max(mean - values[k], float32(0))

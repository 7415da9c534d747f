"""Stored values, in 16 bits each. Maps have one exponent for each image, in an extra last column."""

import math

import numpy as np
from numpy import float32, ndarray

from archc.kernels.jit import kernel

ONE = 65535


@kernel
def to_16_bits(maps: ndarray, out: ndarray) -> None:
    for image in range(len(maps)):
        values, rounded = maps[image], out[image]
        bits, largest = values.view(np.int32), np.int32(0)
        for k in range(len(bits)):  # floats order as their bits do, and the integer maximum vectorises
            largest = max(largest, np.int32(bits[k] & 0x7FFFFFFF))
        exponent = max(int(largest >> 23) - 126, -100)  # every |value| < 2^exponent
        gain = float32(math.ldexp(32767.0, -exponent))
        for k in range(len(values)):
            rounded[k] = np.int32(np.rint(values[k] * gain))
        rounded[-1] = exponent


@kernel
def from_16_bits(rounded: ndarray, rows: ndarray, out: ndarray) -> None:
    for image in range(len(rows)):
        source, values = rounded[rows[image]], out[image]
        unit = float32(math.ldexp(1 / 32767, int(source[-1])))
        for k in range(len(values)):
            values[k] = float32(source[k]) * unit


@kernel
def to_fractions(values: ndarray, out: ndarray) -> None:
    """Values from 0 to 1, as unsigned 16-bit fractions of ONE."""
    for r in range(len(values)):
        source, target = values[r], out[r]
        for k in range(len(source)):
            target[k] = np.int32(min(source[k], float32(1)) * float32(ONE) + float32(0.5))

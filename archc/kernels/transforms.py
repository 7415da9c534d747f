"""The matrices of Winograd's and the Fourier convolution. Both turn a tile into points that multiply independently."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

# Evaluation points besides 0 and ∞, with both signs: those that amplify rounding least.
_WINOGRAD_POINTS = {4: (1.0,), 6: (2 / 3, 1.5), 8: (0.5, 1.0, 2.0)}


class Transform(NamedTuple):
    """A linear map of a square, one axis at a time.

    `across` turns each row into groups of one real or two (a complex) values; `down` turns each group's column into
    points. An inverse transform is applied in the opposite order.
    """

    across: ndarray
    down: ndarray


class Bilinear(NamedTuple):
    """outputs = inverse(tile(inputs) ⊙ filter(weights))."""

    tile: Transform
    filter: Transform
    inverse: Transform


def winograd(tile: int, size: int) -> Bilinear:
    """Toom–Cook: evaluate at `tile` points, multiply, interpolate; transposed, since a filter correlates."""
    points = np.array([0.0, *(sign * point for point in _WINOGRAD_POINTS[tile] for sign in (1, -1))])

    def evaluation(terms: int) -> ndarray:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    matrices = np.linalg.inv(evaluation(tile)).T, evaluation(size), evaluation(tile - size + 1).T
    return Bilinear(*(_single(matrix, matrix) for matrix in matrices))


def fourier(tile: int, size: int) -> Bilinear:
    """The half spectrum of a real tile. A complex product takes three real ones: c(a+b), a(d−c) and b(c+d)."""
    waves = np.exp(-2j * np.pi * np.outer(np.arange(tile), np.arange(tile)) / tile)
    half, outputs = waves[: tile // 2 + 1], tile - size + 1
    mirrored = np.where(2 * np.arange(len(half)) % tile, 2, 1)  # a frequency also stands for its negative

    def parts(matrix: ndarray) -> ndarray:
        return np.stack([matrix.real, matrix.imag], 1).reshape(-1, matrix.shape[1])

    def real_form(matrix: ndarray) -> ndarray:
        return np.block([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]])

    def mixing(rows: list[list[int]]) -> ndarray:
        return np.kron(rows, np.eye(tile))

    return Bilinear(
        _single(parts(half), mixing([[1, 1], [1, 0], [0, 1]]) @ real_form(waves)),
        _single(parts(half[:, :size].conj()), mixing([[1, 0], [-1, 1], [1, 1]]) @ real_form(waves[:, :size].conj())),
        _single(
            parts(half[:, :outputs] * mirrored[:, None]).T / tile,
            real_form(waves[:outputs].conj() / tile) @ mixing([[1, 0, -1], [1, 1, 0]]),
        ),
    )


def _single(across: ndarray, down: ndarray) -> Transform:
    return Transform(np.ascontiguousarray(across, np.float32), np.ascontiguousarray(down, np.float32))

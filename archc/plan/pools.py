"""Pooling as one matrix of weights for each axis."""

import numpy as np
from numpy import ndarray

from archc.language import GridPool, Pool, WindowPool

LINEAR_KINDS = ("AP", "GP")
_GAUSSIAN_REACH = 3.0  # standard deviations


def pool_weights(layer: Pool, length: int) -> ndarray:
    """Output cells × input cells. A row sums to one, and is zero outside the cell's reach."""
    centres = np.arange(length) + 0.5
    starts, stops = np.array(layer.spans(length)).T[..., None]
    inside = (starts < centres) & (centres < stops)
    if layer.kind != "GP":
        weights = inside.astype(float)
    elif isinstance(layer, GridPool):
        offsets = 2 * (centres * layer.cells / length - np.arange(layer.cells)[:, None] - 0.5)
        weights = np.where(np.abs(offsets) < _GAUSSIAN_REACH + 1e-9, np.exp(-(offsets**2) / 2), 0)
    else:
        assert isinstance(layer, WindowPool)
        weights = np.where(inside, np.exp(-(((centres - starts) * 4 / layer.size - 2) ** 2) / 2), 0)
    return weights / weights.sum(1, keepdims=True)


def weights_ahead(layer: Pool, size: int, length: int) -> tuple[ndarray, ndarray]:
    """Pooling moved ahead of filters of this size: its weights, and where each cell's window starts in its output.

    Σ_x p[x] Σ_k w[k]·in[x+k] = Σ_k w[k] Σ_x p[x]·in[x+k], so a cell needs its weights p at `size` shifts. Cells
    share the shifted weights that they have in common, which a partial last window does not.
    """
    rows: list[ndarray] = []
    starts = []
    for cell in pool_weights(layer, length - size + 1):
        shifted = [np.pad(cell, (shift, size - 1 - shift)) for shift in range(size)]
        overlaps = (n for n in range(min(size, len(rows)), 0, -1) if np.allclose(rows[-n:], shifted[:n], atol=1e-12))
        shared = next(overlaps, 0)
        starts.append(len(rows) - shared)
        rows += shifted[shared:]
    return np.array(rows), np.array(starts)

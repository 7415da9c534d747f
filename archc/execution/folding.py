"""The weights of an operation, from those of the banks that the passes folded into it."""

from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from archc.plan.ops import Code, Convolve, Product
from archc.plan.pools import pool_weights
from archc.weights import Banks, Filters


def folded_filters(op: Product, banks: Banks) -> Filters:
    filters = reduce(_composed, (banks[prefix] for prefix in op.banks))
    if isinstance(op, Code):
        return _distances(filters, op.whitens)
    assert isinstance(op, Convolve)
    if op.pool and filters.bias.shape[:2] != (1, 1):
        down, across = (pool_weights(op.pool.layer, side) for side in filters.bias.shape[:2])
        return filters._replace(bias=across @ np.tensordot(down, filters.bias, 1))
    return filters


def _composed(first: Filters, second: Filters) -> Filters:
    inner, outer = len(first.weights), len(second.weights)
    weights = np.zeros((inner + outer - 1,) * 2 + (first.weights.shape[2], second.weights.shape[3]), np.float32)
    for y, x in np.ndindex(outer, outer):
        weights[y : y + inner, x : x + inner] += first.weights @ second.weights[y, x]
    if first.bias.shape[:2] == (1, 1):
        return Filters(weights, second.bias + first.bias @ second.weights.sum((0, 1)))
    windows = sliding_window_view(first.bias, (outer, outer), (0, 1))
    return Filters(weights, second.bias + np.tensordot(windows, second.weights, ((3, 4, 2), (0, 1, 2))))


def _distances(km: Filters, whitens: bool) -> Filters:
    """Columns that give |c|² − 2z·c for each centroid c, then z, turned so that its columns are triangular."""
    assert km.centroids is not None
    dimension = km.centroids.shape[1]
    if whitens:
        size = len(km.weights)
        whitening, shift = km.weights.swapaxes(0, 1).reshape(dimension, -1).astype(float), km.bias.ravel()
    else:
        size, whitening, shift = 1, np.eye(dimension), np.zeros(dimension)
    # In the kernel's order of a window, x before y. whitening·turn = Rᵀ read backwards, which is upper triangular.
    turn = np.linalg.qr(whitening[::-1].T)[0][:, ::-1]
    columns = np.hstack([-2 * km.centroids.T, turn])
    weights, bias = whitening @ columns, shift @ columns
    weights[:, -dimension:] = np.triu(weights[:, -dimension:])
    bias[:-dimension] += np.square(km.centroids, dtype=float).sum(1)
    weights = weights.reshape(size, size, -1, len(bias)).swapaxes(0, 1)
    return Filters(weights, bias.reshape(1, 1, -1), km.floor * whitens)

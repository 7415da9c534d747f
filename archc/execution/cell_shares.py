"""Shares the evidence of pooled features out over the cells that they were pooled from."""

import numpy as np
from numpy import ndarray

from archc.language import Peak, Pool, Power, Spread, Top
from archc.layers.summaries import peak_shares
from archc.plan.ops import Chain, Op
from archc.plan.pools import pool_weights

_TINY = np.float32(1e-12)


def before_pooling(chain: Chain) -> Chain:
    """The chain without the powers that end it, and without a pooling before those."""
    while isinstance(chain[-1].subject, Power):
        chain = chain[:-1]
    return chain[:-1] if isinstance(chain[-1].subject, Pool | Spread | Top | Peak) else chain


def cell_shares(chain: Chain, cells: ndarray, features: ndarray, usual: ndarray, slopes: ndarray) -> ndarray:
    """H×W, from one image's map `before_pooling` and at the chain's end. They add up to slopes·(features − usual).

    A cell's share is what it adds beyond a usual cell, so one that looks like the rest of the data gets none.
    """
    tail = chain[len(before_pooling(chain)) :]
    for op in reversed(tail):
        if not isinstance(op.subject, Power):
            return _pooled_shares(op, cells, features, usual, slopes)
        roots, usual_roots = (np.sign(x) * np.abs(x) ** (1 / op.subject.exponent) for x in (features, usual))
        slopes = slopes * _ratio(features - usual, roots - usual_roots)
        features, usual = roots, usual_roots
    return (slopes * (cells - usual)).sum(2)


def _pooled_shares(op: Op, cells: ndarray, pooled: ndarray, usual: ndarray, slopes: ndarray) -> ndarray:
    layer, (height, width, _) = op.subject, cells.shape
    if isinstance(layer, Pool):
        down, across = (pool_weights(layer, length).astype(np.float32) for length in (height, width))
        if layer.kind == "MP":
            return _largest_shares(layer, cells, slopes * (pooled - usual), pooled > usual, down, across)
        if layer.kind == "L2P":
            cells, usual, slopes = cells**2, usual**2, _ratio(slopes, pooled + usual)
        spread = across.T @ np.tensordot(down.T, slopes, 1)
        return np.einsum("ijk,ijk->ij", spread, cells) - down.T @ (slopes * usual).sum(2) @ across
    rows, usual, slopes = cells.reshape(height * width, -1), usual.ravel(), slopes.ravel()
    if isinstance(layer, Spread):
        rows, usual, slopes = (rows - rows.mean(0)) ** 2, usual**2, _ratio(slopes, pooled.ravel() + usual)
    return (_weights_of_cells(layer, rows) * (rows @ slopes - usual @ slopes)).reshape(height, width)


def _weights_of_cells(layer: object, rows: ndarray) -> ndarray:
    if isinstance(layer, Peak):
        return peak_shares(rows, layer.exponent)
    weights = np.ones(len(rows))
    if isinstance(layer, Top):
        weights[np.argsort(-np.einsum("ij,ij->i", rows, rows), kind="stable")[layer.cells :]] = 0
    return weights / weights.sum()


def _largest_shares(
    layer: Pool, cells: ndarray, evidence: ndarray, is_high: ndarray, down: ndarray, across: ndarray
) -> ndarray:
    """A high maximum is the work of its own cell. A low one is that of the whole window."""
    shares = down.T @ np.where(is_high, 0, evidence).sum(2) @ across
    for i, (top, bottom) in enumerate(layer.spans(cells.shape[0])):
        for j, (left, right) in enumerate(layer.spans(cells.shape[1])):
            largest = cells[top:bottom, left:right] == cells[top:bottom, left:right].max((0, 1))
            shares[top:bottom, left:right] += largest @ (is_high[i, j] * evidence[i, j] / largest.sum((0, 1)))
    return shares


def _ratio(above: ndarray, below: ndarray) -> ndarray:
    return np.divide(above, below, out=np.zeros_like(above), where=np.abs(below) > _TINY)

"""Binds a step of the plan to a kernel and its weights."""

from collections.abc import Callable

import numpy as np
from numpy import float32, ndarray

from archc.execution.folding import folded_filters
from archc.kernels import pooling, transforms
from archc.kernels.direct import Direct, DirectScratch, filter_directly
from archc.kernels.pooling import Axis, Tail, pool_maps
from archc.kernels.product import PRODUCT_TYPES, aligned, as_right, empty_left
from archc.kernels.simd import PANEL
from archc.kernels.transformed import Transformed, TransformedScratch, filter_transformed, transform_filters
from archc.language import Pool, Power, Rectify, Shape
from archc.plan.costs import tiling, window_batch
from archc.plan.ops import Apply, Chain, ChannelMean, Code, Convolve, Mirror, PoolAhead, Product, Take
from archc.plan.pools import pool_weights, weights_ahead
from archc.units import round_up
from archc.weights import Banks

Operator = Callable[[ndarray, ndarray], None]  # fills its second array of maps from its first; for one thread

_POOL_KINDS = {"MP": pooling.MAXIMUM, "L2P": pooling.ROOT_MEAN_SQUARE}
_TRANSFORMS = {"winograd": transforms.winograd, "fourier": transforms.fourier}


def bind(ops: Chain, banks: Banks) -> Callable[[], Operator]:
    """Pack the weights once. Each call of the result makes an operator with scratch space of its own."""
    first = ops[0]
    if isinstance(first, Product):
        return (_bind_transformed if first.algorithm.tile else _bind_direct)(first, ops[1:], banks)
    if isinstance(first, Mirror):
        return lambda: lambda maps, out: np.copyto(out, maps[:, :, ::-1])
    if isinstance(first, ChannelMean):
        return lambda: lambda maps, out: np.copyto(out, maps.mean(-1, keepdims=True))

    def operator() -> Operator:
        tail = _tail(ops[1:], first.output) if isinstance(first, Take) else _tail(ops, first.input)
        return lambda maps, out: pool_maps(maps, tail, out)

    return operator


def _bind_direct(op: Product, after: Chain, banks: Banks) -> Callable[[], Operator]:
    filters, dtype = folded_filters(op, banks), PRODUCT_TYPES[op.bits]
    if isinstance(op, Convolve) and op.pool:
        tops, lefts = (weights_ahead(op.pool.layer, op.size, side)[1] for side in op.pool.input[:2])
    else:
        tops, lefts = np.arange(op.output.height), np.arange(op.output.width)
    weights = as_right(filters.weights.swapaxes(0, 1).reshape(op.depth, -1), dtype)
    codes = op.output.channels if isinstance(op, Code) else 0
    bank = Direct(op.size, tops, lefts, float32(filters.floor), weights, _by_position(filters.bias), codes)

    def operator() -> Operator:
        strip, batch = aligned((op.input.width, op.size * op.input.channels)), window_batch(op)
        scratch = DirectScratch(strip, empty_left(batch, op.depth, dtype), aligned((batch, weights.scales.size)))
        tail = _tail(after, op.output)
        return lambda maps, out: filter_directly(maps, bank, scratch, tail, out)

    return operator


def _bind_transformed(op: Product, after: Chain, banks: Banks) -> Callable[[], Operator]:
    filters, dtype, tiles = folded_filters(op, banks), PRODUCT_TYPES[op.bits], tiling(op)
    bilinear = _TRANSFORMS[op.algorithm.name](op.algorithm.tile, op.size)
    weights = transform_filters(filters.weights, bilinear.filter, dtype)
    bank = Transformed(bilinear.tile, bilinear.inverse, weights, _by_position(filters.bias))

    def operator() -> Operator:
        scratch = TransformedScratch(
            aligned((tiles.rows * op.algorithm.tile + 1, op.input.channels)),
            empty_left(tiles.points * tiles.batch, op.input.channels, dtype),
            aligned((tiles.batch, tiles.points, round_up(op.columns, PANEL))),
            aligned((tiles.rows * tiles.outputs, op.columns)),
            aligned((tiles.outputs, op.output.width, op.columns)),
        )
        tail = _tail(after, op.output)
        return lambda maps, out: filter_transformed(maps, bank, scratch, tail, out)

    return operator


def _by_position(bias: ndarray) -> ndarray:
    padded = aligned((bias[..., 0].size, round_up(bias.shape[-1], PANEL)))
    padded[:, : bias.shape[-1]] = bias.reshape(len(padded), -1)
    return padded


def _tail(ops: Chain, shape: Shape) -> Tail:
    sides, threshold, kind, exponent = 0, 0.0, pooling.MEAN, 1.0
    weights = None
    for op in ops:
        assert isinstance(op, Apply | PoolAhead)
        if isinstance(op, PoolAhead):
            weights = [weights_ahead(op.layer, op.size, side)[0] for side in shape[:2]]
        elif isinstance(op.layer, Pool):
            kind, weights = _POOL_KINDS.get(op.layer.kind, kind), [pool_weights(op.layer, side) for side in shape[:2]]
        elif isinstance(op.layer, Rectify):
            sides, threshold = op.layer.sides, op.layer.threshold
        elif isinstance(op.layer, Power):
            exponent = op.layer.exponent
    down, across = map(_axis, weights) if weights else map(_unpooled, shape[:2])
    scratch = aligned((shape.width + 1, shape.channels * max(sides, 1)))
    return Tail(sides, float32(threshold), kind, down, across, float32(exponent), scratch)


def _axis(weights: ndarray) -> Axis:
    reached = weights > 0
    starts, stops = reached.argmax(1), reached.shape[1] - reached[:, ::-1].argmax(1)
    cells = np.minimum(starts[:, None] + np.arange((stops - starts).max()), reached.shape[1] - 1)
    return Axis(np.take_along_axis(weights, cells, 1).astype(float32), np.stack([starts, stops], 1))


def _unpooled(length: int) -> Axis:
    return Axis(np.ones((length, 1), float32), np.arange(length)[:, None] + np.arange(2))

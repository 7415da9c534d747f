"""Packs a bank's weights for the kernel that multiplies by them."""

from collections.abc import Callable

import numpy as np
from numpy import float32, ndarray

from archc.kernels import transforms
from archc.kernels.direct import Direct, DirectScratch, filter_directly
from archc.kernels.product import PRODUCT_TYPES, aligned, as_right, empty_left
from archc.kernels.simd import PANEL
from archc.kernels.transformed import Transformed, TransformedScratch, filter_transformed, transform_filters
from archc.layers.kind import Operator
from archc.layers.tail import tail_of
from archc.plan.costs import tiling, window_batch
from archc.plan.ops import Chain, Code, Convolve, Product
from archc.plan.pools import weights_ahead
from archc.solvers.filters import Filters
from archc.support.units import round_up

_TRANSFORMS = {"winograd": transforms.winograd, "fourier": transforms.fourier}


def bind_direct(op: Product, filters: Filters, after: Chain) -> Callable[[], Operator]:
    dtype = PRODUCT_TYPES[op.bits]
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
        tail = tail_of(after, op.output)
        return lambda maps, out: filter_directly(maps, bank, scratch, tail, out)

    return operator


def bind_transformed(op: Product, filters: Filters, after: Chain) -> Callable[[], Operator]:
    dtype, tiles = PRODUCT_TYPES[op.bits], tiling(op)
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
        tail = tail_of(after, op.output)
        return lambda maps, out: filter_transformed(maps, bank, scratch, tail, out)

    return operator


def _by_position(bias: ndarray) -> ndarray:
    padded = aligned((bias[..., 0].size, round_up(bias.shape[-1], PANEL)))
    padded[:, : bias.shape[-1]] = bias.reshape(len(padded), -1)
    return padded

"""Filters applied tile by tile in a transformed space: one matrix product for each point of the transform."""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray
from numpy.typing import DTypeLike

from archc.kernels.jit import kernel
from archc.kernels.pooling import Tail, pool_row
from archc.kernels.product import Left, Right, empty_right, multiply, pack_columns, pack_row
from archc.kernels.rows import add_row, combine
from archc.kernels.simd import PANEL
from archc.kernels.transforms import Transform


class Transformed(NamedTuple):
    tile: Transform
    inverse: Transform
    weights: Right  # channels × filters for each point
    bias: ndarray  # (positions, or 1 for all) × filters (padded)


class TransformedScratch(NamedTuple):
    halfway_in: ndarray  # (len(tile.across) · tile side + 1) × channels
    points: Left  # point by point, each with a row for each tile
    products: ndarray  # tiles × points × filters (padded)
    halfway_out: ndarray  # (len(tile.across) · outputs a side) × filters
    band: ndarray  # outputs a side × output width × filters


def transform_filters(weights: ndarray, transform: Transform, dtype: DTypeLike) -> Right:
    """Pack size × size × channels × filters weights as one matrix for each point."""
    size, _, channels, filters = weights.shape
    groups = transform.across.reshape(-1, transform.down.shape[1] // size, size)
    right = empty_right(channels, filters, dtype, len(groups) * len(transform.down))
    panels = -(-filters // PANEL)
    for g, group in enumerate(groups):
        whole = np.einsum("vsy,sx->vyx", transform.down.reshape(-1, len(group), size), group)
        for v, matrix in enumerate(np.tensordot(whole, weights, 2)):
            pack_columns(matrix, right, (g * len(whole) + v) * panels)
    return right


@kernel
def filter_transformed(maps: ndarray, bank: Transformed, scratch: TransformedScratch, tail: Tail, out: ndarray) -> None:
    step, width, _ = scratch.band.shape
    height = tail.down.spans[-1, 1]  # no cell reads the rows below
    bands, tiles_across = -(-height // step), -(-width // step)
    capacity, points, stride = scratch.products.shape
    at_once, flat = capacity // tiles_across, scratch.products.reshape(-1)
    for first in range(0, len(maps) * bands, at_once):
        count = min(at_once, len(maps) * bands - first)
        for band in range(count):
            image, top = divmod(first + band, bands)
            for t in range(tiles_across):
                _transform_tile(maps[image], top * step, t * step, bank.tile, scratch, band * tiles_across + t)
        for point in range(points):
            panels, rows, place = stride // PANEL, count * tiles_across, flat[point * stride :]
            first_row, first_panel = point * capacity, point * panels
            multiply(scratch.points, first_row, rows, bank.weights, first_panel, panels, place, points * stride)
        for band in range(count):
            image, top = divmod(first + band, bands)
            for t in range(tiles_across):
                _restore_tile(scratch.products[band * tiles_across + t], t * step, bank.inverse, scratch)
            for y in range(top * step, min((top + 1) * step, height)):
                row = scratch.band[y - top * step]
                for x in range(width):
                    add_row(bank.bias[min(y * width + x, len(bank.bias) - 1)], float32(1), row[x])
                pool_row(row, y, tail, out[image])


@kernel
def _transform_tile(
    image: ndarray, top: int, left: int, tile: Transform, scratch: TransformedScratch, row: int
) -> None:
    side, halfway, line = tile.across.shape[1], scratch.halfway_in, scratch.halfway_in[-1]
    inside = min(side, image.shape[1] - left)  # beyond the map, the tile holds zeros
    for y in range(side):
        for q in range(len(tile.across)):
            if top + y < len(image):
                combine(tile.across[q, :inside], image[top + y], left, 1, halfway[q * side + y])
            else:
                halfway[q * side + y, :] = 0
    capacity, points, _ = scratch.products.shape
    for point in range(points):
        group, v = divmod(point, len(tile.down))
        combine(tile.down[v], halfway, group * tile.down.shape[1], 1, line)
        pack_row(line, float32(0), scratch.points, point * capacity + row)


@kernel
def _restore_tile(products: ndarray, left: int, inverse: Transform, scratch: TransformedScratch) -> None:
    step, width, _ = scratch.band.shape
    for index in range(len(scratch.halfway_out)):
        group, r = divmod(index, len(inverse.down))
        combine(inverse.down[r], products, group * inverse.down.shape[1], 1, scratch.halfway_out[index])
    for y in range(step):
        for x in range(min(step, width - left)):
            combine(inverse.across[x], scratch.halfway_out, y, step, scratch.band[y, left + x])

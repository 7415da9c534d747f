"""When the maps of a mirrored image are the original's, mirrored and with their channels in another order."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from archc.language import Bank, Grey, Layer, PairedBank, Pool, Rectify, Shape
from archc.plan.pools import pool_weights


def mirrored_channels(layers: Sequence[Layer], shape: Shape) -> ndarray | None:
    """Under Flip, the order in which maps(mirror(x)) = mirror(maps(x))[..., order], or None if there is none."""
    order = np.arange(shape.channels)
    for layer in layers:
        if isinstance(layer, PairedBank):
            order = np.roll(np.arange(layer.filters), layer.filters // 2)
        elif isinstance(layer, Grey):
            order = np.arange(1)
        elif isinstance(layer, Rectify):
            order = np.concatenate([order + side * len(order) for side in range(layer.sides)])
        elif isinstance(layer, Bank) or (isinstance(layer, Pool) and not _symmetric(layer, shape.width)):
            return None
        shape = layer.output_shape(shape)
    return order


def pairs_up(layers: Sequence[Layer], shape: Shape) -> bool:
    """Whether a mirror swaps the network's features in pairs, so that the mirrored image need not be computed."""
    order = mirrored_channels(layers, shape)
    return order is not None and bool((order != np.arange(len(order))).all())


def feature_pairs(layers: Sequence[Layer], input_shape: Shape, output: Shape) -> tuple[ndarray, ndarray]:
    """Half of the flattened features, and the one that a mirror swaps with each."""
    features = np.arange(output.size).reshape(output)
    order = mirrored_channels(layers, input_shape)
    assert order is not None
    chosen = np.flatnonzero(np.arange(output.channels) < order)
    return features[..., chosen].ravel(), features[:, ::-1, order[chosen]].ravel()


def _symmetric(layer: Pool, length: int) -> bool:
    weights = pool_weights(layer, length)
    return np.allclose(weights, weights[::-1, ::-1])

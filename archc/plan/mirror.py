"""When the maps of a mirrored image are the original's, mirrored and with their channels in another order."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from archc.language import Layer, Shape


def mirrored_channels(layers: Sequence[Layer], shape: Shape) -> ndarray | None:
    """Under Flip, the order in which maps(mirror(x)) = mirror(maps(x))[..., order], or None if there is none."""
    order: list[int] | None = list(range(shape.channels))
    for layer in layers:
        order, shape = order and layer.mirrored_order(order, shape.width), layer.output_shape(shape)
    return None if order is None else np.array(order)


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

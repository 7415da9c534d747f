"""The layers in plain NumPy and float64, written from their definitions, and small data to run them on."""

import math

import numpy as np

from archc.language import NO_SYMMETRY, Bank, Grey, GridPool, Km, Power, Rectify
from archc.plan.ops import Prefix


def windows(maps, size):
    """N × H′ × W′ × D, with a window's values in the order y, x, channel."""
    _, height, width, _ = maps.shape
    shifts = [maps[:, y : height - size + 1 + y, x : width - size + 1 + x] for y in range(size) for x in range(size)]
    return np.concatenate(shifts, -1).astype(float)


def bank(maps, filters):
    rows = windows(maps, len(filters.weights))
    if filters.floor:
        rows = (rows - rows.mean(-1, keepdims=True)) / np.sqrt(rows.var(-1, keepdims=True) + filters.floor)
    out = rows @ filters.weights.reshape(rows.shape[-1], -1) + filters.bias
    if filters.centroids is None:
        return out
    distances = np.linalg.norm(out[..., None, :] - filters.centroids, axis=-1)
    return np.maximum(0, distances.mean(-1, keepdims=True) - distances)


def cells(layer, length):
    """For each output cell along an axis, the weight of each input cell."""
    x = np.arange(length)
    if isinstance(layer, GridPool):
        pitch = length / layer.cells
        for i in range(layer.cells):
            z = (x + 0.5 - (i + 0.5) * pitch) / (pitch / 2)
            inside = (i * length // layer.cells <= x) & (x < -(-(i + 1) * length // layer.cells))
            yield np.exp(-z * z / 2) * (abs(z) <= 3 + 1e-9) if layer.kind == "GP" else 1.0 * inside
        return
    for i in range(min(math.ceil((length - layer.size) / layer.stride), (length - 1) // layer.stride) + 1):
        offset = x - i * layer.stride
        z = (offset + 0.5 - layer.size / 2) / (layer.size / 4)
        yield (np.exp(-z * z / 2) if layer.kind == "GP" else 1.0) * ((offset >= 0) & (offset < layer.size))


def pool(maps, layer):
    def cell(weights):
        values, weights = maps[:, weights > 0], weights[weights > 0] / weights.sum()
        if layer.kind == "MP":
            return values.max(1)
        return np.sqrt(weights @ values**2) if layer.kind == "L2P" else weights @ values

    rows = [[cell(np.outer(y, x)) for x in cells(layer, maps.shape[2])] for y in cells(layer, maps.shape[1])]
    return np.array(rows).transpose(2, 0, 1, 3)


def run(layers, maps, banks=None, symmetry=NO_SYMMETRY):
    maps = maps.astype(float)
    for depth, layer in enumerate(layers):
        if isinstance(layer, Bank):
            filters = banks[Prefix(tuple(layers[: depth + 1]), symmetry)]
            assert isinstance(layer, Km) == (filters.centroids is not None)
            maps = bank(maps, filters)
        elif isinstance(layer, Rectify):
            maps = np.concatenate([np.maximum(0, sign * maps - layer.threshold) for sign in (1, -1)[: layer.sides]], -1)
        elif isinstance(layer, Grey):
            maps = maps.sum(-1, keepdims=True) / maps.shape[-1]
        elif isinstance(layer, Power):
            maps = np.sign(maps) * abs(maps) ** layer.exponent
        else:
            maps = pool(maps, layer)
    return maps


def error(actual, expected):
    """The root mean square of the difference, as a share of the expected values'."""
    assert actual.shape == expected.shape
    return np.linalg.norm(actual - expected) / max(np.linalg.norm(expected), 1e-30)


def stripes(count=120, shape=(13, 11, 2), classes=3, seed=0):
    """Noisy 8-bit images whose class is the direction of their stripes, and the labels."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    y, x = np.indices(shape[:2])
    angles, phases = np.pi * labels[:, None, None] / classes, random.uniform(0, 1.5, (count, 1, 1))
    waves = np.sin(1.2 * (x * np.cos(angles) + y * np.sin(angles)) + phases)
    return np.clip(128 + 50 * waves[..., None] + random.normal(0, 25, (count, *shape)), 0, 255).astype(np.uint8), labels

"""Each kind of layer as ONNX nodes, on maps that are N×C×H×W."""

import numpy as np
from numpy import ndarray

from archc.export.builder import Builder, Value
from archc.language import Pool, Power, Rectify, Shape
from archc.plan.pools import pool_weights
from archc.weights import Filters


def filtered(graph: Builder, maps: Value, filters: Filters) -> Value:
    weights = filters.weights.transpose(3, 2, 0, 1)
    products = _normalised(graph, maps, weights, filters.floor) if filters.floor else graph.op("Conv", maps, weights)
    return graph.op("Add", products, filters.bias.transpose(2, 0, 1))


def triangle_code(graph: Builder, patches: Value, centroids: ndarray) -> Value:
    """|z − c|² = |z|² − 2z·c + |c|²."""
    rest = graph.op("Conv", patches, -2 * centroids[..., None, None], np.square(centroids, dtype=float).sum(1))
    squares = graph.op("Add", graph.op("ReduceSumSquare", patches, [1]), rest)
    distances = graph.op("Sqrt", graph.op("Relu", squares))
    return graph.op("Relu", graph.op("Sub", graph.op("ReduceMean", distances, [1]), distances))


def applied(graph: Builder, maps: Value, layer: Rectify | Pool | Power, shape: Shape) -> Value:
    if isinstance(layer, Rectify):
        sides = graph.op("Concat", maps, graph.op("Neg", maps), axis=1) if layer.sides == 2 else maps
        return graph.op("Relu", graph.op("Sub", sides, layer.threshold))
    if isinstance(layer, Power):
        return graph.op("Mul", graph.op("Sign", maps), graph.op("Pow", graph.op("Abs", maps), layer.exponent))
    if layer.kind == "MP":
        return _largest(graph, maps, layer, shape)
    if layer.kind == "L2P":
        return graph.op("Sqrt", _averaged(graph, graph.op("Mul", maps, maps), layer, shape))
    return _averaged(graph, maps, layer, shape)


def _normalised(graph: Builder, maps: Value, weights: ndarray, floor: float) -> Value:
    """Products with windows that have lost their mean and been divided by √(variance + floor)."""

    def window_mean(values: Value) -> Value:
        return graph.op("AveragePool", graph.op("ReduceMean", values, [1]), kernel_shape=weights.shape[2:])

    # No window notices a shift of the whole map, and without one a large offset would swamp E[x²] − E[x]².
    maps = graph.op("Sub", maps, graph.op("ReduceMean", maps, [1, 2, 3]))
    mean = window_mean(maps)
    variance = graph.op("Sub", window_mean(graph.op("Mul", maps, maps)), graph.op("Mul", mean, mean))
    spread = graph.op("Sqrt", graph.op("Add", graph.op("Relu", variance), floor))
    centred = weights - weights.mean((1, 2, 3), float, keepdims=True)  # (x − mean x)·w = x·(w − mean w)
    return graph.op("Div", graph.op("Conv", maps, centred), spread)


def _averaged(graph: Builder, maps: Value, layer: Pool, shape: Shape) -> Value:
    """By matrices: ONNX's own pooling has neither grids nor Gaussians, and runtimes differ on partial windows."""
    across = graph.op("MatMul", maps, pool_weights(layer, shape.width).T)
    return graph.op("MatMul", pool_weights(layer, shape.height), across)


def _largest(graph: Builder, maps: Value, layer: Pool, shape: Shape) -> Value:
    for axis, length in ((2, shape.height), (3, shape.width)):
        starts, stops = np.array(layer.spans(length), np.int64).T[..., None]
        cells = np.minimum(starts + np.arange((stops - starts).max()), stops - 1)  # a short one repeats its last value
        maps = graph.op("ReduceMax", graph.op("Gather", maps, cells, axis=axis), [axis + 1], keepdims=0)
    return maps

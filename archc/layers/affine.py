"""Banks whose output is a product of each window, normalised or not, with weights."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view

from archc.language import Bank, Shape
from archc.layers.kind import Banks, LayerKind, Operator, Weights
from archc.layers.products import bind_direct, bind_transformed
from archc.plan.ops import Chain, Convolve, Op, Product
from archc.plan.pools import pool_weights
from archc.solvers.filters import Filters
from archc.solvers.windows import WindowSample
from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays


class AffineKind(LayerKind):
    def __init__(self, solver: Callable[[Bank, WindowSample], Filters] | None = None) -> None:
        self._solver = solver

    def fit(self, layer: Bank, sample: WindowSample) -> Filters:
        return self._solver(layer, sample) if self._solver else super().fit(layer, sample)

    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        op = ops[0]
        assert isinstance(op, Product)
        return (bind_transformed if op.algorithm.tile else bind_direct)(op, self.folded(op, weights.banks), ops[1:])

    def folded(self, op: Product, banks: Banks) -> Filters:
        """The weights of the operation, from those of the banks that the passes folded into it."""
        assert isinstance(op, Convolve)
        filters = reduce(_composed, (banks[prefix] for prefix in op.banks))
        if op.pool and filters.bias.shape[:2] != (1, 1):
            down, across = (pool_weights(op.pool.layer, side) for side in filters.bias.shape[:2])
            return filters._replace(bias=across @ np.tensordot(down, filters.bias, 1))
        return filters

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        assert isinstance(op, Product)
        filters = weights.banks[op.banks[0]]
        kernel = filters.weights.transpose(3, 2, 0, 1)
        products = _normalised(graph, maps, kernel, filters.floor) if filters.floor else graph.op("Conv", maps, kernel)
        return graph.op("Add", products, filters.bias.transpose(2, 0, 1))

    def restore(self, layer: Bank, input: Shape, stored: StoredArrays) -> Filters:
        return restored_filters(layer, input, stored, (1, 1, layer.filters))


class ConvKind(AffineKind):
    """It is fitted from class statistics, and may have a bias for each position."""

    def restore(self, layer: Bank, input: Shape, stored: StoredArrays) -> Filters:
        one_bias = stored.array("bias", None, None, layer.filters).shape[:2] == (1, 1)
        filters = restored_filters(
            layer, input, stored, (1, 1, layer.filters) if one_bias else layer.output_shape(input)
        )
        return filters._replace(spectrum=stored.array("spectrum", layer.filters))


def restored_filters(layer: Bank, input: Shape, stored: StoredArrays, biases: tuple[int, int, int]) -> Filters:
    if ((floor := stored.number("floor")) > 0) != layer.normalises:
        raise ValueError(f"{layer} cannot have a floor of {floor}")
    weights = stored.array("weights", layer.size, layer.size, input.channels, biases[2])
    return Filters(weights, stored.array("bias", *biases), floor)


def _composed(first: Filters, second: Filters) -> Filters:
    inner, outer = len(first.weights), len(second.weights)
    weights = np.zeros((inner + outer - 1,) * 2 + (first.weights.shape[2], second.weights.shape[3]), np.float32)
    for y, x in np.ndindex(outer, outer):
        weights[y : y + inner, x : x + inner] += first.weights @ second.weights[y, x]
    if first.bias.shape[:2] == (1, 1):
        return Filters(weights, second.bias + first.bias @ second.weights.sum((0, 1)))
    windows = sliding_window_view(first.bias, (outer, outer), (0, 1))
    return Filters(weights, second.bias + np.tensordot(windows, second.weights, ((3, 4, 2), (0, 1, 2))))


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

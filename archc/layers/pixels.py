"""Operations that are one NumPy call: scaling pixels, moving an image, and Grey."""

from collections.abc import Callable

import numpy as np

from archc.layers.kind import LayerKind, Operator, Weights
from archc.plan.ops import Chain, Op
from archc.support.onnx_builder import Builder, Value


class ScaleKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        return lambda: weights.scale.apply

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        """The graph's input is N×H×W×C."""
        centred = graph.op("Sub", maps, np.array(weights.scale.means)) if weights.scale.means else maps
        return graph.op("Transpose", graph.op("Mul", centred, weights.scale.gains), perm=[0, 3, 1, 2])


class MoveKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        return lambda: lambda maps, out: np.copyto(out, maps[:, :, ::-1])

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        return graph.op("Gather", maps, list(reversed(range(op.input.width))), axis=3)


class GreyKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        return lambda: lambda maps, out: np.copyto(out, maps.mean(-1, keepdims=True))

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        return graph.op("ReduceMean", maps, [1])

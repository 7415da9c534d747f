"""A run of a pretrained network, and the reads that are taken from it."""

from collections.abc import Callable

import numpy as np

from archc.layers.kind import LayerKind, Operator, Weights
from archc.plan.ops import Chain, Op, Pretrained, Unpack
from archc.pretrained.catalogue import BACKBONES
from archc.pretrained.graph import reading_nodes
from archc.support.onnx_builder import Builder, Value


class PretrainedKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        (op,) = ops
        assert isinstance(op, Pretrained)
        return lambda: lambda maps, out: weights.backbones.run(op.backbone, maps, op.reads, out[:, 0, 0])

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        assert isinstance(op, Pretrained)
        pixels = graph.op("Expand", graph.op("Transpose", maps, perm=[0, 2, 3, 1]), [3])
        network, stages = BACKBONES[op.backbone], weights.backbones.stages[op.backbone]
        return reading_nodes(graph, pixels, network, stages, op.input[:2], op.reads)


class UnpackKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        (op,) = ops
        assert isinstance(op, Unpack)
        return lambda: (
            lambda maps, out: np.copyto(out, maps[..., op.start : op.start + op.output.size].reshape(out.shape))
        )

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        assert isinstance(op, Unpack)
        part = graph.op("Slice", maps, [op.start], [op.start + op.output.size], [1])
        return graph.op("Transpose", graph.op("Reshape", part, [-1, *op.output]), perm=[0, 3, 1, 2])

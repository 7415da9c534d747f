"""Spread and Top."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from archc.language import Top
from archc.layers.kind import LayerKind, Operator, Weights
from archc.plan.ops import Chain, Op
from archc.support.onnx_builder import Builder, Value


class SpreadKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        def spread(maps: ndarray, out: ndarray) -> None:
            for cells, cell in zip(maps.reshape(len(maps), -1, maps.shape[3]), out, strict=True):
                cell[:] = cells.std(0)

        return lambda: spread

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        offsets = graph.op("Sub", maps, graph.op("ReduceMean", maps, [2, 3]))
        return graph.op("Sqrt", graph.op("ReduceMean", graph.op("Mul", offsets, offsets), [2, 3]))


class TopKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        def top(maps: ndarray, out: ndarray) -> None:
            for cells, cell in zip(maps.reshape(len(maps), -1, maps.shape[3]), out, strict=True):
                longest = np.argsort(-np.einsum("ij,ij->i", cells, cells), kind="stable")
                cell[:] = cells[longest[: _count(ops[0])]].mean(0)

        return lambda: top

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        cells = graph.op("Reshape", maps, [0, 0, -1, 1])
        longest = graph.op("TopK", graph.op("ReduceSumSquare", cells, [1]), [_count(op)], axis=2, outputs=2)
        chosen = graph.op("GatherElements", cells, graph.op("Expand", longest, [1, op.input.channels, 1, 1]), axis=2)
        return graph.op("ReduceMean", chosen, [2])


def _count(op: Op) -> int:
    assert isinstance(op.subject, Top)
    return min(op.subject.cells, op.input.height * op.input.width)

"""Spread, Top and Peak."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from archc.language import Peak, Top
from archc.layers.kind import LayerKind, Operator, Weights
from archc.plan.ops import Chain, Op
from archc.support.onnx_builder import Builder, Value

_LEAST_SQUARED_LENGTH = 1e-20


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


class PeakKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        def peak(maps: ndarray, out: ndarray) -> None:
            for cells, cell in zip(maps.reshape(len(maps), -1, maps.shape[3]), out, strict=True):
                cell[:] = np.einsum("i,ij->j", peak_shares(cells, _exponent(ops[0])), cells)

        return lambda: peak

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        squares = graph.op("Add", graph.op("ReduceSumSquare", maps, [1]), _LEAST_SQUARED_LENGTH)
        shares = graph.op("Pow", graph.op("Div", squares, graph.op("ReduceMax", squares, [2, 3])), _exponent(op) / 2)
        total = graph.op("ReduceSum", graph.op("Mul", maps, shares), [2, 3])
        return graph.op("Div", total, graph.op("ReduceSum", shares, [2, 3]))


def peak_shares(cells: ndarray, exponent: float) -> ndarray:
    """Of each row. They sum to one."""
    squares = np.einsum("ij,ij->i", cells, cells) + np.float32(_LEAST_SQUARED_LENGTH)
    shares = (squares / squares.max()) ** np.float32(exponent / 2)
    return shares / shares.sum()


def _exponent(op: Op) -> float:
    assert isinstance(op.subject, Peak)
    return op.subject.exponent


def _count(op: Op) -> int:
    assert isinstance(op.subject, Top)
    return min(op.subject.cells, op.input.height * op.input.width)

"""Rectifiers, poolings and powers. They run in one kernel, alone or as the tail of a bank's."""

from collections.abc import Callable

import numpy as np
from numpy import float32, ndarray

from archc.kernels import pooling
from archc.kernels.pooling import Axis, Tail, pool_maps
from archc.kernels.product import aligned
from archc.language import Pool, Power, Rectify, Shape
from archc.layers.kind import LayerKind, Operator, Weights
from archc.plan.ops import Apply, Chain, Op, PoolAhead, Take
from archc.plan.pools import pool_weights, weights_ahead
from archc.support.onnx_builder import Builder, Value

_POOL_KINDS = {"MP": pooling.MAXIMUM, "L2P": pooling.ROOT_MEAN_SQUARE}


class TailKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        def operator() -> Operator:
            tail = tail_of(ops[1:], ops[0].output) if isinstance(ops[0], Take) else tail_of(ops, ops[0].input)
            return lambda maps, out: pool_maps(maps, tail, out)

        return operator


class RectifyKind(TailKind):
    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        layer = op.subject
        assert isinstance(layer, Rectify)
        sides = graph.op("Concat", maps, graph.op("Neg", maps), axis=1) if layer.sides == 2 else maps
        return graph.op("Relu", graph.op("Sub", sides, layer.threshold))


class PowerKind(TailKind):
    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        layer = op.subject
        assert isinstance(layer, Power)
        return graph.op("Mul", graph.op("Sign", maps), graph.op("Pow", graph.op("Abs", maps), layer.exponent))


class PoolKind(TailKind):
    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        layer = op.subject
        assert isinstance(layer, Pool)
        if layer.kind == "L2P":
            return graph.op("Sqrt", _averaged(graph, graph.op("Mul", maps, maps), layer, op.input))
        return (_largest if layer.kind == "MP" else _averaged)(graph, maps, layer, op.input)


def tail_of(ops: Chain, shape: Shape) -> Tail:
    sides, threshold, kind, exponent = 0, 0.0, pooling.MEAN, 1.0
    weights = None
    for op in ops:
        assert isinstance(op, Apply | PoolAhead)
        if isinstance(op, PoolAhead):
            weights = [weights_ahead(op.layer, op.size, side)[0] for side in shape[:2]]
        elif isinstance(op.layer, Pool):
            kind, weights = _POOL_KINDS.get(op.layer.kind, kind), [pool_weights(op.layer, side) for side in shape[:2]]
        elif isinstance(op.layer, Rectify):
            sides, threshold = op.layer.sides, op.layer.threshold
        elif isinstance(op.layer, Power):
            exponent = op.layer.exponent
    down, across = map(_axis, weights) if weights else map(_unpooled, shape[:2])
    scratch = aligned((shape.width + 1, shape.channels * max(sides, 1)))
    return Tail(sides, float32(threshold), kind, down, across, float32(exponent), scratch)


def _axis(weights: ndarray) -> Axis:
    reached = weights > 0
    starts, stops = reached.argmax(1), reached.shape[1] - reached[:, ::-1].argmax(1)
    cells = np.minimum(starts[:, None] + np.arange((stops - starts).max()), reached.shape[1] - 1)
    return Axis(np.take_along_axis(weights, cells, 1).astype(float32), np.stack([starts, stops], 1))


def _unpooled(length: int) -> Axis:
    return Axis(np.ones((length, 1), float32), np.arange(length)[:, None] + np.arange(2))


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

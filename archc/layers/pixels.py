"""Operations that are one NumPy call: scaling pixels, moving an image, and Grey."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy import ndarray

from archc.data.scale import PixelScale
from archc.layers.kind import LayerKind, Operator, Weights
from archc.plan.ops import Chain, Move, Op, Scale
from archc.support.onnx_builder import Builder, Value

_FEWEST_FOR_A_REDUCTION = 8  # channels; NumPy's is slow along a short axis


class ScaleKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        return lambda: _scale_of(ops[0], weights).apply

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        """The graph's input is N×H×W×C."""
        scale = _scale_of(op, weights)
        centred = graph.op("Sub", maps, np.array(scale.means)) if scale.means else maps
        return graph.op("Transpose", graph.op("Mul", centred, scale.gains), perm=[0, 3, 1, 2])


def _scale_of(op: Op, weights: Weights) -> PixelScale:
    assert isinstance(op, Scale)
    return weights.scale.to_bytes() if op.to_bytes else weights.scale


class MoveKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        assert isinstance(ops[0], Move)
        columns, rows, transposes = ops[0].motion

        def move(maps: ndarray, out: ndarray) -> None:
            reversed_maps = maps[:, :: -1 if rows else 1, :: -1 if columns else 1]
            np.copyto(out, reversed_maps.swapaxes(1, 2) if transposes else reversed_maps)

        return lambda: move

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        assert isinstance(op, Move)
        for axis, length, reverses in (
            (2, op.input.height, op.motion.reverses_rows),
            (3, op.input.width, op.motion.reverses_columns),
        ):
            maps = graph.op("Gather", maps, list(reversed(range(length))), axis=axis) if reverses else maps
        return graph.op("Transpose", maps, perm=[0, 1, 3, 2]) if op.motion.transposes else maps


class GreyKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        def grey(maps: ndarray, out: ndarray) -> None:
            if maps.shape[3] < _FEWEST_FOR_A_REDUCTION:
                np.divide(reduce(np.add, np.moveaxis(maps, 3, 0)), maps.shape[3], out=out[..., 0])
            else:
                np.mean(maps, 3, out=out[..., 0])

        return lambda: grey

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        return graph.op("ReduceMean", maps, [1])

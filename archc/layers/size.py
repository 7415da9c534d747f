"""Resizing: one sparse matrix for each axis, with the weights of Pillow's bilinear filter."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy import ndarray

from archc.layers.kind import LayerKind, Operator, Weights
from archc.plan.ops import Chain, Op
from archc.support.onnx_builder import Builder, Value


class SizeKind(LayerKind):
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        from scipy import sparse  # slow to import, and most models resize nothing

        (height, _, channels), (_, width, _) = ops[0].input, ops[0].output
        down, across = map(sparse.csr_array, _matrices(ops[0]))

        def resize(maps: ndarray, out: ndarray) -> None:
            for image, resized in zip(maps, out, strict=True):
                columns = (down @ image.reshape(height, -1)).T.reshape(across.shape[1], -1)
                resized[:] = (across @ columns).reshape(width, channels, -1).transpose(2, 0, 1)

        return lambda: (lambda maps, out: np.copyto(out, maps)) if ops[0].input == ops[0].output else resize

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        down, across = _matrices(op)
        return graph.op("MatMul", graph.op("MatMul", down, maps), across.T)


def _matrices(op: Op) -> Iterator[ndarray]:
    for before, after in zip(op.input[:2], op.output[:2], strict=True):
        pitch = before / after
        offsets = np.arange(before) + 0.5 - (np.arange(after)[:, None] + 0.5) * pitch
        triangles = np.maximum(1 - np.abs(offsets) / max(pitch, 1), 0)
        yield (triangles / triangles.sum(1, keepdims=True)).astype(np.float32)

"""The nodes that bring pixels of any size to a model's, as `archc.data.files.conform` does for files.

They build one matrix for each axis. ONNX's own Resize cannot pad or crop alike, and few runtimes have its antialiasing.
"""

import numpy as np

from archc.data import Preprocessing
from archc.support.onnx_builder import Builder, Value


def resized(graph: Builder, images: Value, target: Preprocessing) -> Value:
    """N×H×W×C. At the target's own size both matrices are the identity, and nothing is rounded."""
    op, (height, width, channels) = graph.op, target.shape
    sides = graph.as_float(op("Shape", images))
    rows, columns = (op("Gather", sides, np.array(axis, np.int64)) for axis in (1, 2))
    down = _matrix(graph, target.resize, rows, height, columns, width)
    across = _matrix(graph, target.resize, columns, width, rows, height)
    short = op("Reshape", op("MatMul", down, op("Reshape", images, [0, 0, -1])), [0, height, -1, channels])
    planes = op("MatMul", op("Transpose", short, perm=[0, 1, 3, 2]), op("Transpose", across))
    pixels = op("Reshape", op("Transpose", planes, perm=[0, 1, 3, 2]), [0, height, width, channels])
    if target.dtype.kind == "f":
        return pixels
    return op("Where", op("And", op("Equal", rows, height), op("Equal", columns, width)), pixels, op("Round", pixels))


def _matrix(graph: Builder, resize: str, before: Value, after: int, other_before: Value, other_after: int) -> Value:
    """`after` × `before`: a triangle for each new pixel, which is widened where the axis shrinks."""
    op = graph.op

    def margin(whole: Value | float, part: Value) -> Value:
        return op("Floor", op("Div", op("Sub", whole, part), 2))

    places: Value | np.ndarray = np.arange(after)[:, None] + 0.5
    if resize == "pad":
        filled = op("Clip", op("Round", op("Div", op("Mul", before, other_after), other_before)), 1, after)
        places, pitch = op("Sub", places, margin(after, filled)), op("Div", before, filled)
        centres = op("Mul", places, pitch)
    elif resize == "crop":
        kept = op("Min", before, op("Div", op("Mul", other_before, after), other_after))
        pitch = op("Div", kept, after)
        centres = op("Add", op("Mul", places, pitch), margin(before, kept))
    else:
        pitch = op("Div", before, after)
        centres = op("Mul", places, pitch)
    distances = op("Abs", op("Sub", op("Range", 0.5, before, 1), centres))
    triangles = op("Relu", op("Sub", op("Max", pitch, 1), distances))
    weights = op("Div", triangles, op("ReduceSum", triangles, [1]))
    if resize == "pad":
        return op("Where", op("And", op("Greater", places, 0), op("Less", places, filled)), weights, 0)
    return weights

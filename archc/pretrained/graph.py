"""The networks as ONNX nodes: the one definition that archc both runs and exports.

Every value that comes in or goes out is N×H×W×C. Inside a stage it is a matrix with a row for each cell, which keeps
onnxruntime from fusing nodes across stages, so that a depth gives the same bits whatever else is read.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from archc.pretrained.catalogue import WINDOW, Backbone, Convolutional, Read, Transformer, Triple
from archc.pretrained.weights import StageWeights
from archc.support.onnx_builder import Builder, Value

Sides = tuple[int, int]  # the picture's height and width

_EPSILON = 1e-6  # of every norm in both networks


def reading_nodes(
    graph: Builder,
    pixels: Value,
    network: Backbone,
    weights: Mapping[int, StageWeights],
    size: Sides,
    reads: Sequence[Read],
) -> Value:
    """From RGB on 0–255 to a row for each image: the reads, flattened, side by side. No deeper block is run."""
    last = max(read.depth for read in reads)
    hidden = [_stem(graph, pixels, network, weights[0], size)]
    for stage in range(1, last + 1):
        if isinstance(network, Transformer):
            # The last block drops the cells as soon as it can, if they are not read.
            tokens, token_only = network.stage_shape(*size, stage)[1], stage == last and Read(last) not in reads
            hidden.append(_dino_block(graph, hidden[-1], network, weights[stage], tokens, token_only))
        else:
            assert isinstance(network, Convolutional)
            hidden.append(_convnext_block(graph, hidden[-1], network, stage, weights[stage], size))
    maps = (_read(graph, hidden[read.depth], network, weights[read.depth], size, read) for read in reads)
    return graph.op("Concat", *(graph.op("Flatten", each) for each in maps), axis=1)


def _stem(graph: Builder, pixels: Value, network: Backbone, weights: StageWeights, size: Sides) -> Value:
    if isinstance(network, Transformer):
        return _dino_stem(graph, pixels, network, weights, size)
    assert isinstance(network, Convolutional)
    return _convnext_stem(graph, pixels, network, weights, size)


def _read(graph: Builder, hidden: Value, network: Backbone, weights: StageWeights, size: Sides, read: Read) -> Value:
    if not network.has_token:
        return hidden  # ConvNeXt's last norm follows its pooling, and fits no other depth
    shape, first = network.read_shape(*size, read), 0 if read.token else 1
    rows = _rows(graph, graph.op("Slice", hidden, [first], [first + shape[0] * shape[1]], [2]), shape[2])
    return _maps(graph, _norm(graph, rows, weights, "read"), shape)


def _dino_stem(graph: Builder, pixels: Value, network: Transformer, weights: StageWeights, size: Sides) -> Value:
    height, width, channels = network.cells_shape(*size, 0)
    cells = _dense(graph, _patches(graph, pixels, (*size, 3), network.patch), weights, "patches")
    positions = _positions(graph, network, weights, height, width)
    positions = graph.op("Transpose", graph.op("Reshape", positions, [channels, -1]))
    cells = graph.op("Pad", _maps(graph, cells, (1, height * width, channels)), [0, 0, 1, 0, 0, 0, 0, 0])
    return graph.op("Add", cells, graph.op("Concat", weights["token"][None], positions, axis=0))


def _positions(graph: Builder, network: Transformer, weights: StageWeights, height: int, width: int) -> Value:
    """The runtime computes them once, as it loads. The settings are those of PyTorch's bicubic `interpolate`."""

    def resized(grid: Value | np.ndarray, *sides: int, **settings: Any) -> Value:
        return graph.op("Resize", grid, "", "", [1, network.channels, *sides], mode="cubic", **settings)

    if not weights["antialias"]:
        return resized(weights["positions"][None], height, width)
    trained = resized(weights["positions"][None], network.trained_cells, network.trained_cells)
    return resized(trained, height, width, antialias=1, cubic_coeff_a=-0.5, exclude_outside=1)


def _dino_block(
    graph: Builder, value: Value, network: Transformer, weights: StageWeights, tokens: int, token_only: bool
) -> Value:
    channels = network.channels

    attended = _attention(
        graph,
        _dense(graph, _standardised(graph, _rows(graph, value, channels), channels), weights, "attend"),
        network,
        tokens,
    )
    if token_only:
        value, attended = graph.op("Slice", value, [0], [1], [2]), graph.op("Slice", attended, [0], [1], [1])
    projected = _dense(graph, _rows(graph, attended, channels), weights, "project")
    rows = graph.op("Add", _rows(graph, value, channels), projected)
    rows = graph.op("Add", rows, _perceptron(graph, _standardised(graph, rows, channels), weights))
    return _maps(graph, rows, (1, 1 if token_only else tokens, channels))


def _attention(graph: Builder, rows: Value, network: Transformer, tokens: int) -> Value:
    """From rows of queries, keys and values to N × tokens × heads × a head's channels."""
    heads = network.heads
    by_token = graph.op("Reshape", rows, [-1, tokens, 3 * heads, network.channels // heads])
    by_head = graph.op("Transpose", by_token, perm=[0, 2, 1, 3])
    queries, keys, values = (graph.op("Slice", by_head, [part * heads], [(part + 1) * heads], [1]) for part in range(3))
    shares = graph.op("Softmax", graph.op("MatMul", queries, graph.op("Transpose", keys, perm=[0, 1, 3, 2])))
    return graph.op("Transpose", graph.op("MatMul", shares, values), perm=[0, 2, 1, 3])


def _convnext_stem(graph: Builder, pixels: Value, network: Convolutional, weights: StageWeights, size: Sides) -> Value:
    rows = _dense(graph, _patches(graph, pixels, (*size, 3), network.patch), weights, "patches")
    return _maps(graph, _norm(graph, rows, weights, "norm"), network.stage_shape(*size, 0))


def _convnext_block(
    graph: Builder, maps: Value, network: Convolutional, stage: int, weights: StageWeights, size: Sides
) -> Value:
    before, shape = network.stage_shape(*size, stage - 1), network.stage_shape(*size, stage)
    channels = shape[2]
    if network.halves(stage):
        patches = _patches(graph, _standardised(graph, _rows(graph, maps, before[2]), before[2]), before, 2)
        maps = _maps(graph, _dense(graph, patches, weights, "halve"), shape)
    planes = graph.op("Transpose", maps, perm=[0, 3, 1, 2])
    filters = weights["filters.weight"], weights["filters.bias"]
    planes = graph.op("Conv", planes, *filters, group=channels, pads=[WINDOW // 2] * 4)
    rows = _rows(graph, graph.op("Transpose", planes, perm=[0, 2, 3, 1]), channels)
    change = _perceptron(graph, _standardised(graph, rows, channels), weights)
    return _maps(graph, graph.op("Add", _rows(graph, maps, channels), change), shape)


def _perceptron(graph: Builder, rows: Value, weights: StageWeights) -> Value:
    rows = _dense(graph, rows, weights, "expand")
    # GELU, spelt as onnxruntime recognises it: opset 18 has no such operator.
    gates = graph.op("Add", graph.op("Erf", graph.op("Div", rows, 2**0.5)), 1.0)
    return _dense(graph, graph.op("Mul", graph.op("Mul", rows, gates), 0.5), weights, "reduce")


def _dense(graph: Builder, rows: Value, weights: StageWeights, name: str) -> Value:
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return graph.op("Gemm", rows, graph.widened(weight) if weight.dtype == np.float16 else weight, bias)


def _patches(graph: Builder, maps: Value, shape: Triple, side: int) -> Value:
    """A row for each square of `side` cells."""
    _, width, channels = shape
    strips = graph.op("Reshape", maps, [-1, side, width // side, side * channels])
    return _rows(graph, graph.op("Transpose", strips, perm=[0, 2, 1, 3]), side * side * channels)


def _norm(graph: Builder, rows: Value, weights: StageWeights, name: str) -> Value:
    return graph.op("LayerNormalization", rows, weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon=_EPSILON)


def _standardised(graph: Builder, rows: Value, channels: int) -> Value:
    """A norm whose gain and offset are in the next layer."""
    return graph.op("LayerNormalization", rows, np.ones(channels, np.float32), epsilon=_EPSILON)


def _rows(graph: Builder, value: Value, channels: int) -> Value:
    return graph.op("Reshape", value, [-1, channels])


def _maps(graph: Builder, rows: Value, shape: Triple) -> Value:
    return graph.op("Reshape", rows, [-1, *shape])

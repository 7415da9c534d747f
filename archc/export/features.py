"""From pixels to rows of features, laid out as `archc.execution.features` does."""

from functools import cache

import numpy as np

from archc.export.builder import Builder, Value
from archc.export.layers import applied, filtered, triangle_code
from archc.model import Model
from archc.plan.graph import lower_head
from archc.plan.mirror import feature_pairs
from archc.plan.ops import Apply, Chain, ChannelMean, Code, Convolve, Mirror, Op


def features(graph: Builder, images: Value, model: Model) -> Value:
    @cache  # chains that start alike share their nodes
    def maps(chain: Chain) -> Value:
        if chain:
            return _after(graph, maps(chain[:-1]), chain[-1], model)
        centred = graph.op("Sub", images, np.array(model.scale.means)) if model.scale.means else images
        return graph.op("Transpose", graph.op("Mul", centred, model.scale.gains), perm=[0, 3, 1, 2])

    def rows(chain: Chain) -> Value:
        return graph.op("Flatten", graph.op("Transpose", maps(chain), perm=[0, 2, 3, 1]))

    head, even, odd = lower_head(model.architecture, model.input_shape), [], []
    for output in head.outputs:
        plain = rows(output.chain)
        if not model.architecture.flip:
            even.append(plain)
            continue
        if output.mirror is None:
            pairs = feature_pairs(output.layers, model.input_shape, output.shape)
            plain, mirrored = (graph.op("Gather", plain, columns, axis=1) for columns in pairs)
        else:
            mirrored = rows(output.mirror)
        even.append(graph.op("Add", plain, mirrored))
        if head.has_odd_part:
            odd.append(graph.op("Sub", plain, mirrored))
    return graph.op("Concat", *even, *odd, axis=1)


def _after(graph: Builder, maps: Value, op: Op, model: Model) -> Value:
    if isinstance(op, Mirror):
        return graph.op("Gather", maps, list(reversed(range(op.input.width))), axis=3)
    if isinstance(op, ChannelMean):
        return graph.op("ReduceMean", maps, [1])
    if isinstance(op, Apply):
        return applied(graph, maps, op.layer, op.input)
    assert isinstance(op, Convolve | Code)
    filters = model.banks[op.banks[0]]
    if isinstance(op, Convolve):
        return filtered(graph, maps, filters)
    assert filters.centroids is not None
    return triangle_code(graph, maps, filters.centroids)

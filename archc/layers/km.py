"""Km: an affine whitening of each patch, and then its triangle code against the centroids."""

import numpy as np

from archc.language import Bank, Shape
from archc.layers.affine import AffineKind, restored_filters
from archc.layers.kind import Banks, Weights
from archc.plan.ops import Code, Op, Product
from archc.solvers.filters import Filters
from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays


class KmKind(AffineKind):
    def folded(self, op: Product, banks: Banks) -> Filters:
        return _distances(banks[op.banks[0]], op.whitens) if isinstance(op, Code) else super().folded(op, banks)

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        if not isinstance(op, Code):
            return super().export(graph, maps, op, weights)
        centroids = weights.banks[op.banks[0]].centroids  # |z − c|² = |z|² − 2z·c + |c|²
        rest = graph.op("Conv", maps, -2 * centroids[..., None, None], np.square(centroids, dtype=float).sum(1))
        distances = graph.op("Sqrt", graph.op("Relu", graph.op("Add", graph.op("ReduceSumSquare", maps, [1]), rest)))
        return graph.op("Relu", graph.op("Sub", graph.op("ReduceMean", distances, [1]), distances))

    def restore(self, layer: Bank, input: Shape, stored: StoredArrays) -> Filters:
        dimension = layer.window_values(input.channels)
        centroids = stored.array("centroids", layer.filters, dimension)
        return restored_filters(layer, input, stored, (1, 1, dimension))._replace(centroids=centroids)


def _distances(km: Filters, whitens: bool) -> Filters:
    """Columns that give |c|² − 2z·c for each centroid c, then z, turned so that its columns are triangular."""
    assert km.centroids is not None
    dimension = km.centroids.shape[1]
    if whitens:
        size = len(km.weights)
        whitening, shift = km.weights.swapaxes(0, 1).reshape(dimension, -1).astype(float), km.bias.ravel()
    else:
        size, whitening, shift = 1, np.eye(dimension), np.zeros(dimension)
    # In the kernel's order of a window, x before y. whitening·turn = Rᵀ read backwards, which is upper triangular.
    turn = np.linalg.qr(whitening[::-1].T)[0][:, ::-1]
    columns = np.hstack([-2 * km.centroids.T, turn])
    weights, bias = whitening @ columns, shift @ columns
    weights[:, -dimension:] = np.triu(weights[:, -dimension:])
    bias[:-dimension] += np.square(km.centroids, dtype=float).sum(1)
    weights = weights.reshape(size, size, -1, len(bias)).swapaxes(0, 1)
    return Filters(weights, bias.reshape(1, 1, -1), km.floor if whitens else 0)

"""What the cells of one map look like in good images, and how far other cells lie from them."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy import ndarray

from archc.heads.classifiers import PacksWeights
from archc.kernels.neighbours import NEIGHBOURS, as_stored, nearest_squares
from archc.kernels.product import Right, as_right, product
from archc.language import Nearest
from archc.solvers.axes import principal_axes
from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays

_WHITENING = 0.25  # the power of its variance that divides an axis: halfway to a Mahalanobis distance
_FLOOR = 0.01  # of the channels' mean variance, added to that of each axis
_FROM_THE_MEAN = 0.01  # the weight of a cell's own squared length, which keeps a distance above its rounding error


@dataclass(frozen=True, eq=False)
class UsualCells(PacksWeights):
    mean: ndarray
    axes: ndarray  # channels × axes, orthonormal
    gains: ndarray  # for each axis, and last for what lies off them all
    points: ndarray  # the stored cells along the axes, times the gains, in float16

    @classmethod
    def of(cls, cells: ndarray, word: Nearest, gains: ndarray | None = None) -> "UsualCells":
        """From cells in a random order, of which the first are stored.

        With the `gains` of a fit on more cells, its distances are on the scale of that fit.
        """
        mean = cells.mean(0, np.float64).astype(np.float32)
        variances, axes = principal_axes(centred := cells - mean, word.axes if gains is None else len(gains) - 1)
        if not len(variances):
            variances, axes = np.ones(1, np.float32), np.eye(len(mean), 1, dtype=np.float32)
        if gains is None:
            gains = (variances + _FLOOR * variances.sum() / len(mean)) ** -_WHITENING
            gains /= np.sqrt(variances @ gains**2)  # float16 then holds the points, whatever the map's scale
            gains = np.append(gains, gains[-1] * (len(gains) < len(mean))).astype(np.float32)
        gains = gains[: len(variances) + 1]
        points = (centred[: word.cells] @ axes * gains[:-1]).astype(np.float16)
        return cls(mean, axes, gains, np.resize(points, (max(len(points), NEIGHBOURS), len(variances))))

    def distances(self, cells: ndarray) -> ndarray:
        """Of each row, whatever other rows come with it."""
        (axes, stored), centred = self._packed, cells - self.mean
        along = product(centred, axes)[:, : self.axes.shape[1]]
        points, off = along * self.gains[:-1], (_squares(centred) - _squares(along)) * self.gains[-1] ** 2
        squares = nearest_squares(points, stored, len(self.points)) + (1 + _FROM_THE_MEAN) * _squares(points) + off
        return np.sqrt(np.maximum(squares, 0))

    def export(self, graph: Builder, cells: Value) -> Value:
        def squares(rows: Value) -> Value:
            return graph.op("ReduceSumSquare", rows, [1], keepdims=0)

        along = graph.op("MatMul", centred := graph.op("Sub", cells, self.mean), self.axes)
        points, stored = graph.op("Mul", along, self.gains[:-1]), graph.widened(self.points)
        off = graph.op("Mul", graph.op("Sub", squares(centred), squares(along)), self.gains[-1] ** 2)
        apart = graph.op("Gemm", points, stored, squares(stored), alpha=-2.0, transB=1)
        nearest = graph.op("GatherElements", apart, graph.op("TopK", apart, [NEIGHBOURS], largest=0, outputs=2), axis=1)
        own = graph.op("Mul", squares(points), 1 + _FROM_THE_MEAN)
        total = graph.op("Sum", graph.op("ReduceMean", nearest, [1], keepdims=0), own, off)
        return graph.op("Sqrt", graph.op("Relu", total))

    def store(self, stem: str) -> dict[str, ndarray]:
        return {stem + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, channels: int, word: Nearest, stored: StoredArrays) -> "UsualCells":
        axes = stored.array("axes", channels, None)
        points = stored.array("points", None, axes.shape[1], dtype=np.float16)
        if not (0 < axes.shape[1] <= word.axes and NEIGHBOURS <= len(points) <= max(word.cells, NEIGHBOURS)):
            raise ValueError(f"its stored cells do not suit {word}")
        return cls(stored.array("mean", channels), axes, stored.array("gains", axes.shape[1] + 1), points)

    @cached_property
    def _packed(self) -> tuple[Right, Right]:
        return as_right(self.axes, np.float32), as_stored(self.points)


def _squares(rows: ndarray) -> ndarray:
    return np.einsum("ij,ij->i", rows, rows)

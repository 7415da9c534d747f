"""The classifier of `Nearest`: from the cells of a head's maps to one heat map."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.heads.mixing import Mixing
from archc.heads.usual_cells import UsualCells
from archc.language import Shape
from archc.plan.cell_sizes import heat_grid, word_of
from archc.plan.footprints import Footprints
from archc.plan.graph import Head
from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays

_BLUR = 0.4  # σ, in cells of the map


class _View(NamedTuple):
    """One chain's map: where it starts among the features, and how its cells are laid over the image."""

    usual: UsualCells
    shape: Shape
    start: int
    down: ndarray
    across: ndarray
    transposed: bool

    def distances(self, features: ndarray) -> ndarray:
        cells = features[:, self.start : self.start + self.shape.size].reshape(-1, self.shape.channels)
        laid = self.down @ self.usual.distances(cells).reshape(-1, *self.shape[:2]) @ self.across
        return (laid.swapaxes(1, 2) if self.transposed else laid).reshape(len(features), -1)

    def export(self, graph: Builder, features: Value) -> Value:
        cells = graph.op("Slice", features, [self.start], [self.start + self.shape.size], [1])
        distances = self.usual.export(graph, graph.op("Reshape", cells, [-1, self.shape.channels]))
        laid = graph.op("MatMul", self.down, graph.op("Reshape", distances, [-1, *self.shape[:2]]))
        laid = graph.op("MatMul", laid, self.across)
        return graph.op("Flatten", graph.op("Transpose", laid, perm=[0, 2, 1]) if self.transposed else laid)


@dataclass(frozen=True, eq=False)
class Distances:
    """Gives images × outputs × places: how far the cells at each place of the heat map lie from the usual ones."""

    head: Head  # as it was lowered
    usual: tuple[UsualCells, ...]  # for each output

    def __call__(self, features: ndarray) -> ndarray:
        return np.stack([sum(view.distances(features) for view in views) / len(views) for views in self._views], 1)

    def export(self, graph: Builder, features: Value) -> list[Value]:
        return [graph.op("Mean", *(view.export(graph, features) for view in views)) for views in self._views]

    @cached_property
    def _views(self) -> list[list[_View]]:
        return list(self._views_by_output())

    def _views_by_output(self) -> Iterator[list[_View]]:
        start, footprints = 0, partial(Footprints.of, grid=heat_grid(self.head))
        for output, usual in zip(self.head.outputs, self.usual, strict=True):
            yield [
                _View(usual, output.shape, start + n * output.shape.size, _blended(down), _blended(across).T, turned)
                for n, (down, across, turned) in enumerate(map(footprints, output.chains))
            ]
            start += len(output.chains) * output.shape.size


@dataclass(frozen=True, eq=False)
class Detector:
    distances: Distances
    mixing: Mixing

    def scores(self, features: ndarray, bits: int = 32) -> ndarray:
        """Each image's heat map, as one row. Always in float32."""
        return self.mixing(self.distances(features))

    def export(self, graph: Builder, features: Value) -> Value:
        return self.mixing.export(graph, self.distances.export(graph, features))

    def store(self) -> dict[str, ndarray]:
        stored = (usual.store(f"usual.{index}.") for index, usual in enumerate(self.distances.usual))
        return {name: array for own in stored for name, array in own.items()} | self.mixing._asdict()

    @classmethod
    def restore(cls, head: Head, outputs: int, stored: StoredArrays) -> "Detector":
        if tuple(stored.array("grid", 2, dtype=np.int64)) != heat_grid(head):
            raise ValueError("its heat map does not suit its architecture")
        usual = (
            UsualCells.restore(output.shape.channels, word_of(head), stored._replace(stem=f"usual.{index}."))
            for index, output in enumerate(head.outputs)
        )
        return cls(Distances(head, tuple(usual)), Mixing.restore(len(head.outputs), stored))


def _blended(footprints: ndarray) -> ndarray:
    """Places × cells, along one axis: the weights of the cells whose centres lie near each place."""
    cells, places = footprints.shape
    centres = footprints @ np.arange(places) / footprints.sum(1)
    pitch = np.ptp(centres) / max(cells - 1, 1)
    squares = np.square((np.arange(places)[:, None] - centres) / (_BLUR * max(pitch, 1)))
    weights = np.exp((squares.min(1, keepdims=True) - squares) / 2)
    weights[weights < 1e-6] = 0  # or they would make denormals, which are slow
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)

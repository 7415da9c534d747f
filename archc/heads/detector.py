"""The classifier of `Nearest`: from the cells of a head's maps to one heat map."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.heads.usual_cells import UsualCells
from archc.language import Shape
from archc.plan.cell_sizes import heat_grid, word_of
from archc.plan.footprints import Footprints
from archc.plan.graph import Head
from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays

_BLUR = 0.4  # σ, in cells of the map


class _View(NamedTuple):
    """One chain's map: where it lies among the features, and its share of the heat map, down·distances·across."""

    usual: UsualCells
    shape: Shape
    start: int
    down: ndarray
    across: ndarray
    transposed: bool


@dataclass(frozen=True, eq=False)
class Detector:
    """Its scores are the heat map, row by row: the mean over the maps of each cell's distance, in their `units`."""

    head: Head  # as it was lowered
    usual: tuple[UsualCells, ...]  # for each output
    units: ndarray  # the mean distance of good cells that were left out

    def scores(self, features: ndarray, bits: int = 32) -> ndarray:
        """Always in float32."""
        heat = np.zeros((len(features), *heat_grid(self.head)), np.float32)
        for usual, shape, start, down, across, transposed in self._views:
            distances = usual.distances(features[:, start : start + shape.size].reshape(-1, shape.channels))
            spread = down @ distances.reshape(-1, *shape[:2]) @ across
            heat += spread.swapaxes(1, 2) if transposed else spread
        return heat.reshape(len(heat), -1)

    def export(self, graph: Builder, features: Value) -> Value:
        parts = []
        for usual, shape, start, down, across, transposed in self._views:
            cells = graph.op("Slice", features, [start], [start + shape.size], [1])
            distances = usual.export(graph, graph.op("Reshape", cells, [-1, shape.channels]))
            spread = graph.op(
                "MatMul", graph.op("MatMul", down, graph.op("Reshape", distances, [-1, *shape[:2]])), across
            )
            parts.append(graph.op("Transpose", spread, perm=[0, 2, 1]) if transposed else spread)
        return graph.op("Flatten", graph.op("Sum", *parts))

    def store(self) -> dict[str, ndarray]:
        stored = (usual.store(f"usual.{index}.") for index, usual in enumerate(self.usual))
        return {name: array for own in stored for name, array in own.items()} | {"units": self.units}

    @classmethod
    def restore(cls, head: Head, outputs: int, stored: StoredArrays) -> "Detector":
        word, units = word_of(head), stored.array("units", len(head.outputs))
        if (units <= 0).any() or tuple(stored.array("grid", 2, dtype=np.int64)) != heat_grid(head):
            raise ValueError("its heat map does not suit its architecture")
        usual = (
            UsualCells.restore(output.shape.channels, word, stored._replace(stem=f"usual.{index}."))
            for index, output in enumerate(head.outputs)
        )
        return cls(head, tuple(usual), units)

    @cached_property
    def _views(self) -> list[_View]:
        return list(self._each_view())

    def _each_view(self) -> Iterator[_View]:
        start, grid = 0, heat_grid(self.head)
        for output, usual, unit in zip(self.head.outputs, self.usual, self.units, strict=True):
            weight = 1 / (unit * np.float32(len(self.usual) * len(output.chains)))
            for chain in output.chains:
                down, across, transposed = Footprints.of(chain, grid)
                yield _View(usual, output.shape, start, weight * _blended(down), _blended(across).T, transposed)
                start += output.shape.size


def _blended(footprints: ndarray) -> ndarray:
    """Places × cells, along one axis: the weights of the cells whose centres lie near each place."""
    cells, places = footprints.shape
    centres = footprints @ np.arange(places) / footprints.sum(1)
    pitch = np.ptp(centres) / max(cells - 1, 1)
    squares = np.square((np.arange(places)[:, None] - centres) / (_BLUR * max(pitch, 1)))
    weights = np.exp((squares.min(1, keepdims=True) - squares) / 2)
    weights[weights < 1e-6] = 0  # or they would make denormals, which are slow
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)

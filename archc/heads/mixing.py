"""One heat map from those of several networks, each of which may be the only one to see a defect."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays

_POWER = 8  # of the mean: nearly the highest, yet the others still order the places
_LEAST_DISTANCE = 1e-3
_SPREADS = 0.02, 0.5  # relative. Few images can make one seem far smaller or larger


class Mixing(NamedTuple):
    """Brings each network's distances to one scale, on which good images peak at about 1 and vary alike."""

    slopes: ndarray
    offsets: ndarray

    @classmethod
    def of(cls, distances: ndarray) -> "Mixing":
        """From images × networks × places, of good images that were left out."""
        peaks = distances.max(2)
        usual = np.maximum(np.median(peaks, 0), np.float32(_LEAST_DISTANCE))
        spreads = np.abs(peaks / usual - 1).mean(0).clip(*_SPREADS)
        shares = spreads.min() / spreads
        return cls(shares / usual, 1 - shares)

    def __call__(self, distances: ndarray) -> ndarray:
        heats = [distances[:, n] * self.slopes[n] + self.offsets[n] for n in range(len(self.slopes))]
        highest = reduce(np.maximum, heats, np.float32(_LEAST_DISTANCE))  # so that no power overflows
        return highest * (sum((heat / highest) ** _POWER for heat in heats) / len(heats)) ** (1 / _POWER)

    def export(self, graph: Builder, distances: list[Value]) -> Value:
        heats = [graph.op("Add", graph.op("Mul", own, a), b) for own, a, b in zip(distances, *self, strict=True)]
        highest = graph.op("Max", *heats, _LEAST_DISTANCE)
        powers = (graph.op("Pow", graph.op("Div", heat, highest), _POWER) for heat in heats)
        return graph.op("Mul", highest, graph.op("Pow", graph.op("Mean", *powers), 1 / _POWER))

    @classmethod
    def restore(cls, networks: int, stored: StoredArrays) -> "Mixing":
        mixing = cls(*(stored.array(name, networks) for name in cls._fields))
        if (mixing.slopes <= 0).any() or (mixing.offsets < 0).any():
            raise ValueError("its networks' weights are out of range")
        return mixing

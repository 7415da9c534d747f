"""The statistics that are gathered from stored features."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from archc.execution import sampling
from archc.execution.shard import Shard, Totals
from archc.plan.graph import Head
from archc.plan.sizes import FEATURE_BLOCK

_CACHED_VALUES = 1 << 19  # features that are still in cache when they are read a second time


@dataclass(frozen=True, eq=False)
class FeatureTask:
    head: Head

    @property
    def block(self) -> int:
        return FEATURE_BLOCK

    def rows(self, shard: Shard) -> ndarray:
        return np.arange(len(shard.labels))

    def _parts(self, rows: ndarray, width: int) -> list[slice]:
        step = max(64, _CACHED_VALUES // width)
        return [slice(start, start + step) for start in range(0, len(rows), step)]


class Moments(FeatureTask):
    """Each feature's sum and sum of squares."""

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        features, moments = shard.stores[self.head].read(rows), np.zeros((2, self.head.features))
        for part in self._parts(rows, self.head.features):
            origin = features[part][0].astype(np.float64)  # small offsets from a row keep their digits in float32
            offsets = features[part] - features[part][0]
            total, squares = offsets.sum(0), np.einsum("ij,ij->j", offsets, offsets)
            moments += total + len(offsets) * origin, squares + origin * (2 * total + len(offsets) * origin)
        return {"moments": moments}


@dataclass(frozen=True, eq=False)
class Sample(FeatureTask):
    """Collects about this share of the rows."""

    seed: int
    share: float

    def rows(self, shard: Shard) -> ndarray:
        return np.flatnonzero(sampling.chosen(self.seed, shard.numbers, self.share))

    @property
    def block(self) -> int:
        return 256

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        return shard.to_collect(rows, features=np.array(shard.stores[self.head].read(rows)))

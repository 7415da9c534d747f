"""The statistics that are gathered from stored features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.classifiers import Embedding
from archc.execution import sampling
from archc.execution.shard import Shard, Totals
from archc.kernels.narrow import add_products, as_vectors, empty_vectors, row_dots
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


class Voter(NamedTuple):
    """A linear classifier on some of the features."""

    first: int  # of those features
    weights: ndarray  # as `as_vectors` gives them
    bias: ndarray


@dataclass(frozen=True, eq=False)
class Gradient(FeatureTask):
    """The voters' losses, summed, and each one's gradients. Validation images are scored instead, unless they count."""

    voters: tuple[Voter, ...]
    logistic: bool  # or else squared error
    with_held_out: bool
    left_out: ndarray | None = None  # by number: images, and their shifted copies, that are scored instead too

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        features, labels = shard.stores[self.head].read(rows), shard.labels[rows]
        counted, classes = self.with_held_out | ~shard.held_out[rows], len(self.voters[0].bias)
        if self.left_out is not None:
            counted &= ~self.left_out[shard.numbers[rows] % len(self.left_out)]
        totals: Totals = {"loss": np.zeros(()), "bias": np.zeros((len(self.voters), classes))}
        mean_scores = np.zeros((len(rows), classes), np.float32)
        for index, (first, weights, bias) in enumerate(self.voters):
            gradient = empty_vectors(*weights.shape)
            for part in self._parts(rows, weights.shape[1]):
                block = features[part]
                scores = row_dots(block, weights, classes, first) + bias
                losses, errors = (_cross_entropy if self.logistic else _squared_error)(scores, labels[part])
                errors *= counted[part, None]
                add_products(block, combinations=(as_vectors(errors, len(errors)), gradient), first=first)
                mean_scores[part] += scores / len(self.voters)
                totals["loss"] += losses[counted[part]].sum(dtype=float)
                totals["bias"][index] += errors.sum(0)
            totals[index] = gradient[:classes]
        return totals | shard.to_collect(rows, ~counted, scores=mean_scores[~counted], labels=labels[~counted])


@dataclass(frozen=True, eq=False)
class Embed(Sample):
    """Collects their points and labels instead, and whether each is held out."""

    embedding: Embedding

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        points = self.embedding(shard.stores[self.head].read(rows), 16).astype(np.float16)
        return shard.to_collect(rows, points=points, labels=shard.labels[rows], held_out=shard.held_out[rows])


def _cross_entropy(scores: ndarray, labels: ndarray) -> tuple[ndarray, ndarray]:
    """Each row's loss, and its gradient by the scores."""
    truth = np.arange(len(labels)), labels
    shifted = np.maximum(scores - scores.max(1, keepdims=True), -60)  # smaller odds are denormal, and slow
    errors = np.exp(shifted)
    totals = errors.sum(1)
    errors /= totals[:, None]
    errors[truth] -= 1
    return np.log(totals) + scores.max(1) - scores[truth], errors


def _squared_error(scores: ndarray, labels: ndarray) -> tuple[ndarray, ndarray]:
    errors = scores.copy()
    errors[np.arange(len(labels)), labels] -= 1
    return np.square(errors).sum(1) / 2, errors

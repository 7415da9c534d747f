"""The loss of linear classifiers on stored features, and its gradient."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.execution.feature_tasks import FeatureTask
from archc.execution.shard import Shard, Totals
from archc.kernels.narrow import add_products, as_vectors, empty_vectors, row_dots


class Member(NamedTuple):
    """A linear classifier on some of the features."""

    first: int  # of those features
    weights: ndarray  # as `as_vectors` gives them
    bias: ndarray


@dataclass(frozen=True, eq=False)
class Gradient(FeatureTask):
    """The members' losses, summed, and each one's gradients. Images that do not count are scored instead."""

    members: tuple[Member, ...]
    logistic: bool  # or else squared error
    with_held_out: bool
    weights: ndarray  # of the images, by number; shifted copies have their original's
    left_out: ndarray | None = None  # by number: images, and their shifted copies, that are scored instead too
    table: ndarray | None = None  # by number: what the squared error aims at, if not the classes' indicators

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        features, labels = shard.stores[self.head].read(rows), shard.labels[rows]
        truth = labels if self.table is None else self.table[shard.numbers[rows] % len(self.table)]
        counted, classes = self.with_held_out | ~shard.held_out[rows], len(self.members[0].bias)
        if self.left_out is not None:
            counted &= ~self.left_out[shard.numbers[rows] % len(self.left_out)]
        shares = counted * self.weights[shard.numbers[rows] % len(self.weights)]
        totals: Totals = {"loss": np.zeros(()), "bias": np.zeros((len(self.members), classes))}
        mean_scores = np.zeros((len(rows), classes), np.float32)
        for index, (first, weights, bias) in enumerate(self.members):
            gradient = empty_vectors(*weights.shape)
            for part in self._parts(rows, weights.shape[1]):
                block = features[part]
                scores = row_dots(block, weights, classes, first) + bias
                losses, errors = (_cross_entropy if self.logistic else _squared_error)(scores, truth[part])
                errors *= shares[part, None]
                add_products(block, combinations=(as_vectors(errors, len(errors)), gradient), first=first)
                mean_scores[part] += scores / len(self.members)
                totals["loss"] += (losses * shares[part]).sum(dtype=float)
                totals["bias"][index] += errors.sum(0)
            totals[index] = gradient[:classes]
        return totals | shard.to_collect(rows, ~counted, scores=mean_scores[~counted])


def _cross_entropy(scores: ndarray, labels: ndarray) -> tuple[ndarray, ndarray]:
    """Each row's loss, and its gradient by the scores."""
    truth = np.arange(len(labels)), labels
    shifted = np.maximum(scores - scores.max(1, keepdims=True), -60)  # smaller odds are denormal, and slow
    errors = np.exp(shifted)
    totals = errors.sum(1)
    errors /= totals[:, None]
    errors[truth] -= 1
    return np.log(totals) + scores.max(1) - scores[truth], errors


def _squared_error(scores: ndarray, truth: ndarray) -> tuple[ndarray, ndarray]:
    errors = scores - (truth if truth.ndim == 2 else truth[:, None] == np.arange(scores.shape[1]))
    return np.square(errors).sum(1) / 2, errors

"""The map from features to the unit vectors that a kernel compares."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from archc.execution.feature_tasks import Sample
from archc.execution.shard import Shard, Totals
from archc.heads.classifiers import Embedding
from archc.heads.features import Features
from archc.language import Kernel
from archc.plan.sizes import embedding_rows
from archc.solvers.axes import principal_axes

# Added to the variance along each axis, so that only those that stand well above the sample's noise are evened out.
_WHITENING_FLOOR, _NOISE_MULTIPLE = 1.5, 3.5
_ODD_WEIGHT = 0.6  # what a mirror negates is mostly pose, which says less about the class
USUAL_BLOCK_WEIGHT = 0.3  # its mean squared length, as a share of the first block's


@dataclass(frozen=True, eq=False)
class Embed(Sample):
    """Collects their points and labels instead, and whether each is held out."""

    embedding: Embedding

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        points = self.embedding(shard.stores[self.head].read(rows), 16).astype(np.float16)
        return shard.to_collect(rows, points=points, labels=shard.labels[rows], held_out=shard.held_out[rows])


def fit_embedding(features: Features) -> tuple[Embedding, ndarray]:
    """With the block of each axis. A block has axes of its own, or a few telling features would drown among many."""
    head, classifier = features.head, features.head.architecture.classifier
    assert isinstance(classifier, Kernel)
    mean, factor = features.standardisation()
    rows = embedding_rows(features.problem.images, head.features, classifier.axes)
    sample, blocks = features.standardised_sample(rows, mean, factor), np.repeat(head.blocks, head.widths)

    def projection(first: int, block: int, count: int, weight: float) -> tuple[ndarray, float]:
        """And the mean squared length of what it gives."""
        own = np.flatnonzero(blocks == block)
        variances, axes = principal_axes(sample.take(first + own, 1), count)
        floor = _WHITENING_FLOOR + _NOISE_MULTIPLE * len(axes) / len(sample)
        matrix = np.zeros((len(blocks), axes.shape[1]), np.float32)
        matrix[own] = weight * (factor[first + own, None] * axes / np.sqrt(variances + np.float32(floor)))
        return matrix, weight**2 * float((variances / (variances + floor)).sum())

    sides = [(0, classifier.axes, 1.0), (len(blocks), -(-classifier.axes // 2), _ODD_WEIGHT)][: head.sides]
    found = [[projection(first, b, *rest) for b in range(max(head.blocks) + 1)] for first, *rest in sides]  # type: ignore[arg-type]
    lengths = np.sum([[length for _, length in side] for side in found], 0)
    gains = np.sqrt(np.r_[1, USUAL_BLOCK_WEIGHT * (lengths[0] or 1) / (lengths[1:] + 1e-20)], dtype=np.float32)
    even, *odd = (np.hstack([gain * matrix for gain, (matrix, _) in zip(gains, side, strict=True)]) for side in found)
    block_of_axis = [block for side in found for block, (matrix, _) in enumerate(side) for _ in matrix.T]
    return Embedding(mean, even, odd[0] if odd else np.zeros((0, 0), np.float32)), np.array(block_of_axis, np.intp)

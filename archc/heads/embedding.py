"""The map from features to the unit vectors that a kernel compares."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy import ndarray

from archc.execution.feature_tasks import Sample
from archc.execution.shard import Shard, Totals
from archc.heads.classifiers import Embedding
from archc.heads.columns import Columns
from archc.heads.features import Features
from archc.language import Kernel
from archc.plan.sizes import embedding_rows
from archc.solvers.axes import principal_axes

_NOISE_MULTIPLE = 3.5  # in the floor, so that only axes that stand well above the sample's noise are evened out
_SPARE_AXES = 128
_ODD_WEIGHT = 0.6  # what a mirror negates is mostly pose, which says less about the class


@dataclass(frozen=True, eq=False)
class Embed(Sample):
    """Collects their points instead, and whether each is held out."""

    embedding: Embedding

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        points = self.embedding(shard.stores[self.head].read(rows), 16).astype(np.float16)
        return shard.to_collect(rows, points=points, held_out=shard.held_out[rows])


def fit_embedding(features: Features) -> Embedding:
    """A block has axes of its own, or a few telling features would drown among many. All come out equally long."""
    head, classifier = features.head, features.head.architecture.classifier
    assert isinstance(classifier, Kernel)
    mean, factor = features.standardisation
    rows = embedding_rows(features.problem.images, head.features, classifier.axes)
    sample, count = features.standardised_sample(rows, mean, factor), len(head.blocks)
    matrices, lengths = [], np.zeros(count)
    for index, (start, stop) in enumerate(pairwise(accumulate(head.blocks * head.sides, initial=0))):
        most, weight = (classifier.axes, 1.0) if index < count else (-(-classifier.axes // 2), _ODD_WEIGHT)
        variances, axes = principal_axes(np.ascontiguousarray(sample[:, start:stop]), most)
        floor = features.targets.whitening_floor + _NOISE_MULTIPLE * len(axes) / len(sample)
        if isinstance(features.targets, Columns) and len(sample) <= most:
            variances, axes = _with_the_rest(variances, axes, features.seed)
        matrices.append(weight * (factor[start:stop, None] * axes / np.sqrt(variances + np.float32(floor))))
        lengths[index % count] += weight**2 * (variances / (variances + floor)).sum()
    gains = np.sqrt((lengths[0] or 1) / np.where(lengths > 0, lengths, 1), dtype=np.float32)
    return Embedding(mean, tuple(matrices[:count]), tuple(matrices[count:])).scaled(gains)


def _with_the_rest(variances: ndarray, axes: ndarray, seed: int) -> tuple[ndarray, ndarray]:
    """Adds random axes that measure how far a point lies off the others.

    Few training images lie wholly on their own axes. A new one would lose length, and then seem more like them all
    than one that is left out does, whose scores set the intervals and thresholds.
    """
    spare = len(axes) - len(variances)
    draws = np.random.default_rng(seed).standard_normal((len(axes), min(spare, _SPARE_AXES)), np.float32)
    rest = np.linalg.qr(draws - axes @ (axes.T @ draws))[0] * np.float32(spare / max(draws.shape[1], 1)) ** 0.5
    return np.pad(variances, (0, rest.shape[1])), np.hstack([axes, rest])

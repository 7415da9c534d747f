"""The unfamiliar flag without any one image's sketch."""

import numpy as np
from numpy import ndarray

from archc.heads.familiarity import Familiarity, References
from archc.solvers.novelty import distances_from, limit_of

_TOGETHER, _FOLDS = 3, 5


def blurred(familiarity: Familiarity) -> Familiarity | None:
    """Each reference is the mean of a few old ones, and the limit is set anew. None if those are too few."""
    sketches, textures, groups, _, counts = familiarity.references
    folds, left_out = groups % _FOLDS, np.zeros(len(groups))
    if len(groups) - np.bincount(folds).max() < _TOGETHER:
        return None
    for fold in np.unique(folds):
        left_out[folds == fold] = distances_from(_means(sketches[folds != fold]), sketches[folds == fold])
    means = _means(sketches)
    count, (contrast, roughness) = len(means), textures.T
    # Only the textures' extremes and quantiles matter.
    rows = np.argsort(roughness / np.maximum(contrast, 1e-30))[np.linspace(len(groups) - 1, 0, count).astype(int)]
    kept = textures[np.r_[rows[:-1], contrast.argmin()] if count > 1 else rows]
    references = References(
        means, kept, np.arange(count, dtype=np.int32), np.zeros(count, np.uint64), np.ones(count, np.float32)
    )
    return Familiarity(familiarity.sketcher, references, limit_of(left_out, counts))


def _means(sketches: ndarray) -> ndarray:
    """Of neighbours, from the outermost in."""
    left, means = sketches.astype(np.float32), []
    while len(left):
        order = np.argsort(np.square(left - left[np.square(left).sum(1).argmax()]).sum(1), kind="stable")
        nearest, others = np.split(order, [_TOGETHER if len(left) >= 2 * _TOGETHER else len(left)])
        means.append(left[nearest].mean(0))
        left = left[others]
    return np.array(means, np.float16)

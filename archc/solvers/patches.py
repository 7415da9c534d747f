"""Banks that need no labels: random filters, and k-means on normalised, whitened patches (Coates et al., 2011)."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from archc.kernels.rows import add_to_groups
from archc.language import Bank, FlooredWk
from archc.plan.sizes import ATOM_ROUNDS, K_MEANS_BLOCK, K_MEANS_ROUNDS
from archc.solvers.filters import Filters
from archc.solvers.windows import WindowSample, as_filters, distinct_rows, unit_rows
from archc.support.threads import blas_threads, in_order
from archc.support.units import spans

# Added to a patch's variance, for a map whose spread is 64, as that of photographs on 0–255 is.
_KM_FLOOR, _WK_FLOOR = 10, 400
_ZCA_FLOOR, _COLOUR_WK_ZCA_FLOOR = 0.1, 0.01  # most directions of colour are faint, and yet telling
_RANDOM_LIMIT = 0.05


def random_filters(bank: Bank, sample: WindowSample) -> Filters:
    weights = sample.random.uniform(-_RANDOM_LIMIT, _RANDOM_LIMIT, (sample.windows.shape[1], bank.filters))
    return as_filters(bank, weights, np.zeros(bank.filters), None)


def centroid_filters(bank: Bank, sample: WindowSample) -> Filters:
    patches, _, random, threads = sample
    floor = _normalise(patches, _KM_FLOOR)
    zca, shift = _whitening(patches, _ZCA_FLOOR)
    points = np.ones((len(patches), len(zca) + 1), np.float32)  # the last column counts, and carries a bias
    np.matmul(patches, zca, out=points[:, :-1])
    points[:, :-1] += shift
    centroids = distinct_rows(points, bank.filters, random)[:, :-1]
    for _ in range(K_MEANS_ROUNDS):
        closeness = np.vstack([centroids.T, -np.square(centroids).sum(1) / 2])
        sums = _cluster_sums(points, closeness, _nearest, threads)
        centroids = np.where(sums[:, -1:] > 0, sums[:, :-1] / np.maximum(sums[:, -1:], 1), centroids)
    return Filters(zca.reshape(bank.size, bank.size, -1, len(zca)), shift.reshape(1, 1, -1), floor, centroids)


def atom_filters(bank: Bank, sample: WindowSample) -> Filters:
    """Spherical k-means, blind to sign, scaled to outputs of unit variance."""
    patches, mirror, random, threads = sample
    floor, count = _normalise(patches, bank.floor if isinstance(bank, FlooredWk) else _WK_FLOOR), bank.filters
    if mirror is not None:
        patches[::2], count = patches[::2, mirror], count // 2
    grey = patches.shape[1] == bank.window_values(1)
    zca, shift = _whitening(patches, _ZCA_FLOOR if grey else _COLOUR_WK_ZCA_FLOOR)
    points = patches @ zca + shift
    atoms = unit_rows(distinct_rows(points, count, random))
    for _ in range(ATOM_ROUNDS):
        atoms = unit_rows(atoms + _cluster_sums(points, atoms.T, _best_aligned, threads))
    atoms /= np.std(points[:10_000] @ atoms.T) or 1
    return as_filters(bank, zca @ atoms.T, shift @ atoms.T, mirror, floor)


def _normalise(patches: ndarray, usual_floor: float) -> float:
    """In place. Returns what was added to each variance."""
    means = patches.mean(1, keepdims=True)
    patches -= means
    variances = np.einsum("ij,ij->i", patches, patches)[:, None] / patches.shape[1]
    map_variance = variances.mean(dtype=float) + means.var(dtype=float)
    floor = np.float32(usual_floor / 64**2 * map_variance) or np.float32(1)
    patches /= np.sqrt(variances + floor)
    return float(floor)


def _whitening(patches: ndarray, floor: float) -> tuple[ndarray, ndarray]:
    """Z and b, such that patches·Z + b is white."""
    mean = patches.mean(0, dtype=float)
    values, vectors = np.linalg.eigh(patches.T @ patches / len(patches) - np.outer(mean, mean))
    zca = vectors / np.sqrt(np.maximum(values, 0) + floor) @ vectors.T
    return zca.astype(np.float32), (-mean @ zca).astype(np.float32)


def _nearest(scores: ndarray) -> tuple[ndarray, ndarray]:
    return scores.argmax(1), np.ones(len(scores), np.float32)


def _best_aligned(scores: ndarray) -> tuple[ndarray, ndarray]:
    best = np.abs(scores).argmax(1)
    return best, scores[np.arange(len(scores)), best]


def _cluster_sums(
    points: ndarray, scoring: ndarray, assign: Callable[[ndarray], tuple[ndarray, ndarray]], threads: int
) -> ndarray:
    """Each cluster's sum of points. From points·scoring, `assign` gives each point's cluster and weight."""
    sums = np.zeros((scoring.shape[1], points.shape[1]), np.float32)
    blocks = [points[span] for span in spans(len(points), K_MEANS_BLOCK)]
    with blas_threads(1):
        assignments = in_order(lambda block: assign(block @ scoring), blocks, threads)
        for block, (clusters, weights) in zip(blocks, assignments, strict=True):
            add_to_groups(block, weights, clusters, sums)
    return sums

"""How little some reference points say about another: the variance of a Gaussian process that has seen them.

Near the references it grows as a Mahalanobis distance does, and far from them as the distance to the nearest.
"""

from statistics import NormalDist

import numpy as np
from numpy import ndarray
from scipy import linalg

RATE = 0.3  # of the kernel exp(−RATE·distance²), for points that typically lie at 1 from their mean
LEAST_EXPLAINED = 1e-12
_NOISE = 0.01
_FLAGGED_SHARE = 0.007  # of images like the references: low enough that a set's own share seldom passes 2%


def inverse_root(references: ndarray) -> ndarray:
    """The upper triangular matrix that takes a point's kernel values to a vector whose squares sum to 1 − variance."""
    matrix = _kernel(references, references) + _NOISE * np.eye(len(references))
    return linalg.lapack.dtrtri(linalg.cholesky(matrix, check_finite=False))[0]


def distances(explained: ndarray) -> ndarray:
    """From 1 − variance."""
    return -np.log(np.maximum(explained, LEAST_EXPLAINED))


def distances_from(references: ndarray, points: ndarray) -> ndarray:
    return distances(np.square(_kernel(points, references) @ inverse_root(references)).sum(1))


def left_out_distances(references: ndarray, groups: ndarray) -> ndarray:
    """Of each reference from those outside its group."""
    root = inverse_root(references)
    variances = 1 / np.square(root).sum(1)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        own = root[groups == group]
        variances[groups == group] = np.linalg.inv(own @ own.T).diagonal()
    return distances(1 + _NOISE - variances)


def limit_of(left_out: ndarray, counts: ndarray) -> float:
    """The distance that few new points pass. Each reference stands for `counts` points.

    Few references show little of the tail, so it is taken to be at least as long as a log-normal one.
    """
    shares = 0.5, NormalDist().cdf(1), 1 - _FLAGGED_SHARE
    logs = np.log(np.maximum(left_out, _NOISE))
    middle, high, highest = np.quantile(logs, shares, weights=counts, method="inverted_cdf")
    tail = middle + (high - middle) * NormalDist().inv_cdf(1 - _FLAGGED_SHARE)
    return float(np.exp(max(highest, tail) if len(left_out) * _FLAGGED_SHARE < 2 else highest))


def _kernel(points: ndarray, others: ndarray) -> ndarray:
    points, others = points.astype(np.float64), others.astype(np.float64)
    return np.exp(RATE * (2 * points @ others.T - np.square(others).sum(1) - np.square(points).sum(1)[:, None]))

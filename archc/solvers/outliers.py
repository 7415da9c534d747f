"""Which of a set's own points stand out."""

from statistics import NormalDist

import numpy as np
from numpy import ndarray

from archc.support.units import spans

_NEIGHBOUR = 8  # so that a few outliers of one kind do not vouch for each other
_SPREADS = 2.5
_LEAST_RATIO = 1.5  # of squared distances, to the median
_MOST_REFERENCES, _BLOCK = 4000, 1024


def oddness(points: ndarray, groups: ndarray) -> ndarray:
    """The distance to the 8th nearest of other groups' points, over the limit that few of a set's points pass."""
    firsts = np.unique(groups, return_index=True)[1]
    # Few groups are kinds, such as hospitals, and many are pictures, each of which has one voice.
    rows = firsts if len(firsts) > len(points) / 2 else np.arange(len(points))
    rows = np.random.default_rng(0).permutation(np.sort(rows))[:_MOST_REFERENCES]
    references, rank = points[rows].astype(np.float32), min(_NEIGHBOUR - 1, len(rows) // 10)
    lengths, squares = np.square(references).sum(1), np.empty(len(points))
    for span in spans(len(points), _BLOCK):
        block = points[span].astype(np.float32)
        apart = np.where(groups[span, None] == groups[rows], np.inf, lengths - 2 * block @ references.T)
        squares[span] = np.partition(apart, rank)[:, rank] + np.square(block).sum(1)
    if not (judged := np.isfinite(squares)).any():
        return np.zeros(len(points))
    logs = np.log(np.maximum(squares, 1e-6))
    middle, high = np.quantile(logs[judged], [0.5, NormalDist().cdf(1)])
    limit = middle + max(_SPREADS * (high - middle), np.log(_LEAST_RATIO))
    return np.where(judged, np.exp((logs - limit) / 2), 0)

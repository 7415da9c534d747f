"""Which of a set's own images stand out."""

from statistics import NormalDist

import numpy as np
from numpy import ndarray

_SPREADS = 3.0


def outlying(novelty: ndarray) -> ndarray:
    """The rows, the oddest first."""
    logs = np.log(np.maximum(novelty, 1e-6))
    middle, high = np.quantile(logs, [0.5, NormalDist().cdf(1)])
    order = np.argsort(-novelty, kind="stable")
    return order[logs[order] > min(0, middle + _SPREADS * (high - middle))]

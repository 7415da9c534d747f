"""How well columns of predictions match columns of targets."""

import numpy as np
from numpy import ndarray

from archc.solvers.separation import Separation


def r2(values: ndarray, truth: ndarray) -> ndarray:
    """The share of each column's variance that is explained. A constant one has 1 if it is met, and else 0."""
    deviations = truth - truth[0]
    deviations = deviations - deviations.mean(0)
    errors, reach = values - truth, np.abs(deviations).max(0)
    unit = np.where(reach > 0, reach, 1)  # so that no square overflows
    missed, total = (np.square(own / unit).sum(0) for own in (errors, deviations))
    return np.where(reach > 0, 1 - missed / np.maximum(total, 1), ~errors.any(0))


def average_precisions(scores: ndarray, truth: ndarray) -> ndarray:
    """Of each column; NaN for one without positives. Equal scores are taken together."""

    def of_column(own: ndarray, present: ndarray) -> float:
        return Separation.of(own, present).average_precision if present.any() else np.nan

    return np.array(list(map(of_column, scores.T, truth.T.astype(bool))))

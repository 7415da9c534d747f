"""Classes for images that have numbers or several labels. They stratify samples and splits, and feed a Fisher `C`."""

import numpy as np
from numpy import ndarray

_MOST_HALVINGS = 4
_FEWEST_IN_BIN, _FEWEST_WITH_LABEL = 10, 5


def bins_of(values: ndarray, training: int) -> ndarray:
    """Up to 16 bins that share the first `training` rows about evenly. The columns take turns to halve them."""
    bins, columns = np.zeros(len(values), np.int64), values.shape[1]
    for halving in range(np.clip((training // _FEWEST_IN_BIN).bit_length() - 1, 1, _MOST_HALVINGS)):
        upper = np.zeros(len(values), bool)
        for rows in (bins == number for number in np.unique(bins)):
            known = values[:training][rows[:training]]
            for column in np.roll(np.arange(columns), -halving):
                if (cut := _middle(known[:, column])) is not None:
                    upper[rows] = values[rows, column] >= cut
                    break
        bins = 2 * bins + upper
    return np.unique(bins, return_inverse=True)[1]


def _middle(values: ndarray) -> float | None:
    """The least of the upper half, with equal values on one side."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[1 + np.abs(2 * np.cumsum(counts)[:-1] - len(values)).argmin()] if len(distinct) > 1 else None


def rarest_labels(marks: ndarray, training: int) -> ndarray:
    """Each row's rarest label, by the first `training` rows, among the 15 commonest. Rows with none are a class too.

    A label that is too rare to be a class, or that all rows have, comes last.
    """
    counts = marks[:training].sum(0)
    order = np.lexsort((counts, counts < _FEWEST_WITH_LABEL, counts == training))
    order = order[counts[order] > 0]
    if len(order) >= 2**_MOST_HALVINGS:
        usable = order[(counts[order] >= _FEWEST_WITH_LABEL) & (counts[order] < training)]
        order = (usable if len(usable) else order)[1 - 2**_MOST_HALVINGS :]
    ordered = np.column_stack([marks[:, order], np.ones(len(marks), bool)])
    return np.append(order, marks.shape[1])[ordered.argmax(1)]

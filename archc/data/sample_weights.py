"""How much each training image counts."""

from typing import Any

import numpy as np
from numpy import ndarray

from archc.data.arrays import format_shape
from archc.data.dataset import Split
from archc.data.splits import numbered
from archc.errors import DataError

_MOST_EVEN_RATIO = 2  # between two classes' mean weights
_MOST_REPEATED_ROWS = 1000  # or twice the images; more would only take time


def weighted(split: Split, given: Any) -> tuple[Split, ndarray | None]:
    """Without the images of no weight, and with the others' weights unless those are all alike.

    Small whole weights become repeats, so that they give exactly what repeating the images does.
    """
    if given is None:
        return split, None
    try:
        weights = np.asarray(given, float)
    except (TypeError, ValueError):
        raise DataError("sample_weight must be numbers") from None
    if weights.shape not in ((), (len(split),)):
        raise DataError(f"there are {len(split):,} images, but sample_weight is {format_shape(weights.shape)}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise DataError("each sample_weight must be a finite number from 0")
    if not weights.any():
        raise DataError("every sample_weight is zero")
    rows = np.flatnonzero(np.broadcast_to(weights, len(split)))
    if weights.ndim == 0 or np.ptp(weights[rows]) == 0:
        return split.take(rows), None
    if not (weights % 1).any() and weights.sum() <= max(_MOST_REPEATED_ROWS, 2 * len(split)):
        return split.take(np.repeat(rows, weights[rows].astype(int))), None
    return split.take(rows), weights[rows] / weights.max()


def favour_a_class(labels: ndarray, weights: Any) -> bool:
    """Of weights that `weighted` has passed."""
    weights = np.broadcast_to(np.asarray(1 if weights is None else weights, float), len(labels))
    codes = numbered(labels[weights > 0])
    means = np.bincount(codes, weights[weights > 0]) / np.bincount(codes)
    return bool(means.max() > _MOST_EVEN_RATIO * means.min())

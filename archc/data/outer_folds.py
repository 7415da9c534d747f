"""Where a data set has no test split: the parts of its training images that stand in for one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data.grouping import GroupedSplit
from archc.data.splits import dominant, folds, holdout

_FOLDS = 5
_FEWEST_FOR_ONE_SPLIT = 1000  # a fifth of fewer gives an interval too wide to be of use
_MOST_SCORED = 10_000


class OuterFold(NamedTuple):
    """A fit that never sees the rows that it is scored on, their repeats or their groups."""

    splits: list[GroupedSplit]  # the training split, and any validation split
    scored: ndarray  # rows of the whole training split


def cross_validates(images: int) -> bool:
    return images < _FEWEST_FOR_ONE_SPLIT


def fold_count(images: int) -> int:
    return _FOLDS if cross_validates(images) else 1


def outer_folds(splits: Sequence[GroupedSplit], seed: int) -> list[OuterFold]:
    """The folds of a small set, or one split of a large one; but none that would leave a single class to fit on."""
    train = splits[0]
    rows = np.flatnonzero(~np.isin(train.groups, train.groups[dominant(train.labels, train.repeats)]))
    labels, groups = train.labels[rows], train.groups[rows]
    if (count := min(_FOLDS, len(np.unique(groups)))) < 2:
        return []
    if cross_validates(len(train)):
        parts = list(folds(labels, count, seed, groups) == np.arange(count)[:, None])
    else:
        parts = [holdout(labels, min(len(rows) // _FOLDS, _MOST_SCORED), seed, groups)]
    masks = (np.isin(train.groups, groups[part]) for part in parts)
    return [
        OuterFold(
            [rest for s in splits if (rest := s.take(~np.isin(s.groups, train.groups[scored])))], np.flatnonzero(scored)
        )
        for scored in masks
        if scored.any() and len(np.unique(train.labels[~scored])) > 1
    ]

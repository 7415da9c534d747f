"""Where a data set has no test split: the parts of its training images that stand in for one."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import Split, folds, holdout
from archc.data.splits import dominant
from archc.grouping import GroupedSplit

_FOLDS = 5
_FEWEST_FOR_ONE_SPLIT = 1000  # a fifth of fewer gives an interval too wide to be of use
_MOST_SCORED = 10_000


class Rehearsal(NamedTuple):
    """A fit that never sees the rows that it is scored on, their repeats or their groups."""

    train: GroupedSplit
    validation: GroupedSplit | None
    scored: ndarray  # rows of the whole training split


def cross_validates(train: Split) -> bool:
    return len(train) < _FEWEST_FOR_ONE_SPLIT


def rehearsals(train: GroupedSplit, validation: GroupedSplit | None, seed: int) -> list[Rehearsal]:
    """The folds of a small set, or one split of a large one; but none that would leave a single class to fit on."""
    rows = np.flatnonzero(~np.isin(train.groups, train.groups[dominant(train.labels, train.repeats)]))
    labels, groups = train.labels[rows], train.groups[rows]
    if (count := min(_FOLDS, len(np.unique(groups)))) < 2:
        return []
    if cross_validates(train):
        parts = list(folds(labels, count, seed, groups) == np.arange(count)[:, None])
    else:
        parts = [holdout(labels, min(len(rows) // _FOLDS, _MOST_SCORED), seed, groups)]
    masks = (np.isin(train.groups, groups[part]) for part in parts)
    return [
        Rehearsal(
            train.take(~scored),
            (validation and validation.take(~np.isin(validation.groups, train.groups[scored]))) or None,
            np.flatnonzero(scored),
        )
        for scored in masks
        if scored.any() and len(np.unique(train.labels[~scored])) > 1
    ]

"""Where a data set has no test split: the parts of its training images that stand in for one."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import Split, duplicate_groups, folds, holdout
from archc.data.images import concatenate
from archc.sites import fingerprints

_FOLDS = 5
_FEWEST_FOR_ONE_SPLIT = 1000  # a fifth of fewer gives an interval too wide to be of use
_MOST_SCORED = 10_000


class Rehearsal(NamedTuple):
    """A fit that never sees the rows that it is scored on, their duplicates or their groups."""

    train: Split
    validation: Split | None
    scored: ndarray  # rows of the whole training split


def cross_validates(train: Split) -> bool:
    return len(train) < _FEWEST_FOR_ONE_SPLIT


def rehearsals(train: Split, validation: Split | None, seed: int) -> list[Rehearsal]:
    """The folds of a small set, or one split of a large one; but none that would leave a single class to fit on."""
    groups, validation_groups = np.split(_groups([train, validation] if validation else [train]), [len(train)])
    if not cross_validates(train):
        masks = [holdout(train.labels, min(len(train) // _FOLDS, _MOST_SCORED), seed, groups)]
    elif (count := min(_FOLDS, len(np.unique(groups)))) > 1:
        masks = list(folds(train.labels, count, seed, groups) == np.arange(count)[:, None])
    else:
        masks = []
    return [
        Rehearsal(
            train.take(~scored),
            (validation and validation.take(~np.isin(validation_groups, groups[scored]))) or None,
            np.flatnonzero(scored),
        )
        for scored in masks
        if scored.any() and len(np.unique(train.labels[~scored])) > 1
    ]


def _groups(splits: list[Split]) -> ndarray:
    ends = np.cumsum([len(split) for split in splits])
    # Where none are given, each row is a group of its own, with a number that no reader hands out.
    given = [
        np.arange(-end, len(split) - end) if split.groups is None else split.groups
        for split, end in zip(splits, ends, strict=True)
    ]
    hashes = fingerprints(concatenate([split.images for split in splits]))["content"]
    return duplicate_groups(hashes, np.concatenate(given))

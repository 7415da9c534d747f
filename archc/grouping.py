"""Which images are shots of one picture, and so must stay on one side of every split."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from archc.data import Split, merged_groups
from archc.data.arrays import format_shape
from archc.data.fingerprints import fingerprints_of
from archc.data.images import as_index, scan
from archc.data.repeats import repeat_groups, sketches_of
from archc.errors import DataError
from archc.execution.threads import blas_threads


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedSplit(Split):
    """Its `groups` join the given ones with the repeats."""

    groups: ndarray = field()
    fingerprints: ndarray
    sketches: ndarray
    repeats: ndarray  # a number that the shots of one picture share

    def take(self, indices: ArrayLike) -> "GroupedSplit":
        rows = as_index(indices)
        own = {name: getattr(self, name)[rows] for name in ("fingerprints", "sketches", "repeats")}
        return GroupedSplit(**vars(super().take(rows)), **own)


class RepeatShots(NamedTuple):
    images: int  # that have a repeat
    groups: int  # that they make

    @classmethod
    def among(cls, *splits: GroupedSplit | None) -> "RepeatShots":
        sizes = np.bincount(np.concatenate([split.repeats for split in splits if split]))
        return cls(int(sizes[sizes > 1].sum()), int((sizes > 1).sum()))


def grouped(train: Split, validation: Split | None, threads: int) -> tuple[GroupedSplit, GroupedSplit | None]:
    """Test images have no part in this, so they cannot change a model."""
    if validation and validation.images.shape[1:] != train.images.shape[1:]:
        sizes = format_shape(validation.images.shape[1:]), format_shape(train.images.shape[1:])
        raise DataError("the validation images are {}, but the training images are {}".format(*sizes))
    both = grouped_together([train, validation] if validation else [train], threads)
    return both[0], both[1] if validation else None


def grouped_together(splits: Sequence[Split], threads: int) -> list[GroupedSplit]:
    """With numbers that hold across the splits."""
    prints, sketches = zip(*(_signatures(split, threads) for split in splits), strict=True)
    contents, labels = np.concatenate(prints)["content"], np.concatenate([split.labels.astype(str) for split in splits])
    repeats = repeat_groups(np.concatenate(sketches), contents, threads)
    repeats = merged_groups(
        np.where(_is_a_whole_class(repeats, labels), -1 - np.arange(len(labels)), repeats), contents
    )
    ends = np.cumsum([len(split) for split in splits])
    given = np.concatenate([_given_groups(split) + end for split, end in zip(splits, [0, *ends], strict=False)])
    parts = (np.split(numbers, ends[:-1]) for numbers in (merged_groups(repeats, given), repeats))
    return [
        GroupedSplit(split.images, split.labels, split.names, groups=groups, fingerprints=p, sketches=s, repeats=r)
        for split, p, s, groups, r in zip(splits, prints, sketches, *parts, strict=True)
    ]


def with_repeats_of(seen: ndarray, scored: Split, others: Sequence[Split], threads: int) -> tuple[Split, ndarray]:
    """`scored` with its groups, and a mask of its images that repeat one whose hash is `seen`, there or in `others`."""
    splits = grouped_together([scored, *others], threads)
    known = [split.repeats[np.isin(split.fingerprints["content"], seen)] for split in splits]
    return splits[0], np.isin(splits[0].repeats, np.concatenate(known))


def _is_a_whole_class(groups: ndarray, labels: ndarray) -> ndarray:
    """A class whose images are all alike, and like no others, is a kind of picture and not one picture."""
    classes = np.unique(labels, return_inverse=True)[1]
    pairs = np.unique(groups * len(labels) + classes)
    return (np.bincount(pairs // len(labels)) == 1)[groups] & (np.bincount(pairs % len(labels)) == 1)[classes]


def _given_groups(split: Split) -> ndarray:
    if split.groups is not None and np.size(split.groups) != len(split):
        raise DataError(f"there are {len(split):,} labels but {np.size(split.groups):,} group entries")
    return np.arange(len(split)) if split.groups is None else np.unique(np.ravel(split.groups), return_inverse=True)[1]


def _signatures(split: Split, threads: int) -> tuple[ndarray, ndarray]:
    if isinstance(split, GroupedSplit):
        return split.fingerprints, split.sketches
    with blas_threads(1):
        prints, sketches = zip(*scan(_signatures_of, split.images, threads), strict=True)
    return np.concatenate(prints), np.concatenate(sketches)


def _signatures_of(pixels: ndarray) -> tuple[ndarray, ndarray]:
    return fingerprints_of(pixels), sketches_of(pixels)

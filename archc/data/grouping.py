"""Which images are shots of one picture, and so must stay on one side of every split."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from archc.data.dataset import Split
from archc.data.fingerprints import fingerprints_of
from archc.data.images import Scan, as_index
from archc.data.repeats import repeat_groups
from archc.data.sketches import sketches_of
from archc.data.splits import merged_groups, numbered
from archc.errors import DataError
from archc.support.threads import blas_threads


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
    def among(cls, splits: Sequence[GroupedSplit]) -> "RepeatShots":
        sizes = np.bincount(np.concatenate([split.repeats for split in splits]))
        return cls(int(sizes[sizes > 1].sum()), int((sizes > 1).sum()))


def grouped(splits: Sequence[Split], scan: Scan, threads: int) -> list[GroupedSplit]:
    """With numbers that hold across the splits."""
    prints, sketches = _signatures(splits, scan)
    contents, labels = prints["content"], numbered(np.concatenate([split.labels.astype(str) for split in splits]))
    found = repeat_groups(sketches, contents, threads)
    repeats = merged_groups(np.where(_is_a_whole_class(found, labels), -1 - np.arange(len(labels)), found), contents)
    ends = np.cumsum([len(split) for split in splits])
    given = np.concatenate([_given_groups(split) + end for split, end in zip(splits, [0, *ends], strict=False)])
    parts = (np.split(whole, ends[:-1]) for whole in (prints, sketches, merged_groups(repeats, given), repeats))
    return [
        GroupedSplit(**vars(split) | {"groups": groups, "fingerprints": p, "sketches": s, "repeats": r})
        for split, p, s, groups, r in zip(splits, *parts, strict=True)
    ]


def with_repeats_of(
    seen: ndarray, scored: Split, others: Sequence[Split], scan: Scan, threads: int
) -> tuple[Split, ndarray]:
    """`scored` with its groups, and a mask of its images that repeat one whose hash is `seen`, there or in `others`."""
    splits = grouped([scored, *others], scan, threads)
    known = [split.repeats[np.isin(split.fingerprints["content"], seen)] for split in splits]
    return splits[0], np.isin(splits[0].repeats, np.concatenate(known))


def _is_a_whole_class(groups: ndarray, classes: ndarray) -> ndarray:
    """A class whose images are all alike, and like no others, is a kind of picture and not one picture."""
    group, kind = np.divmod(np.unique(groups * len(classes) + classes), len(classes))
    return (np.bincount(group) == 1)[groups] & (np.bincount(kind) == 1)[classes]


def _given_groups(split: Split) -> ndarray:
    if split.groups is not None and np.size(split.groups) != len(split):
        raise DataError(f"there are {len(split):,} labels but {np.size(split.groups):,} group entries")
    return np.arange(len(split)) if split.groups is None else numbered(split.groups)


def _signatures(splits: Sequence[Split], scan: Scan) -> tuple[ndarray, ndarray]:
    """The fingerprints and the sketches of all their images."""
    pieces: list[tuple[ndarray, ndarray]] = []
    for split in splits:
        if isinstance(split, GroupedSplit):
            pieces.append((split.fingerprints, split.sketches))
        else:
            with blas_threads(1):
                pieces += scan(_signatures_of, split.images)
    prints, sketches = zip(*pieces, strict=True)
    return np.concatenate(prints), np.concatenate(sketches)


def _signatures_of(pixels: ndarray) -> tuple[ndarray, ndarray]:
    return fingerprints_of(pixels), sketches_of(pixels)

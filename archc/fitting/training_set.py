"""Labelled images, made ready for a fit: classes numbered, validation images set aside."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray
from xxhash import xxh3_128

from archc.data import Images, Preprocessing, holdout, merged_groups, stratified_sample
from archc.data.fingerprints import canonical_numbers, fingerprints_of
from archc.data.grouping import GroupedSplit
from archc.data.images import Scan, concatenate, resident_bytes, subset
from archc.data.splits import numbered
from archc.execution.shard import Shard
from archc.execution.shifting import Shifting
from archc.fitting.deciding import ClassDecider, ColumnDecider, Decider
from archc.heads.aims import Aims
from archc.heads.columns import Columns
from archc.heads.sources import Sources
from archc.heads.targets import Targets
from archc.language import Shape
from archc.plan.problem import Problem, validation_size
from archc.runtimes.protocol import Runtime

_RARE_VALIDATION_IMAGES = 25  # of each class, where they set the decisions


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet:
    images: Images
    targets: Targets
    held_out: ndarray  # true for validation images
    groups: ndarray
    fingerprints: ndarray
    numbers: ndarray  # unique, and the same in whatever order the images came
    preprocessing: Preprocessing
    unlabeled: Images | None = None
    aims: Aims = field(default_factory=Aims)
    weights: ndarray | None = None  # of the samples, all above zero
    paths: Sequence[str] = ()  # relative to the data, if the images came from files

    @classmethod
    def of(cls, splits: Sequence[GroupedSplit], targets: Targets, seed: int, **more: Any) -> "TrainingSet":
        """From the training split and any validation split. Without that, whole groups are held out, stratified."""
        count, images = len(splits[0]), concatenate([split.images for split in splits])
        prints, labels = np.concatenate([split.fingerprints for split in splits]), targets.values
        order = np.argsort(numbers := canonical_numbers(prints))
        groups = merged_groups(np.concatenate([split.groups for split in splits])[order])[numbers]
        # A class that only the validation split has must be learnt from there, and a repeat validates nothing.
        held_out = np.isin(labels, labels[:count]) & ~np.isin(groups, groups[:count])
        whole = cls(
            images=images,
            targets=targets,
            held_out=held_out,
            groups=groups,
            fingerprints=prints,
            numbers=numbers,
            **more,
        )
        return whole if held_out.any() or not targets.supervises else whole._with_holdout(seed)

    @cached_property
    def targets_by_number(self) -> Targets:
        return self.targets.take(np.argsort(self.numbers))

    @property
    def groups_by_number(self) -> ndarray:
        return self.groups[np.argsort(self.numbers)]

    @property
    def weights_by_number(self) -> ndarray:
        """With a mean of one."""
        weights = np.ones(len(self.numbers)) if self.weights is None else self.weights[np.argsort(self.numbers)]
        return np.maximum(weights / weights.mean(), 1e-30).astype(np.float32)

    @property
    def needs_scores(self) -> bool:
        """Whether decisions are set on the scores of images that were left out."""
        return self.targets.needs_scores or bool(self.aims.recall)

    def shard(self, copies: int, seed: int) -> Shard:
        """Its images, followed by so many shifted copies of each that is not held out. No pixel is read."""
        originals, size = np.flatnonzero(~self.held_out), len(self.images)
        rows = np.concatenate([np.arange(size), *[originals] * copies])
        numbers = np.concatenate([self.numbers, *(self.numbers[originals] + size * (n + 1) for n in range(copies))])
        images, shifting = (
            subset(self.images, rows) if copies else self.images,
            Shifting(range(size, numbers.max() + 1), seed),
        )
        return Shard(images, self.targets.values[rows], self.held_out[rows], numbers, shifting)

    def sample(self, count: int, least_each: int, seed: int, runtime: Runtime) -> "TrainingSet":
        """At most so many distinct images, stratified, in memory, and with validation images of their own."""
        order, labels = np.argsort(self.numbers), self.targets.values
        pictures = np.column_stack([self.fingerprints["content"], labels.astype(np.uint64)])[order]
        order = order[np.sort(np.unique(pictures, return_index=True, axis=0)[1])]
        rows = np.sort(order[stratified_sample(labels[order], count, seed, least_each)])
        images, targets = runtime.fetch(self.images, rows), replace(self.targets.take(rows), balanced=False)
        part = replace(self, images=images, targets=targets, groups=self.groups[rows], unlabeled=None)
        part = replace(part, aims=Aims(), weights=None, paths=())
        prints = self.fingerprints[rows]
        return replace(part, fingerprints=prints, numbers=canonical_numbers(prints))._with_holdout(seed)

    def decider(self, whole: Shard, seed: int, only_held_out: bool) -> Decider:
        targets, weights = self.targets_by_number, self.weights_by_number
        common: dict[str, Any] = {"groups": self.groups_by_number, "held_out": self.held_out[np.argsort(self.numbers)]}
        common |= {"aims": self.aims, "seed": seed, "only_held_out": only_held_out}
        if isinstance(targets, Columns):
            return ColumnDecider(targets=targets, weights=weights, **common)
        sizes = np.bincount(whole.labels, weights[whole.numbers % len(weights)])
        return ClassDecider(targets=targets, frequencies=sizes / sizes.sum(), **common)

    def sources(self, centres: ndarray, unseen: ndarray, complete: bool) -> Sources:
        """Of centres with these numbers. `unseen` is a mask of rows."""
        rows = np.argsort(self.numbers)[own := centres % len(self.numbers)]
        paths = tuple(self.paths[row] if self.paths else "" for row in rows)
        return Sources(
            self.targets.values[rows], numbered(self.groups[rows]), self.fingerprints["content"][rows], centres != own,
            unseen[rows], paths, self.weights_by_number[own], complete,
        )  # fmt: skip

    def problem(self, test: Images | None = None) -> Problem:
        return Problem(
            Shape(*self.images.shape[1:]),
            len(self.targets.classes),
            len(self.images),
            int(self.held_out.sum()),
            0 if self.unlabeled is None else len(self.unlabeled),
            0 if test is None else len(test),
            sum(resident_bytes(images) for images in (self.images, self.unlabeled, test) if images is not None),
            self.needs_scores,
            self.targets.supervises or self.targets.task != "classes",
            self.images.dtype.itemsize,
            task=self.targets.task,
            targets=self.targets.outputs if isinstance(self.targets, Columns) else 0,
        )

    def digest(self, scan: Scan) -> str:
        unlabeled = None if self.unlabeled is None else np.concatenate(scan(fingerprints_of, self.unlabeled))
        about = self.fingerprints, unlabeled, self.held_out, self.groups, *self.targets.arrays
        return digest_of(self.images, *about)

    def _with_holdout(self, seed: int) -> "TrainingSet":
        order, rare = np.argsort(self.numbers), _RARE_VALIDATION_IMAGES if self.needs_scores else 0
        held_out = holdout(self.targets.values[order], validation_size(len(order)), seed, self.groups[order], rare)
        return replace(self, held_out=held_out[self.numbers])


def digest_of(images: Images, *about: ndarray | None) -> str:
    """Of the images' shape and type, and of arrays about them, among which must be their fingerprints."""
    digest = xxh3_128(repr((images.shape, images.dtype)).encode())
    for array in about:
        digest.update(repr(None if array is None else (array.shape, array.dtype)).encode())
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()

"""Labelled images, made ready for a fit: classes numbered, validation images set aside."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray
from xxhash import xxh3_128

from archc.data import Images, encode_labels, folds, holdout, merged_groups, stratified_sample
from archc.data.arrays import format_shape
from archc.data.fingerprints import canonical_numbers, fingerprints_of
from archc.data.images import concatenate, resident_bytes, scan, subset
from archc.data.splits import dominant
from archc.errors import DataError, SettingsError
from archc.grouping import GroupedSplit
from archc.language import Shape
from archc.plan.problem import Problem, validation_size
from archc.settings import Settings
from archc.sites import Crew, site_of
from archc.solvers.balancing import Balancing

_MOST_EVEN_RATIO = 3  # of the commonest class to the rarest
_RARE_VALIDATION_IMAGES = 25  # of each class, where classes are balanced
_BALANCING_FOLDS = 5


def balances(class_weight: str | None, labels: ndarray) -> bool:
    """Whether a fit on these labels treats all classes as equally frequent."""
    if class_weight not in ("auto", "balanced", "none", None):
        raise SettingsError(f"class_weight must be auto, balanced or none, not {class_weight!r}")
    sizes = np.unique(labels, return_counts=True)[1]
    return bool(class_weight == "balanced" or (class_weight == "auto" and sizes.max() > _MOST_EVEN_RATIO * sizes.min()))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    images: Images
    labels: ndarray  # indices into `classes`
    classes: ndarray
    held_out: ndarray  # true for validation images
    groups: ndarray
    fingerprints: ndarray
    numbers: ndarray  # unique, and the same in whatever order the images came
    balanced: bool = False
    unlabeled: Images | None = None
    copies: range = range(0)  # the numbers of the images that are to be shifted

    @classmethod
    def of(
        cls,
        train: GroupedSplit,
        seed: int,
        validation: GroupedSplit | None = None,
        unlabeled: Images | None = None,
        balanced: bool = False,
    ) -> "TrainingSet":
        """Without `validation`, a seeded, stratified part of `train` is held out, in whole groups."""
        if unlabeled is not None and unlabeled.shape[1:] != train.images.shape[1:]:
            sizes = format_shape(unlabeled.shape[1:]), format_shape(train.images.shape[1:])
            raise DataError("the unlabelled images are {}, but the training images are {}".format(*sizes))
        splits = [train, validation] if validation else [train]
        images = concatenate([split.images for split in splits]) if validation else train.images
        names, groups, prints = (
            np.concatenate([getattr(split, field) for split in splits])
            for field in ("labels", "groups", "fingerprints")
        )
        labels, classes = encode_labels(names, len(images))
        order = np.argsort(numbers := canonical_numbers(prints))
        groups = merged_groups(groups[order])[numbers]
        # A class that only the validation split has must be learnt from there, and a repeat validates nothing.
        held_out = np.isin(labels, labels[: len(train)]) & ~np.isin(groups, groups[: len(train)])
        whole = cls(images, labels, classes, held_out, groups, prints, numbers, balanced, unlabeled)
        return whole if held_out.any() else whole._with_holdout(seed)

    def with_copies(self, count: int) -> "TrainingSet":
        """Followed by so many copies of each image that is not held out. No pixel is read."""
        if not count:
            return self
        originals, size = np.flatnonzero(~self.held_out), len(self.labels)
        rows = np.concatenate([np.arange(size), *[originals] * count])
        numbers = np.concatenate([self.numbers, *(self.numbers[originals] + size * (n + 1) for n in range(count))])
        return replace(self._at(rows), numbers=numbers, copies=range(size, int(numbers.max()) + 1))

    def sample(self, count: int, least_each: int, seed: int) -> "TrainingSet":
        """At most so many distinct images, stratified, in memory, and with validation images of their own."""
        order = np.argsort(self.numbers)
        pictures = np.column_stack([self.fingerprints["content"], self.labels.astype(np.uint64)])[order]
        order = order[np.sort(np.unique(pictures, return_index=True, axis=0)[1])]
        rows = np.sort(order[stratified_sample(self.labels[order], count, seed, least_each)])
        part = replace(self._at(rows), images=self.images[rows], balanced=False, unlabeled=None)
        return replace(part, numbers=canonical_numbers(part.fingerprints))._with_holdout(seed)

    def balancing(self, seed: int) -> Balancing | None:
        if not self.balanced:
            return None
        order = np.argsort(self.numbers)[: self.copies.start or None]
        labels, groups = self.labels[order], self.groups[order]
        count = min(_BALANCING_FOLDS, groups.max() + 1)
        dealt = folds(labels, count, seed, groups) if count > 1 else np.full(len(order), -1)
        return Balancing(labels, self.held_out[order], np.where(dominant(labels, groups), -1, dealt))

    def _at(self, rows: ndarray) -> "TrainingSet":
        columns = {name: getattr(self, name)[rows] for name in ("labels", "held_out", "groups", "fingerprints")}
        return replace(self, images=subset(self.images, rows), **columns)

    def _with_holdout(self, seed: int) -> "TrainingSet":
        order, rare = np.argsort(self.numbers), _RARE_VALIDATION_IMAGES if self.balanced else 0
        held_out = holdout(self.labels[order], validation_size(len(order)), seed, self.groups[order], rare)
        return replace(self, held_out=held_out[self.numbers])

    def problem(self, test: Images | None = None) -> Problem:
        return Problem(
            Shape(*self.images.shape[1:]),
            len(self.classes),
            len(self.labels),
            int(self.held_out.sum()),
            0 if self.unlabeled is None else len(self.unlabeled),
            0 if test is None else len(test),
            sum(resident_bytes(images) for images in (self.images, self.unlabeled, test) if images is not None),
            self.balanced,
        )

    def crew(self, settings: Settings, test: Images | None = None) -> Crew:
        """This process, or the cluster that the images are attached to."""
        return site_of(self.images).crew(self.problem(test), settings, self.images)

    @cached_property
    def digest(self) -> str:
        unlabeled = None if self.unlabeled is None else np.concatenate(scan(fingerprints_of, self.unlabeled))
        about = self.fingerprints, unlabeled, self.labels, self.classes, self.held_out, self.groups
        return digest_of(self.images, *about, np.array(self.balanced))


def digest_of(images: Images, *about: ndarray | None) -> str:
    """Of the images' shape and type, and of arrays about them, among which must be their fingerprints."""
    digest = xxh3_128(repr((images.shape, images.dtype)).encode())
    for array in about:
        digest.update(repr(None if array is None else (array.shape, array.dtype)).encode())
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()

"""Labelled images, made ready for a fit: classes numbered, validation images set aside."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray
from xxhash import xxh3_128

from archc.data import Images, Split, duplicate_groups, encode_labels, holdout, stratified_sample
from archc.data.arrays import format_shape
from archc.data.fingerprints import canonical_numbers
from archc.data.images import concatenate, resident_bytes, subset
from archc.errors import DataError
from archc.language import Shape
from archc.plan.problem import Problem, validation_size
from archc.settings import Settings
from archc.sites import Crew, fingerprints, site_of


@dataclass(frozen=True, eq=False)
class TrainingSet:
    images: Images
    labels: ndarray  # indices into `classes`
    classes: ndarray
    held_out: ndarray  # true for validation images
    fingerprints: ndarray
    numbers: ndarray  # unique, and the same in whatever order the images came
    unlabeled: Images | None = None
    copies: range = range(0)  # the numbers of the images that are to be shifted

    @classmethod
    def of(
        cls, train: Split, seed: int, validation: Split | None = None, unlabeled: Images | None = None
    ) -> "TrainingSet":
        """Without `validation`, a seeded, stratified part of `train` is held out, with its duplicates and groups."""
        for name, others in (("validation", validation.images if validation else None), ("unlabelled", unlabeled)):
            if others is not None and others.shape[1:] != train.images.shape[1:]:
                sizes = format_shape(others.shape[1:]), format_shape(train.images.shape[1:])
                raise DataError("the {} images are {}, but the training images are {}".format(name, *sizes))
        if validation is None:
            labels, classes = encode_labels(train.labels, len(train.images))
            prints = fingerprints(train.images)
            order = np.argsort(numbers := canonical_numbers(prints))
            groups = duplicate_groups(prints["content"][order], None if train.groups is None else train.groups[order])
            held_out = holdout(labels[order], validation_size(len(labels)), seed, groups)[numbers]
            return cls(train.images, labels, classes, held_out, prints, numbers, unlabeled)
        images = concatenate([train.images, validation.images])
        labels, classes = encode_labels(np.concatenate([train.labels, validation.labels]), len(images))
        # A class that only the validation split has must be learnt from there.
        held_out = (np.arange(len(images)) >= len(train)) & np.isin(labels, labels[: len(train)])
        prints = fingerprints(images)
        return cls(images, labels, classes, held_out, prints, canonical_numbers(prints), unlabeled)

    def with_copies(self, count: int) -> "TrainingSet":
        """Followed by so many copies of each image that is not held out. No pixel is read."""
        if not count:
            return self
        originals, size = np.flatnonzero(~self.held_out), len(self.labels)
        rows = np.concatenate([np.arange(size), *[originals] * count])
        numbers = np.concatenate([self.numbers, *(self.numbers[originals] + size * (n + 1) for n in range(count))])
        return TrainingSet(
            subset(self.images, rows), self.labels[rows], self.classes, self.held_out[rows], self.fingerprints[rows],
            numbers, self.unlabeled, range(size, int(numbers.max()) + 1),
        )  # fmt: skip

    def sample(self, count: int, seed: int) -> "TrainingSet":
        """At most so many training images and as many validation images, stratified, and in memory."""
        order = np.argsort(self.numbers)
        sides = order[~self.held_out[order]], order[self.held_out[order]]
        rows = np.sort(np.concatenate([side[stratified_sample(self.labels[side], count, seed)] for side in sides]))
        labels, held_out, prints = self.labels[rows], self.held_out[rows], self.fingerprints[rows]
        return TrainingSet(self.images[rows], labels, self.classes, held_out, prints, canonical_numbers(prints))

    def problem(self, test: Images | None = None) -> Problem:
        return Problem(
            Shape(*self.images.shape[1:]),
            len(self.classes),
            len(self.labels),
            int(self.held_out.sum()),
            0 if self.unlabeled is None else len(self.unlabeled),
            0 if test is None else len(test),
            sum(resident_bytes(images) for images in (self.images, self.unlabeled, test) if images is not None),
        )

    def crew(self, settings: Settings, test: Images | None = None) -> Crew:
        """This process, or the cluster that the images are attached to."""
        return site_of(self.images).crew(self.problem(test), settings, self.images)

    @cached_property
    def digest(self) -> str:
        unlabeled = None if self.unlabeled is None else fingerprints(self.unlabeled)
        return digest_of(self.images, self.fingerprints, unlabeled, self.labels, self.classes, self.held_out)


def digest_of(images: Images, *about: ndarray | None) -> str:
    """Of the images' shape and type, and of arrays about them, among which must be their fingerprints."""
    digest = xxh3_128(repr((images.shape, images.dtype)).encode())
    for array in about:
        digest.update(repr(None if array is None else (array.shape, array.dtype)).encode())
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()

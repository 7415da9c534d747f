"""From a classifier's scores to decisions: balancing, the classes' weights and thresholds, set on left-out scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import folds
from archc.data.splits import dominant
from archc.heads.aims import Aims
from archc.heads.targets import ClassLabels
from archc.heads.thresholds import Threshold, thresholds_for
from archc.solvers.balancing import correction
from archc.solvers.calibration import Correction

_FOLDS = 5


class LeftOut(NamedTuple):
    """Images, and their scores from fits without them, their copies and their groups."""

    numbers: ndarray
    scores: ndarray

    def take(self, rows: ndarray) -> "LeftOut":
        return LeftOut(self.numbers[rows], self.scores[rows])


class Decision(NamedTuple):
    correction: Correction
    thresholds: tuple[Threshold, ...]  # on corrected scores


@dataclass(frozen=True, eq=False, kw_only=True)
class Decider:
    """Its arrays have an entry for each image's number."""

    targets: ClassLabels
    groups: ndarray
    held_out: ndarray
    frequencies: ndarray  # of the classes, in the fit
    aims: Aims
    seed: int
    only_held_out: bool = False  # filters that have seen an image's label flatter its score

    @property
    def needs_scores(self) -> bool:
        return self.targets.balanced or bool(self.aims.recall)

    @cached_property
    def masks(self) -> list[ndarray]:
        """The images that each of a few fits leaves out, which are never all of a class, nor most of one."""
        labels, masks = self.targets.values, []
        if (count := min(_FOLDS, self.groups.max() + 1)) < 2:
            return []
        dealt = np.where(dominant(labels, self.groups), -1, folds(labels, count, self.seed, self.groups))
        sizes = np.bincount(labels)
        for fold in range(count):
            mask = (dealt == fold) & (self.held_out | (not self.only_held_out))
            masks.append(mask & (np.bincount(labels[mask], minlength=len(sizes)) < sizes)[labels])
        return [mask for mask in masks if mask.any()]

    def decision(self, left_out: LeftOut) -> Decision:
        (numbers, scores), classes = left_out, self.targets.classes
        corrected, labels = self.correction(left_out), self.targets.values[numbers]
        wanted = self.aims.recalls_of(classes)
        if not wanted:
            return Decision(corrected, ())
        return Decision(corrected, thresholds_for(wanted, corrected(scores), labels, self.groups[numbers], classes))

    def correction(self, left_out: LeftOut) -> Correction:
        labels, corrected = self.targets.values[left_out.numbers], Correction.none(self.frequencies)
        if self.targets.balanced and len(np.unique(labels)) > 1:
            corrected = correction(left_out.scores, labels, self.frequencies)
        return corrected.weighted(self.aims.factors_of(self.targets.classes)) if self.aims.factors else corrected

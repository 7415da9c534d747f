"""From a classifier's scores to answers: balancing, thresholds and intervals, all set on left-out scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import folds
from archc.data.splits import dominant
from archc.heads.aims import Aims
from archc.heads.columns import Columns
from archc.heads.features import Choice
from archc.heads.learning_curve import CurvePoint, ScorePoint
from archc.heads.readout import ClassReadout, Readout
from archc.heads.targets import Targets
from archc.heads.thresholds import thresholds_for
from archc.solvers.balancing import correction
from archc.solvers.calibration import Correction, accuracies

_FOLDS = 5


class LeftOut(NamedTuple):
    """Images, and their scores from fits without them, their copies and their groups."""

    numbers: ndarray
    scores: ndarray

    def take(self, rows: ndarray) -> "LeftOut":
        return LeftOut(self.numbers[rows], self.scores[rows])


class Decision(NamedTuple):
    correction: Correction
    readout: Readout  # of corrected scores
    frequencies: ndarray | None = None  # of the classes, as the probabilities assume them


@dataclass(frozen=True, eq=False, kw_only=True)
class Decider(ABC):
    """Its arrays have an entry for each image's number."""

    targets: Targets
    groups: ndarray
    held_out: ndarray
    aims: Aims
    seed: int
    only_held_out: bool = False  # filters that have seen an image's label flatter its score

    @property
    def needs_scores(self) -> bool:
        return self.targets.needs_scores or bool(self.aims.recall)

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

    @abstractmethod
    def decision(self, left_out: LeftOut) -> Decision: ...

    @abstractmethod
    def rejudged(self, choice: Choice, validation: LeftOut, readout: Readout) -> Choice:
        """With the figures of the final answers, from the corrected scores of validation images."""

    @abstractmethod
    def curve_point(self, images: int, scored: LeftOut, corrected: bool) -> CurvePoint | ScorePoint:
        """Of a fit on so many images, whose scores may be `corrected` already."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnDecider(Decider):
    targets: Columns
    weights: ndarray

    def decision(self, left_out: LeftOut) -> Decision:
        if not len(left_out.numbers):  # nothing can be left out, so nothing is known to beat the mean
            left_out = LeftOut(np.arange(len(self.weights)), np.zeros_like(self.targets.truth))
        readout = self.targets.readout(*left_out, self.groups, self.weights)
        return Decision(Correction.none(np.ones(self.targets.outputs)), readout)

    def rejudged(self, choice: Choice, validation: LeftOut, readout: Readout) -> Choice:
        return choice._replace(validation_score=self._score(validation, readout))

    def curve_point(self, images: int, scored: LeftOut, corrected: bool) -> ScorePoint:
        return ScorePoint(images, self._score(scored, self.decision(scored).readout))

    def _score(self, scored: LeftOut, readout: Readout) -> float:
        return readout.predictions(scored.scores).score(self.targets.table[scored.numbers])


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassDecider(Decider):
    frequencies: ndarray  # of the classes, in the fit

    def decision(self, left_out: LeftOut) -> Decision:
        (numbers, scores), classes = left_out, self.targets.classes
        corrected, labels = self.correction(left_out), self.targets.values[numbers]
        wanted = self.aims.recalls_of(classes)
        thresholds = thresholds_for(wanted, corrected(scores), labels, self.groups[numbers], classes) if wanted else ()
        return Decision(corrected, ClassReadout(classes, thresholds), corrected.frequencies)

    def rejudged(self, choice: Choice, validation: LeftOut, readout: Readout) -> Choice:
        if not (self.targets.balanced or self.aims.factors):
            return choice
        plain, balanced = accuracies(validation.scores, self.targets.values[validation.numbers])
        return choice._replace(validation_accuracy=plain, validation_balanced_accuracy=balanced)

    def curve_point(self, images: int, scored: LeftOut, corrected: bool) -> CurvePoint:
        scores = scored.scores if corrected else self.correction(scored)(scored.scores)
        return CurvePoint(images, *accuracies(scores, self.targets.values[scored.numbers]))

    def correction(self, left_out: LeftOut) -> Correction:
        labels, corrected = self.targets.values[left_out.numbers], Correction.none(self.frequencies)
        if self.targets.balanced and len(np.unique(labels)) > 1:
            corrected = correction(left_out.scores, labels, self.frequencies)
        return corrected.weighted(self.aims.factors_of(self.targets.classes)) if self.aims.factors else corrected

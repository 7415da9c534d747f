"""Evaluations of a fit on its own images, from the scores that it gave them while they were left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Split
from archc.data.grouping import GroupedSplit
from archc.fitting.deciding import LeftOut
from archc.fitting.head_fitting import Scoring
from archc.fitting.training_set import TrainingSet
from archc.heads.predictions import ByImage
from archc.heads.readout import Readout
from archc.results.evaluations import evaluated
from archc.results.scored import Scored


@dataclass(frozen=True)
class OwnScores:
    splits: Sequence[GroupedSplit]
    training: TrainingSet
    scoring: Scoring

    def of_outer_folds(self, scored_on: str) -> Scored[Any]:
        rows, parts = zip(*(self._predictions(*fold) for fold in self.scoring.folds), strict=True)
        return evaluation_of(self.splits[:1], np.concatenate(rows), ByImage.joined(parts), scored_on)

    def out_of_fold(self, readout: Readout) -> Scored[Any] | None:
        if self.scoring.left_out is None:
            return None
        return evaluation_of(self.splits, *self._predictions(self.scoring.left_out, readout), "out-of-fold")

    def _predictions(self, left_out: LeftOut, readout: Readout) -> tuple[ndarray, ByImage]:
        """With their rows."""
        (numbers, scores), novelty = left_out, self.scoring.novelty
        rows = np.argsort(self.training.numbers)[numbers]
        return rows, readout.predictions(scores, None if novelty is None else novelty[numbers])


def evaluation_of(splits: Sequence[GroupedSplit], rows: ndarray, predictions: ByImage, name: str) -> Scored[Any]:
    """Of those rows that the splits, joined, have; in their order."""
    whole, order = Split.joined(splits), np.argsort(rows)
    order = order[rows[order] < len(whole)]
    return evaluated(whole.take(rows[order]), predictions.take(order), name, np.zeros(len(order), bool))

"""Evaluations of a fit on its own images, from the scores that it gave them while they were left out."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy import ndarray

from archc.data.grouping import GroupedSplit
from archc.data.images import concatenate
from archc.fitting.deciding import LeftOut
from archc.fitting.head_fitting import Scoring
from archc.fitting.training_set import TrainingSet
from archc.heads.predictions import ByImage
from archc.heads.readout import Readout
from archc.results.evaluation import Evaluation


@dataclass(frozen=True)
class OwnScores:
    splits: Sequence[GroupedSplit]
    training: TrainingSet
    scoring: Scoring

    def of_outer_folds(self, scored_on: str) -> Evaluation:
        rows, parts = zip(*(self._predictions(*fold) for fold in self.scoring.folds), strict=True)
        return evaluation_of(self.splits[:1], np.concatenate(rows), ByImage.joined(parts), scored_on)

    def out_of_fold(self, readout: Readout) -> Evaluation | None:
        if self.scoring.left_out is None:
            return None
        return evaluation_of(self.splits, *self._predictions(self.scoring.left_out, readout), "out-of-fold")

    def _predictions(self, left_out: LeftOut, readout: Readout) -> tuple[ndarray, ByImage]:
        """With their rows."""
        (numbers, scores), novelty = left_out, self.scoring.novelty
        rows = np.argsort(self.training.numbers)[numbers]
        return rows, readout.predictions(scores, None if novelty is None else novelty[numbers])


def evaluation_of(splits: Sequence[GroupedSplit], rows: ndarray, predictions: ByImage, name: str) -> Evaluation:
    """Of those rows that the splits, joined, have; in their order."""
    whole, order = _joined(splits), np.argsort(rows)
    order = order[rows[order] < len(whole)]
    return Evaluation(whole.take(rows[order]), predictions.take(order), name, np.zeros(len(order), bool))


def _joined(splits: Sequence[GroupedSplit]) -> GroupedSplit:
    columns = {field.name: [getattr(split, field.name) for split in splits] for field in fields(GroupedSplit)}
    images = concatenate(columns.pop("images"))
    whole = {name: np.concatenate(parts) for name, parts in columns.items() if all(x is not None for x in parts)}
    return GroupedSplit(images, **whole)

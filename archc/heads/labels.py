"""The labels task: a probability for each label, and a threshold, both set on images that were left out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy  # which loads its parts on first use
from numpy import ndarray

from archc.heads.columns import Columns
from archc.heads.predictions import LabelPredictions
from archc.heads.readout import Readout
from archc.solvers.platt import sigmoid_for, threshold_for
from archc.support.onnx_builder import Builder, Output, Value
from archc.support.stored_arrays import StoredArrays

_EXTRA_IMAGES = 10  # in each label's variance, so that the very rare ones, which are mostly noise, choose little


class Labels(Columns):
    task = "labels"

    @cached_property
    def standardisation(self) -> tuple[ndarray, ndarray]:
        shares = self.table.mean(0)
        return shares, np.sqrt(shares * (1 - shares) + _EXTRA_IMAGES / len(self.table))

    def readout(self, rows: ndarray, scores: ndarray, groups: ndarray, weights: ndarray) -> "LabelReadout":
        def fitted(own: ndarray, column: ndarray) -> tuple[float, float, float]:
            if column.all() or not column.any():
                return 0, np.log(len(column) + 1) * (1 if column[0] else -1), 0.5
            judges = column[rows], weights[rows] / weights[rows].mean()
            slope, offset = sigmoid_for(own, *judges)
            return slope, offset, threshold_for(scipy.special.expit(slope * own + offset), *judges)

        columns = map(fitted, np.ascontiguousarray(scores.T, float), np.ascontiguousarray(self.table.T))
        slopes, offsets, thresholds = np.array(list(columns)).T.copy()
        return LabelReadout(self.names, slopes, offsets, thresholds, np.average(self.table, 0, weights.astype(float)))


@dataclass(frozen=True, eq=False)
class LabelReadout(Readout):
    """A label's log-odds are slope·score + offset."""

    task = "labels"

    slopes: ndarray
    offsets: ndarray
    thresholds: ndarray  # probabilities
    frequencies: ndarray  # among the training images

    def predictions(self, scores: ndarray, novelty: ndarray | None = None) -> LabelPredictions:
        shares = scipy.special.expit(scores * self.slopes + self.offsets)
        present = shares >= self.thresholds
        return LabelPredictions(shares, present, self.names, self.thresholds, self.frequencies, novelty)

    def export(self, graph: Builder, scores: Value) -> dict[str, Output]:
        shares = graph.op("Sigmoid", graph.op("Add", graph.op("Mul", scores, self.slopes), self.offsets))
        present = graph.op("GreaterOrEqual", shares, self.thresholds)
        return {
            "probabilities": Output(shares, ["batch", len(self.names)]),
            "present": Output(present, ["batch", len(self.names)], np.bool_),
        }

    def to_dict(self) -> dict[str, Any]:
        return {"label_thresholds": dict(zip(self.names.tolist(), self.thresholds.tolist(), strict=True))}

    def header(self) -> dict[str, Any]:
        return {}

    def explained(self, scores: ndarray) -> ndarray:
        """The likeliest label of those present, or else of all."""
        said = self.predictions(scores)
        return (said.probabilities + said.present).argmax(1)

    def store(self) -> dict[str, ndarray]:
        return {f"labels.{name}": array for name, array in vars(self).items() if name != "names"}

    @classmethod
    def restore(cls, names: ndarray, facts: Mapping[str, Any], stored: StoredArrays) -> Self:
        slopes, offsets, *shares = (
            stored.array(f"labels.{name}", len(names), dtype=float)
            for name in ("slopes", "offsets", "thresholds", "frequencies")
        )
        if (slopes < 0).any() or (np.clip(shares, 0, 1) != shares).any():
            raise ValueError("a label's slope, threshold or frequency is out of range")
        return cls(names, slopes, offsets, *shares)

"""From heat maps to scores and alarms, at a false-alarm rate that left-out good images set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy import ndarray

from archc.heads.predictions import ByImage
from archc.heads.readout import Readout
from archc.solvers.separation import Separation
from archc.support.onnx_builder import Builder, Output, Value
from archc.support.stored_arrays import StoredArrays, checked_number

USUAL_FALSE_ALARM_RATE = 0.05


@dataclass(frozen=True, eq=False)
class AnomalyPredictions(ByImage):
    task = "anomaly"
    by_image = "scores", "anomalous", "maps"

    scores: ndarray  # the highest value of each heat map
    anomalous: ndarray  # true where that is above the threshold
    maps: ndarray  # images × rows × columns, over the whole input. A good image peaks at about 1
    threshold: float
    false_alarm_rate: float  # the share of new good images that is expected above it, at most

    @property
    def answers(self) -> ndarray:
        return self.anomalous

    def score(self, truth: ndarray) -> float:
        """The AUROC, given which images have a defect."""
        is_defect = truth.astype(bool).ravel()
        return Separation.of(self.scores, is_defect).auc if is_defect.any() and not is_defect.all() else np.nan


@dataclass(frozen=True, eq=False)
class AnomalyReadout(Readout):
    task = "anomaly"

    grid: tuple[int, int]
    threshold: float
    false_alarm_rate: float  # the wanted one, unless too few good images vouch for it
    wanted_false_alarm_rate: float
    independent_images: int  # that set the threshold, with a group or a picture's repeats counted once

    @classmethod
    def of(cls, names: ndarray, maps: ndarray, groups: ndarray, rate: float) -> Self:
        """From good images' heat maps, each by a fit without its group.

        The threshold is that of hierarchical conformal prediction (Lee, Barber and Willett, 2023): all groups weigh
        the same, and one more stands for the new image, as if it scored above them all.
        """
        scores, (_, group_of, sizes) = maps.max((1, 2)), np.unique(groups, return_inverse=True, return_counts=True)
        order, least = np.argsort(-scores), 1 / (len(sizes) + 1)
        rates = least * (1 + np.cumsum(1 / sizes[group_of[order]]))  # if each is flagged, with all above it
        flagged = min(int(np.searchsorted(rates, rate * (1 + 1e-9))), len(order) - 1)
        return cls(names, maps.shape[1:], float(scores[order[flagged]]), max(rate, least), rate, len(sizes))

    def predictions(self, scores: ndarray, novelty: ndarray | None = None) -> AnomalyPredictions:
        highest, maps = scores.max(1).astype(np.float64), scores.reshape(-1, *self.grid)
        return AnomalyPredictions(highest, highest > self.threshold, maps, self.threshold, self.false_alarm_rate)

    def export(self, graph: Builder, scores: Value) -> dict[str, Output]:
        highest = graph.op("ReduceMax", scores, [1], keepdims=0)
        return {
            "score": Output(highest, ["batch"]),
            "anomalous": Output(graph.op("Greater", highest, self.threshold), ["batch"], np.bool_),
            "heat_map": Output(graph.op("Reshape", scores, [-1, *self.grid]), ["batch", *self.grid]),
        }

    def to_dict(self) -> dict[str, Any]:
        return {name: fact for name, fact in vars(self).items() if name not in ("names", "grid")}

    def store(self) -> dict[str, ndarray]:
        return {"grid": np.array(self.grid, np.int64)}

    @classmethod
    def restore(cls, names: ndarray, facts: Mapping[str, Any], stored: StoredArrays) -> Self:
        rate, wanted = (checked_number(facts[n], n, 1) for n in ("false_alarm_rate", "wanted_false_alarm_rate"))
        threshold, count = (checked_number(facts[n], n) for n in ("threshold", "independent_images"))
        rows, columns = stored.array("grid", 2, dtype=np.int64).tolist()
        return cls(names, (rows, columns), threshold, rate, wanted, int(count))

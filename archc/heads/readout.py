"""What a model holds for its task: all that turns its classifier's scores into answers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy import ndarray

from archc.heads.predictions import ByImage, Predictions
from archc.heads.thresholds import Threshold, decided
from archc.support.onnx_builder import Builder, Output, Value
from archc.support.stored_arrays import StoredArrays, checked_number


@dataclass(frozen=True, eq=False)
class Readout(ABC):
    task: ClassVar[str]

    names: ndarray  # of the classes, the labels or the targets

    @property
    def outputs(self) -> int:
        """How many scores it takes for an image."""
        return len(self.names)

    @abstractmethod
    def predictions(self, scores: ndarray, novelty: ndarray | None = None) -> ByImage: ...

    @abstractmethod
    def export(self, graph: Builder, scores: Value) -> dict[str, Output]:
        """The ONNX graph's outputs."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. It is shown to users."""

    def header(self) -> dict[str, Any]:
        """What the model file's header holds of it."""
        return self.to_dict()

    def explained(self, scores: ndarray) -> ndarray:
        """The column that each image's heat map is for: here, the one furthest from its mean."""
        return np.abs(scores[:, : len(self.names)]).argmax(1)

    def store(self) -> dict[str, ndarray]:
        return {}

    @classmethod
    @abstractmethod
    def restore(cls, names: ndarray, facts: Mapping[str, Any], stored: StoredArrays) -> Self:
        """From what `header` and `store` gave, which is not trusted."""


@dataclass(frozen=True, eq=False)
class ClassReadout(Readout):
    """Without names, if the images came without labels."""

    task = "classes"

    thresholds: tuple[Threshold, ...] = ()

    def predictions(self, scores: ndarray, novelty: ndarray | None = None) -> Predictions:
        return Predictions.of(scores, self.names, self.thresholds, novelty)

    def export(self, graph: Builder, scores: Value) -> dict[str, Output]:
        return {"probabilities": Output(graph.op("Softmax", scores, axis=1), ["batch", len(self.names)])}

    def to_dict(self) -> dict[str, Any]:
        return {"thresholds": [threshold._asdict() for threshold in self.thresholds]}

    def explained(self, scores: ndarray) -> ndarray:
        return decided(scores, self.names, self.thresholds)[0]

    @classmethod
    def restore(cls, names: ndarray, facts: Mapping[str, Any], stored: StoredArrays) -> Self:
        if len(names) == 1:
            raise ValueError("its classes are not two or more distinct names or integers")
        return cls(names, tuple(_threshold(names, **each) for each in facts.get("thresholds", ())))


def _threshold(classes: ndarray, label: str, recall_interval: Sequence[Any], **facts: Any) -> Threshold:
    low, high = (checked_number(end, "an interval") for end in recall_interval)
    for name, value in facts.items():
        checked_number(value, name)
    if label not in classes.astype(str).tolist() or not 0 < facts["probability"] < 1:
        raise ValueError("a threshold is no probability of one of its classes")
    return Threshold(label=label, recall_interval=(low, high), **facts)

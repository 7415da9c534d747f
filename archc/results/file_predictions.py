"""What `archc predict` gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy import ndarray

from archc.data import Unreadable
from archc.heads.predictions import Predictions
from archc.support.units import counted
from archc.support.views import Viewed


class AboutFiles(Viewed):
    task: ClassVar[str]
    may_be_unfamiliar: ClassVar[bool] = True

    paths: list[str]
    skipped: tuple[Unreadable, ...]
    unfamiliar: ndarray | None  # true for images unlike those of the fit; None if the model cannot tell

    @property
    def flags(self) -> list[bool | None]:
        return [None] * len(self.paths) if self.unfamiliar is None else self.unfamiliar.tolist()

    def records(self) -> Iterator[dict[str, Any]]:
        """Ready for JSON, one at a time."""
        for path, answer, flag in zip(self.paths, self._answers(), self.flags, strict=True):
            yield {"path": path, **answer} | ({"unfamiliar": flag} if self.may_be_unfamiliar else {})

    def to_list(self) -> list[dict[str, Any]]:
        return list(self.records())

    def __repr__(self) -> str:
        return f"<archc predictions for {counted(len(self.paths), 'file')}>"

    def _answers(self) -> Iterator[dict[str, Any]]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class FilePredictions(AboutFiles):
    """A row for each image, with its label first, and then the other classes by their probability."""

    task = "classes"

    paths: list[str]
    labels: ndarray
    probabilities: ndarray
    skipped: tuple[Unreadable, ...]
    unfamiliar: ndarray | None = None

    def _answers(self) -> Iterator[dict[str, Any]]:
        """With several classes an image, `top` lists them all."""
        for labels, shares in zip(self.labels.tolist(), self.probabilities.tolist(), strict=True):
            top = [{"label": label, "probability": share} for label, share in zip(labels, shares, strict=True)]
            yield top[0] | ({"top": top} if len(top) > 1 else {})


@dataclass(frozen=True, eq=False, repr=False)
class FileAnswers(AboutFiles):
    """It has the attributes of its `predictions` too, such as `values`, `probabilities` or `scores`."""

    paths: list[str]
    predictions: Any
    skipped: tuple[Unreadable, ...]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "predictions":
            raise AttributeError(name)
        return getattr(self.predictions, name)


class FileNumbers(FileAnswers):
    task = "number"

    def _answers(self) -> Iterator[dict[str, Any]]:
        """Of several targets, by their names."""
        names = self.names.tolist()
        for row in zip(self.values.tolist(), np.stack([self.low, self.high], -1).tolist(), strict=True):
            value, interval = (dict(zip(names, own, strict=True)) if len(names) > 1 else own[0] for own in row)
            yield {"value": value, "interval": interval}


class FileLabels(FileAnswers):
    task = "labels"

    def _answers(self) -> Iterator[dict[str, Any]]:
        names = self.names.tolist()
        for labels, shares in zip(self.labels, self.probabilities, strict=True):
            yield {"labels": labels, "probabilities": dict(zip(names, shares.tolist(), strict=True))}


class FileAnomalies(FileAnswers):
    task, may_be_unfamiliar = "anomaly", False

    def _answers(self) -> Iterator[dict[str, Any]]:
        for score, flag, heat in zip(self.scores.tolist(), self.anomalous.tolist(), self.maps, strict=True):
            yield {"score": score, "anomalous": flag, "heat_map": heat.astype(float).round(4).tolist()}


def about_files(paths: list[str], predictions: Any, skipped: tuple[Unreadable, ...] = (), top: int = 1) -> Any:
    """The record of the predictions' task."""
    if not isinstance(predictions, Predictions):
        kind = {kind.task: kind for kind in (FileNumbers, FileLabels, FileAnomalies)}[predictions.task]
        return kind(paths, predictions, skipped)
    classes, shares = predictions.classes, predictions.class_probabilities
    assert classes is not None and shares is not None
    # Under a threshold, the label need not be the most probable class.
    best = np.argsort(-(shares + (classes == predictions.labels[:, None])), axis=1, kind="stable")[:, :top]
    return FilePredictions(paths, classes[best], np.take_along_axis(shares, best, 1), skipped, predictions.unfamiliar)

"""Applies models to images that have been checked, or were read with the models' own preprocessing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Images, subset
from archc.data.images import scan
from archc.errors import DataError, SettingsError
from archc.execution.inference import Extractor
from archc.heads.classifiers import FittedClassifier
from archc.heads.detector import Detector
from archc.heads.familiarity import Familiarity, textures_of
from archc.heads.predictions import ByImage
from archc.heads.thresholds import decided
from archc.layers.kind import Weights
from archc.model.parts import ModelParts
from archc.pretrained.backbones import Backbones
from archc.runtimes.protocol import Report, Runtime

_CLOSE_CALL = 0.15  # between the two best scores: about seven times what 16-bit products typically move them
_CLOSE_NOVELTY = 0.02  # from its limit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Applicable(ModelParts):
    """Keeps its weights packed for the kernels, once they have been used."""

    _extractors: dict[int, Extractor] = field(default_factory=dict, init=False)

    def extractor(self, bits: int) -> Extractor:
        if bits not in self._extractors:
            self._extractors[bits] = Extractor([self.head], self.weights, self.settings.optimize, bits)
        return self._extractors[bits]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_extractors": {}}


def predictions_of(model: Applicable, images: Images, runtime: Runtime) -> Any:
    """In float32. The record is that of the model's task."""
    return ByImage.joined([part for (part,) in runtime.apply(partial(_predictions, [model], 32, True), images, None)])


def scores_of(model: Applicable, images: Images, runtime: Runtime) -> ndarray:
    """Their softmax is the probabilities."""
    parts = runtime.apply(partial(_scores, [model], 32, False), images, None)
    return np.concatenate([scores for (scores,) in parts]).astype(np.float64)


def predict_together(
    models: Sequence[Applicable], images: Images, runtime: Runtime, report: Report = None, novelty: bool = True
) -> list[Any]:
    """For models of one fit, with shared layers computed once."""
    # Only a class is the same after rounding. And a second run of a backbone would cost more than 16 bits save.
    bits = 32 if any(model.backbones.stages or model.task != "classes" for model in models) else 16
    parts = runtime.apply(partial(_predictions, models, bits, novelty), images, report)
    return [ByImage.joined(of_one_model) for of_one_model in zip(*parts, strict=True)]


def _predictions(
    models: Sequence[Applicable], bits: int, with_novelty: bool, images: Images, threads: int, report: Report
) -> list[ByImage]:
    """What 16-bit products leave as a close call is scored again in float32, as `predict_proba` does."""
    with_novelty = with_novelty and all(model.familiarity for model in models)
    textures = np.concatenate(scan(textures_of, images, threads)) if with_novelty else None
    predictions = []
    for model, outputs in zip(models, _scores(models, bits, with_novelty, images, threads, report), strict=True):
        scores, novelty = np.split(outputs, [outputs.shape[1] - with_novelty], 1)
        if bits == 16:
            close = decided(scores, model.classes, model.thresholds)[1] < _CLOSE_CALL
            close |= (np.abs(novelty - 1) < _CLOSE_NOVELTY).any(1)
            if close.any():
                outputs[close] = _scores([model], 32, with_novelty, subset(images, close), threads, None)[0]
        if len(models) > 1:
            model._extractors.clear()  # the packed weights of many models would add up
        found = None
        if model.familiarity and textures is not None:
            found = model.familiarity.with_textures(novelty[:, 0], textures)
        predictions.append(model.readout.predictions(scores, found))
    return predictions


def classifier_of(model: Applicable) -> FittedClassifier | Detector:
    if model.classifier is None:
        raise SettingsError("this model was fitted without labels, so it gives features (`transform`) and no classes")
    return model.classifier


def _finite_scores(
    classifier: FittedClassifier | Detector, bits: int, familiarity: Familiarity | None, features: ndarray
) -> ndarray:
    with np.errstate(all="ignore"):
        scores = classifier.scores(features, bits)
        if familiarity:
            scores = np.column_stack([scores, familiarity.novelty(features)])
    if not (np.isfinite(features).all() and np.isfinite(scores).all()):
        raise DataError("the scores overflow: the model is damaged, or the pixels are far from the scale of its fit")
    return scores


def _scores(
    models: Sequence[Applicable], bits: int, novelty: bool, images: Images, threads: int, report: Report
) -> list[ndarray]:
    """For each model, a column for each score; and with `novelty`, one more for that."""
    first = models[0]
    if len(models) == 1:
        extractor = first.extractor(bits)
    else:
        banks = {prefix: filters for model in models for prefix, filters in model.banks.items()}
        weights = Weights(first.scale, banks, Backbones.joined([model.backbones for model in models]))
        extractor = Extractor([model.head for model in models], weights, first.settings.optimize, bits)
    finish = [partial(_finite_scores, classifier_of(m), bits, m.familiarity if novelty else None) for m in models]
    blocks, done = [], 0
    for block in extractor.each_block(images, finish, threads):
        blocks.append(block)
        if report:
            report((done := done + len(block[0])) / len(images))
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

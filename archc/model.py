"""A fitted network."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from archc import machine
from archc.classifiers import FittedClassifier, softmax
from archc.data import Images, Preprocessing, Split, as_images, as_labels, subset
from archc.data.arrays import format_shape
from archc.errors import DataError, SettingsError
from archc.execution.inference import Extractor
from archc.language import Architecture, Bank, Branch, Shape, parse, shapes
from archc.metrics import Evaluation, Predictions
from archc.plan.graph import Head, Output, distinct_layers, lower_head, lower_network
from archc.scale import PixelScale
from archc.settings import Settings
from archc.sites import HERE, Report, Site, site_for, site_of
from archc.weights import Banks, Choice

_CLOSE_CALL = 0.15  # between the two best scores: about seven times what 16-bit products typically move them


@dataclass(eq=False, repr=False)
class Model:
    """Takes images as N×H×W or N×H×W×C arrays, of the size and on the scale that it was fitted on.

    An image's results are the same, bit for bit, whatever other images come with it. A `cluster` is as for
    `archc.fit`.
    """

    architecture: Architecture
    input_shape: Shape
    classes: ndarray  # in the order of `predict_proba`'s columns
    scale: PixelScale
    banks: Banks
    classifier: FittedClassifier | None  # None if it was fitted without labels, for its features alone
    choice: Choice
    settings: Settings
    class_frequencies: ndarray | None = None  # that the probabilities assume; None for the training images', unrecorded
    seen: ndarray | None = None  # the sorted hashes of the labelled images of the fit, if they were recorded
    preprocessing: Preprocessing | None = None  # how image files become its input; set once the fit is done
    stages: dict[str, float] = field(default_factory=dict)  # the seconds that each stage of the fit took
    _extractors: dict[int, Extractor] = field(default_factory=dict, init=False)

    def predict(self, images: Any, *, cluster: Any = None) -> ndarray:
        """Each image's most probable class."""
        with self._taking(images, cluster) as checked:
            return predict_together([self], checked)[0].labels

    def predict_proba(self, images: Any, *, cluster: Any = None) -> ndarray:
        """N × classes."""
        with self._taking(images, cluster) as checked:
            return probabilities_of(self, checked)

    def score(self, images: Any, labels: Any, *, cluster: Any = None) -> float:
        """The accuracy, from 0 to 1."""
        with self._taking(images, cluster) as checked:
            return evaluation_of(self, Split(checked, as_labels(labels, len(checked))), "all").accuracy

    def transform(self, images: Any, layer: int | str | None = None) -> ndarray:
        """The features that the classifier gets, N × features; or the maps after one layer, N×H×W×C.

        `layer` is the string up to that layer, or its index among the layers that `explain` lists.
        """
        images = self.checked(images)
        if layer is None:
            return self._extractor(32).features(images, self._threads)
        head = self._head_at(layer)
        features = self._new_extractor([head], self.banks, 32).features(images, self._threads)
        return features.reshape(-1, *head.outputs[0].shape)

    def features_of(self, images: Images) -> ndarray:
        """As a fit computes them, of images that need no check."""
        return self._extractor(16).features(images, self._threads)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, whole or not at all, that `archc.load` reads."""
        from archc.model_file import save  # it builds on this module

        save(self, Path(path))

    def export(self, path: str | PathLike[str]) -> None:
        """Write an ONNX model that takes raw pixels, N×H×W×C in float32, and gives `predict_proba`."""
        from archc.export import export

        export(self, Path(path))

    def without_classifier(self) -> "Model":
        """For its features alone."""
        return replace(self, classes=self.classes[:0], classifier=None, choice=Choice(0, 1), class_frequencies=None)

    def reweighted(self, weights: Sequence[float]) -> "Model":
        """With each class's odds multiplied by its weight."""
        classifier, factors = _classifier_of(self), np.array(weights, float)
        if (
            factors.shape != self.classes.shape
            or not (np.isfinite(factors) & (factors >= 0)).all()
            or not factors.any()
        ):
            raise SettingsError("each class needs a finite weight from 0, and not all may be 0")
        bias = classifier.bias + np.log(np.maximum(factors, 1e-300)).astype(np.float32)
        shares = None if self.class_frequencies is None else self.class_frequencies * factors
        frequencies = None if shares is None else shares / shares.sum()
        return replace(self, classifier=replace(classifier, bias=bias), class_frequencies=frequencies)

    def checked(self, x: Any, site: Site = HERE) -> Images:
        """`x` as images at the site, unless their shape or scale shows that they are not meant for this model."""
        if (
            getattr(x, "shape", None) in (self.input_shape, self.input_shape[:2])
            and x.shape[1:] != self.input_shape[:2]
        ):
            raise DataError("this is one image, but a model takes a batch; pass image[None]")
        images = site.attach(as_images(x))
        if images.shape[1:] != self.input_shape:
            raise DataError(
                f"the model takes {self.input_shape} images, but these are {format_shape(images.shape[1:])}"
            )
        self.scale.check(images)
        return images

    @property
    def features(self) -> int:
        return self._head.features

    @property
    def sizes_seen(self) -> list[Shape]:
        """Of the maps that reach each network's first filters, unless those look at single pixels."""
        banks = ([p for p in net if isinstance(p.layer, Bank)] for net in shapes(self.architecture, self.input_shape))
        return list(dict.fromkeys(own[0].input for own in banks if own and own[0].layer.least_side > 1))

    def assumptions(self) -> dict[str, Any]:
        """Ready for JSON."""
        if self.class_frequencies is None:
            return {"class_frequencies": None}
        names = self.classes.astype(str).tolist()
        return {"class_frequencies": dict(zip(names, self.class_frequencies.tolist(), strict=True))}

    def __repr__(self) -> str:
        return f"<archc model {self.architecture}: {self.input_shape} images, {len(self.classes)} classes>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_extractors": {}}

    @property
    def _head(self) -> Head:
        return lower_head(self.architecture, self.input_shape)

    @property
    def _threads(self) -> int:
        return self.settings.threads or machine.usable_cores()

    @contextmanager
    def _taking(self, x: Any, cluster: Any) -> Iterator[Images]:
        with site_for(cluster, self.settings.threads) as site:
            yield self.checked(x, site)

    def _head_at(self, layer: int | str) -> Head:
        places = distinct_layers(self.architecture, self.input_shape)
        if isinstance(layer, str):
            wanted = parse(layer).branches[0].layers
            found = [network for network in places if tuple(placed.layer for placed in network) == wanted]
        else:
            found = places[layer:][:1] if -len(places) <= layer < len(places) else []
        if not found:
            raise SettingsError(
                f"{self.architecture} has no layer {layer!r}; give the string up to a layer, "
                f"or an index below {len(places)}"
            )
        layers, chain = tuple(placed.layer for placed in found[0]), lower_network(found[0], self.architecture.flip)
        return Head(Architecture((Branch(layers),)), (Output(layers, found[0][-1].output, chain),))

    def _extractor(self, bits: int) -> Extractor:
        if bits not in self._extractors:
            self._extractors[bits] = self._new_extractor([self._head], self.banks, bits)
        return self._extractors[bits]

    def _new_extractor(self, heads: Sequence[Head], banks: Banks, bits: int) -> Extractor:
        return Extractor(heads, self.input_shape, banks, self.scale, self.settings.optimize, bits)


def probabilities_of(model: Model, images: Images) -> ndarray:
    """Here and below, the images have been checked, or were read with the model's own preprocessing."""
    parts = site_of(images).apply(partial(_scores, [model], 32), images, model.settings.threads, None)
    return softmax(np.concatenate([scores for (scores,) in parts]).astype(np.float64))


def predict_together(models: Sequence[Model], images: Images, report: Report = None) -> list[Predictions]:
    """For models of one fit, with shared layers computed once."""
    parts = site_of(images).apply(partial(_predictions, models), images, models[0].settings.threads, report)
    return [Predictions.joined(of_one_model) for of_one_model in zip(*parts, strict=True)]


def _predictions(models: Sequence[Model], images: Images, threads: int, report: Report) -> list[Predictions]:
    """All images are scored with 16-bit products, and close calls again in float32, as `predict_proba` does."""
    predictions = []
    for model, scores in zip(models, _scores(models, 16, images, threads, report), strict=True):
        second, first = np.partition(scores, -2, axis=1)[:, -2:].T
        if (close := first - second < _CLOSE_CALL).any():
            scores[close] = _scores([model], 32, subset(images, close), threads, None)[0]
        if len(models) > 1:
            model._extractors.clear()  # the packed weights of many models would add up
        predictions.append(Predictions.of(scores, model.classes))
    return predictions


def evaluation_of(model: Model, split: Split, scored_on: str) -> Evaluation:
    _classifier_of(model)
    if not np.isin(split.labels.astype(str), model.classes.astype(str)).any():
        raise DataError(
            f"no label is one of the model's classes: those are like {model.classes[0].item()!r}, "
            f"and the labels like {split.labels[0].item()!r}"
        )
    return Evaluation(split, predict_together([model], split.images)[0], scored_on)


def _classifier_of(model: Model) -> FittedClassifier:
    if model.classifier is None:
        raise SettingsError("this model was fitted without labels, so it gives features (`transform`) and no classes")
    return model.classifier


def _finite_scores(classifier: FittedClassifier, bits: int, features: ndarray) -> ndarray:
    with np.errstate(all="ignore"):
        scores = classifier.scores(features, bits)
    if not (np.isfinite(features).all() and np.isfinite(scores).all()):
        raise DataError("the scores overflow: the model is damaged, or the pixels are far from the scale of its fit")
    return scores


def _scores(models: Sequence[Model], bits: int, images: Images, threads: int, report: Report) -> list[ndarray]:
    first = models[0]
    if len(models) == 1:
        extractor = first._extractor(bits)
    else:
        banks = {prefix: filters for model in models for prefix, filters in model.banks.items()}
        extractor = first._new_extractor([model._head for model in models], banks, bits)
    finish = [partial(_finite_scores, _classifier_of(model), bits) for model in models]
    blocks, done = [], 0
    for block in extractor.each_block(images, finish, threads):
        blocks.append(block)
        if report:
            report((done := done + len(block[0])) / len(images))
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

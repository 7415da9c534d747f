"""A fitted network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Images, as_images, as_labels, as_targets
from archc.data.arrays import format_shape
from archc.data.files.pictures import are_pictures, listed, read_pictures
from archc.errors import DataError, SettingsError
from archc.execution.inference import Extractor
from archc.heads.classifiers import FittedClassifier, KernelClassifier
from archc.heads.labels import LabelReadout
from archc.heads.predictions import ByImage
from archc.heads.readout import ClassReadout
from archc.heads.sources import Sources
from archc.language import Architecture, Branch, Shape, parse
from archc.model.applying import Applicable, classifier_of, predict_together, predictions_of, scores_of
from archc.model.file import read_model, write_model
from archc.model.onnx import export
from archc.plan.graph import Head, Output
from archc.plan.lowering import distinct_layers, lower_network
from archc.plan.ops import Pretrained, Product
from archc.runtimes import runtime_for
from archc.runtimes.local import LocalRuntime
from archc.runtimes.protocol import Runtime
from archc.solvers.calibration import Correction, softmax
from archc.support.arguments import public
from archc.support.views import View


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Applicable):
    """Takes paths, Pillow images, bytes and open files, one or many and of any size; or N×H×W or N×H×W×C arrays, of
    the size and on the scale that it was fitted on.

    An image's results are the same, bit for bit, whatever other images come with it. A `cluster` is as for
    `archc.fit`.
    """

    @public()
    def predict(self, images: Any, *, cluster: Any = None) -> ndarray:
        """Each image's most probable class, unless a threshold for a wanted recall decides otherwise.

        For numbers its value, or N × targets if there are several. For labels N × labels, true where one is present.
        """
        return self._without_flags(images, cluster).answers

    @public()
    def predict_proba(self, images: Any, *, cluster: Any = None) -> ndarray:
        """N × classes, or N × labels."""
        self.require("predict_proba", "classes", "labels")
        with runtime_for(cluster, self.settings.threads) as runtime:
            scores = scores_of(self, self.checked(images, runtime), runtime)
        return (
            self.readout.predictions(scores).probabilities
            if isinstance(self.readout, LabelReadout)
            else softmax(scores)
        )

    @public()
    def predictions(self, images: Any, *, cluster: Any = None) -> Any:
        """All that the model says, from one pass: the answers, their probabilities or intervals, and the flags."""
        with runtime_for(cluster, self.settings.threads) as runtime:
            return predictions_of(self, self.checked(images, runtime), runtime)

    @public()
    def unfamiliar(self, images: Any, *, cluster: Any = None) -> ndarray | None:
        """Whether each image is unlike those of the fit. None for a model of format 1 or 2, which cannot tell."""
        return self.predictions(images, cluster=cluster).unfamiliar

    @public()
    def score(self, images: Any, labels: Any, *, cluster: Any = None) -> float:
        """The accuracy, from 0 to 1, with labels compared as text. Or R², the mean average precision, or the AUROC."""
        predictions = self._without_flags(images, cluster)
        count = len(predictions.answers)
        if self.task == "classes":
            return predictions.score(self.known(as_labels(labels, count)))
        return predictions.score(as_targets(labels, count, self.task, self.target_names))

    @public()
    def transform(self, images: Any, layer: int | str | None = None) -> ndarray:
        """The features that the classifier gets, N × features; or the maps after one layer, N×H×W×C.

        `layer` is the string up to that layer, or its index among the layers that `explain` lists.
        """
        head = None if layer is None else self._head_at(layer)
        extractor = Extractor([head], self.weights, self.settings.optimize, 32) if head else self.extractor(32)
        features = extractor.features(self.checked(images, LocalRuntime(self.settings.threads)), self.settings.cores)
        return features.reshape(-1, *head.outputs[0].shape) if head else features

    @public()
    def show_filters(self) -> View:
        """For a notebook: the filters that look at the pixels."""
        from archc.model.views import filters_view  # brings in the imaging libraries

        return filters_view(self)

    @public()
    def show_maps(self, image: Any, layer: int | str | None = None) -> View:
        """For a notebook: one image's maps after a layer, which is as for `transform`."""
        from archc.model.views import maps_view

        return maps_view(self, self.transform, image, layer)

    @public()
    def save(self, path: Any) -> None:
        """Write one file, whole or not at all, that `archc.load` reads. `path` may be an open binary file."""
        write_model(self, path)

    @public()
    def export(self, path: str | PathLike[str], *, unfamiliar: bool = False) -> None:
        """Write an ONNX model that takes raw pixels, N×H×W×C in float32, and gives `predict_proba`.

        For numbers it gives `value`, `low` and `high`, and for labels also `present`. With `unfamiliar`, that flag is
        a further output.
        """
        export(self, Path(path), unfamiliar=unfamiliar)

    @public()
    def reweighted(self, weights: Sequence[float]) -> "Model":
        """With each class's odds multiplied by its weight, and without thresholds."""
        self.require("reweighting")
        classifier, factors = classifier_of(self), np.array(weights, float)
        assert isinstance(classifier, FittedClassifier)
        if (
            factors.shape != self.classes.shape
            or not (np.isfinite(factors) & (factors >= 0)).all()
            or not factors.any()
        ):
            raise SettingsError("each class needs a finite weight from 0, and not all may be 0")
        known = self.class_frequencies
        _, offsets, shares = Correction.none(np.ones(len(factors)) if known is None else known).weighted(factors)
        by_name = dict(
            zip(self.classes.astype(str).tolist(), factors * self.aims.factors_of(self.classes), strict=True)
        )
        return replace(
            self, classifier=replace(classifier, bias=classifier.bias + offsets), readout=ClassReadout(self.classes),
            class_frequencies=None if known is None else shares, aims=replace(self.aims, factors=by_name, recall={}),
        )  # fmt: skip

    def checked(self, x: Any, runtime: Runtime) -> Images:
        """`x` as images, unless their shape or scale shows that they are not meant for this model."""
        if are_pictures(x := listed(x), self.input_shape):
            pictures = read_pictures(x, self.file_preprocessing, self.settings.threads)
            if self.preprocessing.white is None and not self.preprocessing.measured:  # they were only resized
                self.scale.check(pictures, runtime.scan)
            return pictures
        if (
            getattr(x, "shape", None) in (self.input_shape, self.input_shape[:2])
            and x.shape[1:] != self.input_shape[:2]
        ):
            raise DataError("this is one image, but a model takes a batch; pass image[None]")
        images = as_images(x)
        if images.shape[1:] != self.input_shape:
            raise DataError(
                f"the model takes {self.input_shape} images, but these are {format_shape(images.shape[1:])}"
            )
        self.scale.check(images, runtime.scan)
        return images

    def known(self, labels: ndarray) -> ndarray:
        """The same labels, unless none of them is a class."""
        if not np.isin(labels.astype(str), self.classes.astype(str)).any():
            raise DataError(
                f"no label is one of the model's classes: those are like {self.classes[0].item()!r}, "
                f"and the labels like {labels[0].item()!r}"
            )
        return labels

    def kernel_with_sources(self) -> tuple[KernelClassifier, Sources]:
        """Unless it does not hold all of its training images, which raises SettingsError with the reason."""
        self.require("a record of the training images")
        classifier = classifier_of(self)
        if not isinstance(classifier, KernelClassifier):
            cause = "its classifier is linear; fit it with a preset, or a string that ends in Kernel or Blend"
        elif classifier.is_shrunk:
            cause = "it has been shrunk; use the full model, and shrink that again"
        elif self.sources is None:
            cause = "its file is of format 1 or 2, with no record of them; fit it again"
        elif not self.sources.complete:
            cause = f"it kept only {len(classifier.centres):,} as centres; fit it with a higher limit n in Kernel(k,n)"
        else:
            return classifier, self.sources
        raise SettingsError(f"this model does not hold all of its training images: {cause}")

    @property
    def sizes_seen(self) -> list[Shape]:
        """Of the maps that reach each network's first filters, unless those look at single pixels."""
        firsts = (
            next((op for op in chain if isinstance(op, Product | Pretrained)), None) for chain in self.head.chains
        )
        return list(dict.fromkeys(op.input for op in firsts if op and (isinstance(op, Pretrained) or op.size > 1)))

    def assumptions(self) -> dict[str, Any]:
        """Ready for JSON."""
        if self.task != "classes":
            return {"task": self.task, "target_names": self.target_names} | self.readout.to_dict()
        thresholds = self.readout.to_dict() if self.thresholds else {}
        if self.class_frequencies is None:
            return {"class_frequencies": None} | thresholds
        names = self.classes.astype(str).tolist()
        return {"class_frequencies": dict(zip(names, self.class_frequencies.tolist(), strict=True))} | thresholds

    def __repr__(self) -> str:
        answers = f"{len(self.classes)} {self.task}" if self.task in ("classes", "labels") else self.task
        return f"<archc model {self.architecture}: {self.input_shape} images, {answers}>"

    def _without_flags(self, images: Any, cluster: Any) -> ByImage:
        with runtime_for(cluster, self.settings.threads) as runtime:
            return predict_together([self], self.checked(images, runtime), runtime, novelty=False)[0]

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
        layers = tuple(placed.layer for placed in found[0])
        if not any(output.layers[: len(layers)] == layers for output in self.head.outputs):
            raise SettingsError(f"the model has dropped {layers[-1]}, since its branch got no weight")
        chain = lower_network(found[0], self.input_shape, self.architecture.symmetry)
        return Head(Architecture((Branch(layers),)), (Output(layers, found[0][-1].output, (chain,)),))


@public()
def load(path: Any, *, threads: int | None = None) -> Model:
    """Read what `Model.save` or `archc fit --out` wrote, from a path, a binary file or bytes.

    Nothing in the file is run, or trusted.
    """
    parts = read_model(path)
    return Model(**vars(replace(parts, settings=replace(parts.settings, threads=threads))))

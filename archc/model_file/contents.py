"""A model as JSON facts and named arrays, and back.

The kernels check no bounds, so on the way back every array must be exactly what the architecture calls for.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from archc.classifiers import Embedding, FittedClassifier, KernelClassifier, LinearClassifier
from archc.data import Preprocessing
from archc.data.arrays import format_shape
from archc.data.images import CHUNK_BYTES
from archc.errors import ModelFileError
from archc.language import Bank, Conv, Kernel, Km, Placed, Shape, Wk, parse, shapes
from archc.model import Model
from archc.plan.graph import Head, lower_head
from archc.settings import Settings
from archc.weights import Choice, Filters, PixelScale, filters_to_arrays

_LARGEST_SIDE = 4096  # pooling builds matrices of a side squared, which a few bytes of header must not blow up


def contents_of(model: Model) -> tuple[dict[str, Any], dict[str, ndarray]]:
    """Without timings or anything else of this machine, so that the same fit gives the same bytes."""
    assert model.preprocessing is not None
    facts = {
        "architecture": str(model.architecture),
        "settings": {"seed": int(model.settings.seed), "optimize": bool(model.settings.optimize)},
        "preprocessing": model.preprocessing.to_dict(),
        "scale": {"gain": float(model.scale.gain), "peak": float(model.scale.peak), "dtype": model.scale.dtype},
        "choice": {name: None if value is None else float(value) for name, value in model.choice._asdict().items()},
    }
    banks = [model.banks[prefix] for prefix in lower_head(model.architecture, model.input_shape).banks]
    return facts, {"classes": model.classes} | filters_to_arrays(banks) | _classifier_arrays(model.classifier)


def model_from(facts: Mapping[str, Any], arrays: Mapping[str, ndarray]) -> Model:
    architecture, preprocessing = parse(facts["architecture"]), Preprocessing.from_dict(facts["preprocessing"])
    shape, checked = Shape(*preprocessing.shape), _Checked(arrays)
    if max(shape[:2]) > _LARGEST_SIDE:
        raise ModelFileError(f"its images are {shape}, and a model file's may have sides of {_LARGEST_SIDE} at most")
    places = {
        tuple(placed.layer for placed in network[: depth + 1]): placed
        for network in shapes(architecture, shape)
        for depth, placed in enumerate(network)
    }
    # Every channel meets a weight. Lowering takes memory for each, and a row of R2s can name billions.
    if any(placed.output.channels > sum(a.nbytes for a in arrays.values()) for placed in places.values()):
        raise ValueError("it has too few weights for its architecture")
    head, classes = lower_head(architecture, shape), arrays["classes"]
    banks = {prefix: checked.filters(f"{i}.", places[prefix.layers]) for i, prefix in enumerate(head.banks)}
    classifier = checked.classifier(head, classes.size)
    if classes.ndim != 1 or classes.dtype.kind not in "biuU" or not 2 <= len(set(classes.tolist())) == len(classes):
        raise ValueError("its classes are not two or more distinct names or integers")
    scale, settings = facts["scale"], facts["settings"]
    return Model(
        architecture, shape, classes,
        PixelScale(_number(scale["gain"], "gain"), _number(scale["peak"], "peak"), str(scale["dtype"])),
        banks, classifier,
        Choice(**{name: None if v is None else _number(v, name) for name, v in facts["choice"].items()}),  # type: ignore[arg-type]
        Settings(seed=settings["seed"], optimize=bool(settings["optimize"])),
        preprocessing,
    )  # fmt: skip


def _classifier_arrays(classifier: FittedClassifier) -> dict[str, ndarray]:
    last = {"weights": classifier.weights, "bias": classifier.bias}
    if isinstance(classifier, LinearClassifier):
        return {"mean": classifier.mean} | last
    embedding = classifier.embedding
    axes = {"mean": embedding.mean, "even": embedding.even, "odd": embedding.odd}
    return axes | {"centres": classifier.centres, "width": np.array(float(classifier.width))} | last


@dataclass(frozen=True)
class _Checked:
    arrays: Mapping[str, ndarray]

    def filters(self, stem: str, placed: Placed) -> Filters:
        bank, channels = placed.layer, placed.input.channels
        assert isinstance(bank, Bank)
        outputs = bank.window_values(channels) if isinstance(bank, Km) else bank.filters
        by_position = isinstance(bank, Conv) and self.arrays[f"{stem}bias"].shape[:2] != (1, 1)
        floor = self.number(f"{stem}floor")
        if (floor > 0) != isinstance(bank, Km | Wk):
            raise ValueError(f"{bank} cannot have a floor of {floor}")
        return Filters(
            self.array(f"{stem}weights", bank.size, bank.size, channels, outputs),
            self.array(f"{stem}bias", *(placed.output[:2] if by_position else (1, 1)), outputs),
            floor,
            self.array(f"{stem}centroids", bank.filters, outputs) if isinstance(bank, Km) else None,
            self.array(f"{stem}spectrum", bank.filters) if isinstance(bank, Conv) else None,
        )

    def classifier(self, head: Head, classes: int) -> FittedClassifier:
        mean, bias = self.array("mean", head.features), self.array("bias", classes)
        if not isinstance(head.architecture.classifier, Kernel):
            return LinearClassifier(mean, self.array("weights", head.features, classes), bias)
        even_features = sum(head.widths)
        even = self.array("even", even_features, None)
        odd = self.array("odd", *((even_features, None) if head.has_odd_part else (0, 0)))
        centres = self.array("centres", None, even.shape[1] + odd.shape[1], dtype=np.float16)
        weights = self.array("weights", len(centres), classes)
        return KernelClassifier(Embedding(mean, even, odd), centres, self.number("width"), weights, bias)

    def array(self, name: str, *shape: int | None, dtype: type = np.float32) -> ndarray:
        """A length of None may be any."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(a in (None, b) for a, b in zip(shape, array.shape, strict=True))
        if not fits or array.dtype != dtype:
            wanted = "×".join("n" if length is None else str(length) for length in shape)
            raise ValueError(f"{name} is {format_shape(array.shape)} {array.dtype}, not {wanted} {np.dtype(dtype)}")
        values = array.ravel("K")
        if not all(np.isfinite(values[i : i + CHUNK_BYTES]).all() for i in range(0, len(values), CHUNK_BYTES)):
            raise ValueError(f"{name} holds NaN or infinity")
        return array

    def number(self, name: str) -> float:
        return _number(self.arrays[name].item(), name)


def _number(value: Any, name: str) -> float:
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise ValueError(f"{name} is not a finite number from 0")
    return float(value)

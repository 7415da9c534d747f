"""A model as JSON facts and named arrays, and back.

The kernels check no bounds, so on the way back every array must be exactly what the architecture calls for.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from archc.classifiers import Embedding, FittedClassifier, KernelClassifier, LinearClassifier
from archc.data import Preprocessing
from archc.data.arrays import format_shape
from archc.data.images import CHUNK_BYTES
from archc.language import Bank, Conv, Kernel, Km, Placed, Shape, Wk, parse, shapes
from archc.model import Model
from archc.plan.graph import Head, check_sizes, lower_head
from archc.scale import LARGEST_SCALED_PEAK, PixelScale
from archc.settings import Settings
from archc.weights import Choice, Filters, filters_to_arrays

_CHANNELS_WITHOUT_WEIGHTS = 1 << 22
_LARGEST_NUMBER = float(np.finfo(np.float32).max)


def contents_of(model: Model) -> tuple[dict[str, Any], dict[str, ndarray]]:
    """Without timings or anything else of this machine, so that the same fit gives the same bytes."""
    assert model.preprocessing is not None
    scale, choice = model.scale._asdict(), model.choice._asdict()
    facts = {
        "architecture": str(model.architecture),
        "settings": {"seed": int(model.settings.seed), "optimize": bool(model.settings.optimize)},
        "preprocessing": model.preprocessing.to_dict(),
        "scale": {name: scale[name] for name in ("gain", "peak", "dtype", "signed")},
        "choice": {name: None if value is None else np.array(value, float).tolist() for name, value in choice.items()},
    }
    optional = {
        "channels": np.array([model.scale.means, model.scale.factors]) if model.scale.means else None,
        "frequencies": model.class_frequencies,
        "seen": model.seen,
    }
    arrays = {"classes": model.classes} | {name: array for name, array in optional.items() if array is not None}
    banks = [model.banks[prefix] for prefix in lower_head(model.architecture, model.input_shape).banks]
    arrays |= filters_to_arrays(banks) | (_classifier_arrays(model.classifier) if model.classifier else {})
    return facts | {"optional": sorted(optional.keys() & arrays.keys())}, arrays


def model_from(facts: Mapping[str, Any], arrays: Mapping[str, ndarray]) -> Model:
    architecture, preprocessing = parse(facts["architecture"]), Preprocessing.from_dict(facts["preprocessing"])
    shape, checked = Shape(*preprocessing.shape), _Checked(arrays, facts.get("optional", ()))
    check_sizes(architecture, shape)
    places = {
        tuple(placed.layer for placed in network[: depth + 1]): placed
        for network in shapes(architecture, shape)
        for depth, placed in enumerate(network)
    }
    # Lowering takes memory for each channel, and a row of R2s can name billions.
    most_channels = max(sum(array.nbytes for array in arrays.values()), _CHANNELS_WITHOUT_WEIGHTS)
    if any(placed.output.channels > most_channels for placed in places.values()):
        raise ValueError("it has too few weights for its architecture")
    head, classes = lower_head(architecture, shape), arrays["classes"]
    banks = {prefix: checked.filters(f"{i}.", places[prefix.layers]) for i, prefix in enumerate(head.banks)}
    classifier = checked.classifier(head, classes.size) if classes.size or "weights" in arrays else None
    if classes.ndim != 1 or classes.dtype.kind not in "biuU" or not 1 != len(set(classes.tolist())) == len(classes):
        raise ValueError("its classes are not two or more distinct names or integers")
    choice, settings = dict(facts["choice"]), facts["settings"]
    weights = tuple(_number(weight, "a block's weight") for weight in choice.pop("block_weights", ()))
    numbers: dict[str, Any] = {name: None if value is None else _number(value, name) for name, value in choice.items()}
    return Model(
        architecture, shape, classes, checked.scale(facts["scale"], preprocessing), banks, classifier,
        Choice(**numbers, block_weights=weights),
        Settings(seed=settings["seed"], optimize=bool(settings["optimize"])),
        checked.optional("frequencies", classes.size, dtype=np.float64),
        checked.optional("seen", None, dtype=np.uint64),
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
    declared: Collection[str]  # those of the optional arrays that must be there

    def scale(self, facts: Mapping[str, Any], preprocessing: Preprocessing) -> PixelScale:
        gain, peak = _number(facts["gain"], "gain", math.inf), _number(facts["peak"], "peak")
        channels = self.optional("channels", 2, preprocessing.channels, dtype=np.float64)
        if not gain or (channels is None and gain * (peak or 1) > LARGEST_SCALED_PEAK):
            raise ValueError(f"no fit gives a gain of {gain:g} to pixels that reach {peak:g}")
        if (dtype := np.dtype(str(facts["dtype"]))).kind not in "iuf":
            raise ValueError(f"{dtype} is no type of pixels")
        # Version 1 says only whether files could be brought to the pixels' scale, which negative ones rule out.
        signed = bool(facts.get("signed", preprocessing.white is None and dtype.kind != "u"))
        means, factors = ((), ()) if channels is None else map(tuple, channels.tolist())
        return PixelScale(gain, peak, dtype.name, signed, means, factors)

    def optional(self, name: str, *shape: int | None, dtype: type) -> ndarray | None:
        return self.array(name, *shape, dtype=dtype) if name in self.declared else None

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


def _number(value: Any, name: str, limit: float = _LARGEST_NUMBER) -> float:
    if type(value) not in (int, float) or not 0 <= value < limit:
        raise ValueError(f"{name} is not a finite number from 0")
    return float(value)

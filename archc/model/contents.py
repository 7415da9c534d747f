"""A model as JSON facts and named arrays, and back."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Preprocessing
from archc.data.scale import LARGEST_SCALED_PEAK, PixelScale
from archc.heads import READOUTS, head_kind
from archc.heads.aims import Aims
from archc.heads.classifiers import KernelClassifier
from archc.heads.detector import Detector
from archc.heads.familiarity import Familiarity
from archc.heads.features import Choice
from archc.heads.sources import Sources
from archc.language import Shape, parse, shapes
from archc.layers import banks_from_arrays, banks_to_arrays
from archc.model.parts import ModelParts
from archc.plan.lowering import check_sizes, lower_head
from archc.pretrained.backbones import Backbones
from archc.support.settings import Settings
from archc.support.stored_arrays import StoredArrays, checked_number

_CHANNELS_WITHOUT_WEIGHTS = 1 << 22


def contents_of(model: ModelParts) -> tuple[dict[str, Any], dict[str, ndarray]]:
    """Without timings or anything else of this machine, so that the same fit gives the same bytes."""
    scale, choice = model.scale._asdict(), model.choice._asdict()
    if model.choice.validation_score is None:
        del choice["validation_score"]
    facts = {
        "architecture": str(model.architecture),
        "settings": {"seed": int(model.settings.seed), "optimize": bool(model.settings.optimize)},
        "preprocessing": model.preprocessing.to_dict(),
        "scale": {name: scale[name] for name in ("gain", "peak", "dtype", "signed", "black", "white")},
        "choice": {name: None if value is None else np.array(value, float).tolist() for name, value in choice.items()},
        "aims": model.aims.to_dict(),
        **({} if model.task == "classes" else {"task": model.task}),
        **model.readout.header(),
    }
    optional = {
        "channels": np.array([model.scale.means, model.scale.factors]) if model.scale.means else None,
        "frequencies": model.class_frequencies,
        "seen": model.seen,
    }
    arrays = {"classes": model.classes} | {name: array for name, array in optional.items() if array is not None}
    arrays |= model.backbones.store() | model.readout.store()
    arrays |= banks_to_arrays(model.head.banks, model.banks) | (model.classifier.store() if model.classifier else {})
    records = {name: record for name in ("sources", "familiarity") if (record := getattr(model, name))}
    for record in records.values():
        arrays |= record.store()
    return facts | {"optional": sorted([*optional.keys() & arrays.keys(), *records])}, arrays


def model_from(facts: Mapping[str, Any], arrays: Mapping[str, ndarray]) -> ModelParts:
    architecture, preprocessing = parse(facts["architecture"]), Preprocessing.from_dict(facts["preprocessing"])
    shape, stored = Shape(*preprocessing.shape), StoredArrays(arrays)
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
    head, classes, choice = lower_head(architecture, shape), arrays["classes"], _choice(**facts["choice"])
    if choice.block_weights and (len(choice.block_weights) != len(head.blocks) or not any(choice.block_weights)):
        raise ValueError("its branches' weights do not suit its architecture")
    head = head.weighted(choice.block_weights)
    banks = banks_from_arrays({prefix: places[prefix.layers].input for prefix in head.banks}, arrays)
    if classes.ndim != 1 or classes.dtype.kind not in "biuU" or len(set(classes.tolist())) != len(classes):
        raise ValueError("its classes are not two or more distinct names or integers")
    if (task := facts.get("task", "classes")) not in READOUTS:
        raise ValueError(f"its task is none of {', '.join(READOUTS)}")
    readout = READOUTS[task].restore(classes, facts, stored)
    if head.keeps_cells != (task == "anomaly"):
        raise ValueError("its task does not suit its architecture")
    fitted = Detector if head.keeps_cells else head_kind(head).fitted
    classifier = (
        fitted.restore(head, readout.outputs, stored) if classes.size or "bias" in arrays or head.keeps_cells else None
    )

    def optional(name: str, *sides: int | None, dtype: type = np.float64) -> ndarray | None:
        return stored.array(name, *sides, dtype=dtype) if name in facts.get("optional", ()) else None

    sources = None
    if "sources" in facts.get("optional", ()):
        if not isinstance(classifier, KernelClassifier) or task != "classes":
            raise ValueError("it names the images of centres, and has none of classes")
        sources = Sources.restore(len(classifier.centres), classes.size, stored)
    return ModelParts(
        architecture=architecture,
        preprocessing=preprocessing,
        scale=_scale(facts["scale"], optional("channels", 2, shape.channels), preprocessing),
        banks=banks,
        backbones=Backbones.restore(head.backbones, stored),
        classifier=classifier,
        readout=readout,
        class_frequencies=optional("frequencies", classes.size),
        seen=optional("seen", None, dtype=np.uint64),
        choice=choice,
        aims=Aims(**facts.get("aims", {})),
        sources=sources,
        familiarity=Familiarity.restore(head, stored) if "familiarity" in facts.get("optional", ()) else None,
        settings=Settings(seed=facts["settings"]["seed"], optimize=bool(facts["settings"]["optimize"])),
    )


def _choice(block_weights: Sequence[Any] = (), validation_score: Any = None, **facts: Any) -> Choice:
    numbers: dict[str, Any] = {name: value and checked_number(value, name) for name, value in facts.items()}
    numbers["validation_score"] = validation_score and _signed(validation_score, "validation_score")
    return Choice(**numbers, block_weights=tuple(checked_number(weight, "a weight") for weight in block_weights))


def _scale(facts: Mapping[str, Any], channels: ndarray | None, preprocessing: Preprocessing) -> PixelScale:
    gain, peak = checked_number(facts["gain"], "gain", math.inf), checked_number(facts["peak"], "peak")
    if not gain or (channels is None and gain * (peak or 1) > LARGEST_SCALED_PEAK):
        raise ValueError(f"no fit gives a gain of {gain:g} to pixels that reach {peak:g}")
    if (dtype := np.dtype(str(facts["dtype"]))).kind not in "iuf":
        raise ValueError(f"{dtype} is no type of pixels")
    # Version 1 says only whether files could be brought to the pixels' scale, which negative ones rule out.
    signed = bool(facts.get("signed", preprocessing.white is None and dtype.kind != "u"))
    black, white = (_signed(facts.get(name, usual), name) for name, usual in (("black", 0), ("white", 255)))
    if white <= black:
        raise ValueError("its white is no brighter than its black")
    means, factors = ((), ()) if channels is None else map(tuple, channels.tolist())
    return PixelScale(gain, peak, dtype.name, signed, means, factors, black, white)


def _signed(value: Any, name: str) -> float:
    return math.copysign(checked_number(abs(value), name), value)

"""What a fit leaves behind, besides its classifier."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.plan.ops import Prefix


class Filters(NamedTuple):
    """output = window·weights + bias. For a Km that is the whitened patch, which is then coded against `centroids`."""

    weights: ndarray  # size × size × channels × outputs, float32
    bias: ndarray  # height × width × outputs, or 1 × 1 × outputs
    floor: float = 0  # if positive, each window first loses its mean and is divided by √(variance + floor)
    centroids: ndarray | None = None
    spectrum: ndarray | None = None  # a C's eigenvalues, to look at


Banks = Mapping[Prefix, Filters]


class Verdict(NamedTuple):
    """Of scores, on validation images."""

    loss: float  # cross-entropy after sharpening: it ranks as accuracy does, with much less noise
    sharpness: float  # the factor on the scores that calibrates them
    accuracy: float
    balanced_accuracy: float


class Choice(NamedTuple):
    """What validation images decided, and how well the classifier did on them, if there were any."""

    penalty: float
    sharpness: float
    width: float = 0  # of a kernel
    validation_accuracy: float | None = None
    validation_loss: float | None = None
    validation_balanced_accuracy: float | None = None
    block_weights: tuple[float, ...] = ()  # of a kernel's blocks of features, after the first

    def judged(self, verdict: Verdict) -> "Choice":
        return self._replace(
            sharpness=verdict.sharpness,
            validation_accuracy=verdict.accuracy,
            validation_loss=verdict.loss,
            validation_balanced_accuracy=verdict.balanced_accuracy,
        )


def filters_to_arrays(filters: Sequence[Filters]) -> dict[str, ndarray]:
    named = ((f"{i}.{name}", value) for i, one in enumerate(filters) for name, value in one._asdict().items())
    return {name: np.asarray(value) for name, value in named if value is not None}


def filters_from_arrays(arrays: Mapping[str, ndarray], count: int) -> list[Filters]:
    return [
        Filters(
            arrays[f"{i}.weights"],
            arrays[f"{i}.bias"],
            float(arrays[f"{i}.floor"]),
            arrays.get(f"{i}.centroids"),
            arrays.get(f"{i}.spectrum"),
        )
        for i in range(count)
    ]

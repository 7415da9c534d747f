"""All that archc does with a kind of layer, beyond its syntax and its cost."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.data.scale import PixelScale
from archc.language import Shape
from archc.plan.ops import Chain, Op, Prefix
from archc.pretrained.backbones import Backbones
from archc.solvers.windows import WindowSample
from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays

Operator = Callable[[ndarray, ndarray], None]  # fills its second array of maps from its first; for one thread
Banks = Mapping[Prefix, Any]  # what each layer's kind has fitted


class Weights(NamedTuple):
    scale: PixelScale
    banks: Banks
    backbones: Backbones = Backbones()


class LayerKind:
    def bind(self, ops: Chain, weights: Weights) -> Callable[[], Operator]:
        """For a step that starts with such a layer. Each call of the result has scratch space of its own."""
        raise NotImplementedError(f"{ops[0]} cannot be run")

    def export(self, graph: Builder, maps: Value, op: Op, weights: Weights) -> Value:
        """ONNX nodes, on maps that are N×C×H×W."""
        raise NotImplementedError(f"{op} cannot be exported")

    def fit(self, layer: Any, sample: WindowSample) -> Any:
        raise NotImplementedError(f"{layer} cannot be fitted without labels")

    def store(self, fitted: Any) -> dict[str, ndarray]:
        return {name: np.asarray(value) for name, value in fitted._asdict().items() if value is not None}

    def restore(self, layer: Any, input: Shape, stored: StoredArrays) -> Any:
        raise NotImplementedError(f"{layer} has no weights")

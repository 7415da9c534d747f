"""From the publisher's file to the arrays that a saved model holds, as `Backbone.arrays` lists them.

Whatever is linear beside a dense layer is folded into it: the pixels' normalisation, a norm's gain and offset,
LayerScale, and the attention's temperature.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy import ndarray
from safetensors import safe_open

from archc.pretrained.catalogue import Backbone, Convolutional, Transformer

StageWeights = dict[str, ndarray]  # of one stage
_Published = Callable[[str], ndarray]

_PIXEL_MEAN, _PIXEL_SPREAD = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def load_weights(network: Backbone, file: Path, stages: Iterable[int]) -> dict[int, StageWeights]:
    with safe_open(file, "numpy") as published:
        return {stage: _stage(network, published.get_tensor, stage) for stage in stages}


def _stage(network: Backbone, published: _Published, stage: int) -> StageWeights:
    if isinstance(network, Transformer):
        read = {f"read.{part}": published(f"layernorm.{part}") for part in ("weight", "bias")}
        arrays = read | (_dino_block(network, published, stage) if stage else _dino_stem(network, published))
    else:
        assert isinstance(network, Convolutional)
        arrays = _convnext_block(network, published, stage) if stage else _convnext_stem(published)
    return {name: arrays[name].astype(dtype, order="C") for name, (_, dtype) in network.arrays(stage).items()}


@dataclass(frozen=True)
class _Dense:
    weight: ndarray  # outputs × inputs
    bias: ndarray

    @staticmethod
    def of(published: _Published, name: str) -> "_Dense":
        """A convolution's inputs are put in the order of a patch: rows, columns, channels."""
        weight = published(f"{name}.weight")
        return _Dense(np.moveaxis(weight, 1, -1).reshape(len(weight), -1), published(f"{name}.bias"))

    def after(self, gain: ndarray, offset: ndarray) -> "_Dense":
        gain, offset = (np.tile(vector, self.weight.shape[1] // len(vector)) for vector in (gain, offset))
        # Not through BLAS, whose sums depend on its threads.
        return _Dense(self.weight * gain, self.bias + np.einsum("oi,i->o", self.weight, offset))

    def after_norm(self, published: _Published, name: str) -> "_Dense":
        return self.after(published(f"{name}.weight"), published(f"{name}.bias"))

    def on_pixels(self) -> "_Dense":
        return self.after(1 / _PIXEL_SPREAD, -_PIXEL_MEAN / _PIXEL_SPREAD)

    def times(self, gain: ndarray) -> "_Dense":
        return _Dense(self.weight * gain[:, None], self.bias * gain)

    def named(self, name: str) -> StageWeights:
        return {f"{name}.weight": self.weight.T, f"{name}.bias": self.bias}


def _dino_stem(network: Transformer, published: _Published) -> StageWeights:
    positions = published("embeddings.position_embeddings")[0]
    return _Dense.of(published, "embeddings.patch_embeddings.projection").on_pixels().named("patches") | {
        "token": published("embeddings.cls_token")[0, 0] + positions[0],
        "positions": positions[1:].T.reshape(-1, network.published_cells, network.published_cells),
        "antialias": np.array(True),
    }


def _dino_block(network: Transformer, published: _Published, stage: int) -> StageWeights:
    def block(name: str) -> ndarray:
        return published(f"encoder.layer.{stage - 1}.{name}")

    query, key, value = (_Dense.of(block, f"attention.attention.{part}") for part in ("query", "key", "value"))
    parts = query.times(np.full_like(query.bias, (network.channels // network.heads) ** -0.5)), key, value
    attend = _Dense(np.concatenate([part.weight for part in parts]), np.concatenate([part.bias for part in parts]))
    layers = {
        "attend": attend.after_norm(block, "norm1"),
        "project": _Dense.of(block, "attention.output.dense").times(block("layer_scale1.lambda1")),
        "expand": _Dense.of(block, "mlp.fc1").after_norm(block, "norm2"),
        "reduce": _Dense.of(block, "mlp.fc2").times(block("layer_scale2.lambda1")),
    }
    return {key: array for name, layer in layers.items() for key, array in layer.named(name).items()}


def _convnext_stem(published: _Published) -> StageWeights:
    norm = {f"norm.{part}": published(f"stem.1.{part}") for part in ("weight", "bias")}
    return _Dense.of(published, "stem.0").on_pixels().named("patches") | norm


def _convnext_block(network: Convolutional, published: _Published, stage: int) -> StageWeights:
    level, position = network.place(stage)

    def block(name: str) -> ndarray:
        return published(f"stages.{level}.blocks.{position}.{name}")

    arrays = {f"filters.{part}": block(f"conv_dw.{part}") for part in ("weight", "bias")}
    arrays |= _Dense.of(block, "mlp.fc1").after_norm(block, "norm").named("expand")
    arrays |= _Dense.of(block, "mlp.fc2").times(block("gamma")).named("reduce")
    if network.halves(stage):
        halving = f"stages.{level}.downsample"
        arrays |= _Dense.of(published, f"{halving}.1").after_norm(published, f"{halving}.0").named("halve")
    return arrays

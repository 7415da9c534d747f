"""Tiny networks with random weights, in the publishers' own file format. Any test can `from pretrained import tiny`."""

import hashlib
from dataclasses import replace

import numpy as np
from safetensors.numpy import save

from archc.pretrained import catalogue
from archc.pretrained.download import FOLDER_VARIABLE, place_in

# Each keeps its name, its number of blocks and its side multiple, so that the same strings are valid.
_DINO = replace(catalogue.DINO, channels=16, heads=2, published_cells=5, trained_cells=4)
BACKBONES = {
    "dino": _DINO,
    "convnext": replace(catalogue.CONVNEXT, levels=((2, 6), (2, 8), (6, 12), (2, 16))),
}


def install(monkeypatch, folder):
    """Puts them in the catalogue's place, and their files where `fetch` looks. Returns them by name."""
    monkeypatch.setenv(FOLDER_VARIABLE, str(folder))
    for name, network in BACKBONES.items():
        monkeypatch.setitem(catalogue.BACKBONES, name, write(network, folder))
    return dict(catalogue.BACKBONES)


def write(network, folder):
    """Returns the record with that file's checksum."""
    content = save(published_weights(network))
    path = place_in(folder, network)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return replace(network, sha256=hashlib.sha256(content).hexdigest(), download_bytes=len(content))


def published_weights(network):
    random, arrays = np.random.default_rng(0), {}

    def layer(name, outputs, *inputs):
        """A norm if it has no inputs."""
        weight = random.normal(size=(outputs, *inputs))
        arrays[f"{name}.weight"] = weight / np.sqrt(np.prod(inputs)) if inputs else 1 + weight / 4
        arrays[f"{name}.bias"] = random.normal(size=outputs) / 4

    if network.has_token:
        channels = network.channels
        arrays["embeddings.cls_token"] = random.normal(size=(1, 1, channels))
        arrays["embeddings.position_embeddings"] = random.normal(size=(1, 1 + network.published_cells**2, channels))
        layer("embeddings.patch_embeddings.projection", channels, 3, network.patch, network.patch)
        layer("layernorm", channels)
        for block in (f"encoder.layer.{index}" for index in range(network.blocks)):
            for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
                layer(f"{block}.attention.{name}", channels, channels)
            layer(f"{block}.mlp.fc1", 4 * channels, channels)
            layer(f"{block}.mlp.fc2", channels, 4 * channels)
            for half in (1, 2):
                layer(f"{block}.norm{half}", channels)
                arrays[f"{block}.layer_scale{half}.lambda1"] = random.normal(size=channels) / 4
    else:
        before = network.levels[0][1]
        layer("stem.0", before, 3, network.patch, network.patch)
        layer("stem.1", before)
        for level, (blocks, channels) in enumerate(network.levels):
            if level:
                layer(f"stages.{level}.downsample.0", before)
                layer(f"stages.{level}.downsample.1", channels, before, 2, 2)
            for block in (f"stages.{level}.blocks.{index}" for index in range(blocks)):
                layer(f"{block}.conv_dw", channels, 1, 7, 7)
                layer(f"{block}.norm", channels)
                layer(f"{block}.mlp.fc1", 4 * channels, channels, 1, 1)
                layer(f"{block}.mlp.fc2", channels, 4 * channels, 1, 1)
                arrays[f"{block}.gamma"] = random.normal(size=channels) / 4
            before = channels
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def pictures(count, height, width):
    """Waves of colour, in whole numbers on 0–255, and the same with any NumPy."""
    image, row, column, channel = np.ogrid[1 : count + 1, :height, :width, 1:4]
    waves = np.sin(row * channel / 9 + image) * np.cos(column * image / (5 + 3 * channel))
    return np.rint(127.3 + 120 * waves).astype(np.float32)

"""The real weights, against transformers' implementations and against values noted from them."""

import re

import numpy as np
import pytest
from pretrained import plain, tiny
from safetensors.numpy import load_file

from archc.pretrained.catalogue import BACKBONES, Read
from archc.pretrained.download import fetch
from archc.pretrained.runner import Runner

SIZES = {"dino": (84, 112), "convnext": (64, 96)}
TOLERANCE = 0.005  # of the norm, which float16 weights explain

# Every 40th channel of the mean of the last cells, which `publishers_cells` gave for `tiny.pictures(1, ...)`.
NOTED = {
    "facebook/dinov2-small": [-1.0731, -1.1919, 0.4513, 4.4251, 0.7, -0.1765, 0.3319, -2.0547, 0.5539, 0.0447],
    "timm/convnext_atto.d2_in1k": [-0.0839, -0.2524, -0.469, -1.0689, 0.6372, -0.3553, -0.2813, -0.0337],
}

# timm's names as transformers has them. timm itself needs torchvision.
RENAMES = {
    r"^stem\.0": "embeddings.patch_embeddings",
    r"^stem\.1": "embeddings.layernorm",
    r"^stages": "encoder.stages",
    r"^head\.norm": "layernorm",
    r"downsample": "downsampling_layer",
    r"blocks": "layers",
    r"conv_dw": "dwconv",
    r"\.norm": ".layernorm",
    r"mlp\.fc": "pwconv",
    r"gamma": "layer_scale_parameter",
}


def publishers_cells(network, images):
    """By depth."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    pixels = torch.tensor(plain.normalised_pixels(images), dtype=torch.float32).permute(0, 3, 1, 2)
    if network.has_token:
        model = transformers.AutoModel.from_pretrained(network.repository, revision=network.revision).eval()
        states = [model.layernorm(state) for state in model(pixels, output_hidden_states=True).hidden_states]
        shape = (len(images), *network.cells_shape(*images.shape[1:3], 0))
        return {depth: state[:, 1:].reshape(shape).detach().numpy() for depth, state in enumerate(states)}
    depths, widths = map(list, zip(*network.levels, strict=True))
    model = transformers.ConvNextModel(transformers.ConvNextConfig(depths=depths, hidden_sizes=widths)).eval()
    arrays = {}
    for name, array in load_file(fetch(network)).items():
        for old, new in RENAMES.items():
            name = re.sub(old, new, name)
        if not name.startswith("head"):
            arrays[name] = torch.tensor(array.squeeze() if "pwconv" in name else array)
    model.load_state_dict(arrays)
    states = model(pixels, output_hidden_states=True).hidden_states
    ends = np.cumsum([0, *depths]).tolist()
    return {depth: state.permute(0, 2, 3, 1).detach().numpy() for depth, state in zip(ends, states, strict=True)}


def relative_error(result, expected):
    return np.linalg.norm(result - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("name", BACKBONES)
def test_the_cells_are_the_publishers(real, name):
    network, weights = real(name)
    size = (224, 224) if network.has_token else SIZES[name]  # where the positions are not resampled
    images = tiny.pictures(2, *size)
    expected = publishers_cells(network, images)
    results = Runner(network, weights, size, list(map(Read, expected)))(images)
    ends = np.cumsum([wanted[0].size for wanted in expected.values()])
    for (depth, wanted), result in zip(expected.items(), np.split(results, ends, 1), strict=False):
        assert relative_error(result, wanted.reshape(2, -1)) < TOLERANCE, depth


@pytest.mark.parametrize("name", BACKBONES)
def test_the_values_noted_from_the_publisher(real, name):
    network, weights = real(name)
    weights = weights | {0: weights[0] | {"antialias": False}}  # as the publisher and models of format 2 have it
    cells = Runner(network, weights, SIZES[name], [Read(network.blocks)])(tiny.pictures(1, *SIZES[name]))
    cells = cells.reshape(network.cells_shape(*SIZES[name], network.blocks))
    assert relative_error(cells.mean((0, 1))[::40], NOTED[network.repository]) < TOLERANCE

"""Both networks as their papers state them, in float64 on the published arrays, with nothing folded."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.special import erf, softmax


def normalised_pixels(pixels):
    return (pixels / 255 - np.array([0.485, 0.456, 0.406])) / np.array([0.229, 0.224, 0.225])


def reads(network, arrays, pixels):
    """By depth and kind."""
    return dict((_dino if network.has_token else _convnext)(network, arrays, normalised_pixels(pixels)))


def _dino(network, arrays, pixels):
    cells = _strided(arrays, "embeddings.patch_embeddings.projection", pixels)
    count, height, width, channels = cells.shape
    positions, side = arrays["embeddings.position_embeddings"][0], network.published_cells
    sampling = _bicubic(side, network.trained_cells)
    grid = np.einsum("yi,xj,ijc->cyx", sampling, sampling, positions[1:].reshape(side, side, channels)).astype("f4")
    cells = cells + np.dstack([Image.fromarray(plane).resize((width, height), Image.BICUBIC) for plane in grid])
    token = np.broadcast_to(arrays["embeddings.cls_token"] + positions[0], (count, 1, channels))
    state = np.concatenate([token, cells.reshape(count, -1, channels)], axis=1)
    for depth in range(network.blocks + 1):
        if depth:
            state = _dino_block(arrays, f"encoder.layer.{depth - 1}", state, network.heads)
        read = _norm(arrays, "layernorm", state)
        yield (depth, "token"), read[:, None, :1]
        yield (depth, "cells"), read[:, 1:].reshape(cells.shape)


def _dino_block(arrays, block, state, heads):
    normal = _norm(arrays, f"{block}.norm1", state)
    query, key, value = (
        _dense(arrays, f"{block}.attention.attention.{part}", normal).reshape(*state.shape[:2], heads, -1)
        for part in ("query", "key", "value")
    )
    shares = softmax(np.einsum("nqhc,nkhc->nhqk", query, key) / np.sqrt(query.shape[-1]), axis=-1)
    attended = np.einsum("nhqk,nkhc->nqhc", shares, value).reshape(state.shape)
    change = _dense(arrays, f"{block}.attention.output.dense", attended)
    state = state + arrays[f"{block}.layer_scale1.lambda1"] * change
    change = _perceptron(arrays, block, _norm(arrays, f"{block}.norm2", state))
    return state + arrays[f"{block}.layer_scale2.lambda1"] * change


def _bicubic(old, new):
    """Keys' kernel with a = −0.75, between the centres of cells, repeating the edges."""
    matrix = np.zeros((new, old))
    for index in range(new):
        centre = (index + 0.5) * old / new - 0.5
        for source in int(np.floor(centre)) + np.arange(-1, 3):
            gap = abs(source - centre)
            share = 1.25 * gap**3 - 2.25 * gap**2 + 1 if gap <= 1 else -0.75 * (gap**3 - 5 * gap**2 + 8 * gap - 4)
            matrix[index, np.clip(source, 0, old - 1)] += share
    return matrix


def _convnext(network, arrays, pixels):
    maps, depth = _norm(arrays, "stem.1", _strided(arrays, "stem.0", pixels)), 0
    yield (depth, "cells"), maps
    for level, (blocks, _) in enumerate(network.levels):
        if level:
            maps = _strided(arrays, f"stages.{level}.downsample.1", _norm(arrays, f"stages.{level}.downsample.0", maps))
        for block in (f"stages.{level}.blocks.{index}" for index in range(blocks)):
            windows = sliding_window_view(np.pad(maps, [(0, 0), (3, 3), (3, 3), (0, 0)]), (7, 7), axis=(1, 2))
            filtered = np.einsum("nyxcij,cij->nyxc", windows, arrays[f"{block}.conv_dw.weight"][:, 0])
            normal = _norm(arrays, f"{block}.norm", filtered + arrays[f"{block}.conv_dw.bias"])
            maps, depth = maps + arrays[f"{block}.gamma"] * _perceptron(arrays, block, normal), depth + 1
            yield (depth, "cells"), maps


def _strided(arrays, name, maps):
    weight = arrays[f"{name}.weight"]
    side = weight.shape[-1]
    windows = sliding_window_view(maps, (side, side), axis=(1, 2))[:, ::side, ::side]
    return np.einsum("nyxcij,ocij->nyxo", windows, weight) + arrays[f"{name}.bias"]


def _perceptron(arrays, block, values):
    values = _dense(arrays, f"{block}.mlp.fc1", values)
    return _dense(arrays, f"{block}.mlp.fc2", values * (1 + erf(values / np.sqrt(2))) / 2)


def _dense(arrays, name, values):
    return values @ arrays[f"{name}.weight"].squeeze().T + arrays[f"{name}.bias"]


def _norm(arrays, name, values):
    standard = (values - values.mean(-1, keepdims=True)) / np.sqrt(values.var(-1, keepdims=True) + 1e-6)
    return standard * arrays[f"{name}.weight"] + arrays[f"{name}.bias"]

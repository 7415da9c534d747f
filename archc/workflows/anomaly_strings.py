"""The presets' strings for good images only, and what other strings mean for that task."""

import math
from dataclasses import replace

from archc.language import Architecture, Conv, Nearest, Shape, parse
from archc.language.layers import walk
from archc.language.limits import MAX_SIZE

_DEPTHS = 6, 8  # deep enough to know a defect from the surface's own marks
_SMALLEST_PICTURE = 4  # below this side, an input is a list of features
_MOST_CHANNELS = 16  # with more, it is a map of features
_LARGEST_SMALL_SIDE = 48
_SIDE, _SHORT_SIDE = 128, 64  # that larger pictures are shrunk to without a network: by area, and at least
_SURFACES = (
    "Wh(5,24)-R2-GP(8,4)-Pow(0.5)-Rand(3,128)",  # marks, with what lies around them
    "AP(2,2)-Wk(4,32)-R2(0.5)-GP(6,3)-Pow(0.5)-Rand(3,128)",  # shapes, however faint
    "Wh(7,40)-L2P(8,4)-Pow(0.5)",  # the grain
)
_WORDS = {"fast": Nearest(64, 1000), "default": Nearest(), "best": Nearest(256, 16_000)}


def for_task(architecture: Architecture, task: str) -> Architecture:
    """For anomalies, `Nearest` takes the place of any other classifier. Raises ShapeError for what has no meaning."""
    word = architecture.classifier
    if task != "anomaly":
        if isinstance(word, Nearest):
            cause = f"{word} scores anomalies, but the task here is {task}"
            raise architecture.error(word, cause, "give --task anomaly, or end the string in Kernel")
        return architecture
    for layer in (layer for branch in architecture.branches for layer in walk(branch.layers)):
        if isinstance(layer, Conv) and layer.method == "FWM":
            cause = f"{layer} finds what separates classes, but the anomaly task is fitted on good images only"
            raise architecture.error(layer, cause, f"use {replace(layer, method='PCA')}, which needs no classes")
    return architecture if isinstance(word, Nearest) else replace(architecture, classifier=Nearest())


def anomaly_string(name: str, shape: Shape, network_side: int, size_is_given: bool) -> Architecture:
    """With no network, its side is 0."""
    side = min(shape[:2])
    if network_side:
        branches = [f"Dino({network_side},{depth})" for depth in _DEPTHS]
    elif side < _SMALLEST_PICTURE or shape.channels > _MOST_CHANNELS:
        branches = []
    elif side <= _LARGEST_SMALL_SIDE:
        branches = _small_branches(side, shape.channels)
    else:
        shrink = min(max(_SIDE / math.sqrt(shape.height * shape.width), _SHORT_SIDE / side), 1)
        height, width = (min(round(shrink * length), MAX_SIZE) for length in shape[:2])
        size = "" if size_is_given else f"Size({height},{width})-"
        branches = [size + branch for branch in _SURFACES[: 1 if name == "fast" else None]]
    return parse("-".join(filter(None, (" + ".join(branches), str(_WORDS[name])))))


def _small_branches(side: int, channels: int) -> list[str]:
    """One for the picture as a whole, as a digit needs, and one for its spots."""
    patch = min(5, side // 2)
    spots = f"Wh({patch},{min(24, patch**2 * channels)})-R2" + "-AP(2,2)" * (side >= 12)
    return [f"Wk({min(4, patch)},32)-R2(0.5)-GP3-Pow(0.5)-Rand(3,400)", spots]

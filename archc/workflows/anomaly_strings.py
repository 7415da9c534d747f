"""The presets' strings for good images only, and what other strings mean for that task."""

from dataclasses import replace

from archc.language import Architecture, Conv, Nearest, Shape, parse
from archc.language.layers import walk

_DEPTHS = 6, 8  # deep enough to know a defect from the surface's own marks
_SMALLEST_PICTURE = 4  # below this side, an input is a list of features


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


def anomaly_string(name: str, shape: Shape, network_side: int) -> Architecture:
    """With no network, its side is 0."""
    if network_side:
        branches = [f"Dino({network_side},{depth})" for depth in _DEPTHS]
    elif min(shape[:2]) < _SMALLEST_PICTURE:
        branches = []
    else:
        branches = ["Rand(3,16)-R2-GP(3,2)"]
    return parse("-".join(filter(None, (" + ".join(branches), "Nearest"))))

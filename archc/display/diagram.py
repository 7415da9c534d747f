"""A network's diagram, with the shape that each layer leaves."""

from collections.abc import Sequence

from markupsafe import Markup

from archc.language import Architecture, Shape, shapes
from archc.language.drawing import drawing_with_shapes


def diagram(architecture: Architecture, input_shape: Sequence[int], answers: str = "") -> Markup:
    last = str(architecture.classifier), answers
    networks = shapes(architecture, input_shape)
    return drawing_with_shapes(str(architecture), architecture.opening, Shape(*input_shape), networks, last)

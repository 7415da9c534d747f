"""Shape inference: an architecture and the shape of its input give flat networks, or the reason there are none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

from archc.language.architecture import Architecture, parse
from archc.language.errors import ShapeError
from archc.language.geometry import Averaging
from archc.language.layers import Conv, Layer, Shape, Spans, Tap
from archc.language.limits import MAX_NUMBER
from archc.language.networks import Net
from archc.language.syntax import Branch
from archc.support.arguments import public


class Placed(NamedTuple):
    """A layer in a network. Its receptive field is the most input rows and columns that one output value reads."""

    layer: Layer
    input: Shape
    output: Shape
    receptive_field: tuple[int, int]


Network = tuple[Placed, ...]  # with no layers, its features are the input itself


@public()
def shapes(architecture: Architecture | str, input_shape: Sequence[Any]) -> tuple[Network, ...]:
    """The distinct networks whose outputs make up the features, for inputs of shape (H, W, C) or (H, W).

    They come in the order in which they end in the string, a `(*)` from its shallowest to its deepest.
    """
    if not isinstance(architecture, Architecture):
        architecture = parse(architecture)
    shape = _checked_input(architecture, input_shape)
    start = _Stem(architecture, (), shape, _single_cells(shape.height), _single_cells(shape.width))
    networks = (
        network for branch in architecture.branches for chain in _chains(branch, start) for network in start.ends(chain)
    )
    return tuple(dict.fromkeys(networks))


@dataclass(frozen=True)
class _Stem:
    """The first layers of a network, the shape they leave, and the part of the input behind each row and column."""

    architecture: Architecture
    network: Network
    shape: Shape
    rows: Spans
    columns: Spans

    def then(self, layer: Layer) -> "_Stem":
        if layer.least_side > min(self.shape.height, self.shape.width):
            raise self._too_small_for(layer)
        if isinstance(layer, Net) and not all(isinstance(placed.layer, Averaging) for placed in self.network):
            raise self.architecture.error(layer, f"{layer} takes the images themselves", "start a branch with it")
        if isinstance(layer, Averaging) and any(placed.layer == layer for placed in self.network):
            raise self.architecture.error(layer, f"this branch has {layer} already", "write it once")
        try:
            output = layer.output_shape(self.shape)
        except ShapeError as error:
            raise self.architecture.error(layer, error.cause, error.hint) from None
        rows, columns = map(_seen_through, layer.reads(self.shape), (self.rows, self.columns))
        placed = Placed(layer, self.shape, output, (_widest(rows), _widest(columns)))
        return _Stem(self.architecture, (*self.network, placed), output, rows, columns)

    def ends(self, layers: Sequence[Layer]) -> Iterator[Network]:
        """The networks that these layers complete: one for each tap, then the whole chain."""
        stem = self
        for layer in layers:
            if isinstance(layer, Tap):
                yield from stem.ends(layer.layers)
            else:
                stem = stem.then(layer)
        yield stem.network

    def _too_small_for(self, layer: Layer) -> ShapeError:
        side, (height, width, _) = layer.least_side, self.shape
        shrinking = [placed.layer for placed in self.network if placed.output[:2] != placed.input[:2]]
        culprit = f"{shrinking[-1]} leaves" if shrinking else "the input is"
        remedy = "shrink the map less before it" if shrinking else "use larger images"
        return self.architecture.error(
            layer,
            f"{layer} needs a {side}×{side} map, but {culprit} {height}×{width}",
            f"lower the {side} to {min(height, width)}, or {remedy}",
        )


def _chains(branch: Branch, stem: _Stem) -> Iterator[tuple[Layer, ...]]:
    """The branch's layers, after those of the shallower networks that its `(*)` stands for."""
    if branch.depths:
        last, deepest = [(index, layer) for index, layer in enumerate(branch.layers) if isinstance(layer, Conv)][-1]
        for index, layer in enumerate(branch.layers[:last]):
            if isinstance(layer, Conv):
                widened = replace(layer, filters=min(deepest.filters, layer.window_values(stem.shape.channels)))
                yield (*branch.layers[:index], widened, *branch.layers[last + 1 :])
            stem = stem.then(layer)
    yield branch.layers


def _checked_input(architecture: Architecture, input_shape: Sequence[int]) -> Shape:
    sizes = (*input_shape, 1) if len(input_shape) == 2 else input_shape
    if len(sizes) != 3 or not all(isinstance(size, Integral) and 1 <= size <= MAX_NUMBER for size in sizes):
        cause = f"the input must have a height, a width and channels, each a whole number from 1 to {MAX_NUMBER:,}"
        raise architecture.error(None, cause)
    return Shape(*map(int, sizes))


def _single_cells(length: int) -> Spans:
    return tuple((cell, cell + 1) for cell in range(length))


def _seen_through(spans: Spans, behind: Spans) -> Spans:
    """The input cells behind each of the layer's outputs along an axis, given those behind each of its inputs."""
    return tuple((behind[start][0], behind[stop - 1][1]) for start, stop in spans)


def _widest(spans: Spans) -> int:
    return max(stop - start for start, stop in spans)

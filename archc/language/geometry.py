"""Layers that resize a map, or move it."""

from dataclasses import dataclass
from typing import ClassVar

from archc.language.errors import ShapeError
from archc.language.layers import Layer, Order, Shape, Spans
from archc.language.limits import MAX_SIZE
from archc.language.nodes import Spelling
from archc.language.symmetry import Motion


@dataclass(frozen=True)
class Size(Layer):
    """Resamples the whole map to a square, bilinearly, and with antialiasing where it shrinks."""

    spellings: ClassVar[tuple[Spelling, ...]] = (Spelling("Size", ("height",)),)

    height: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if max(self.sides) > MAX_SIZE:
            raise ShapeError(f"the sides of Size may be {MAX_SIZE} at most")

    @property
    def sides(self) -> tuple[int, int]:
        return self.height, self.height

    def reads(self, shape: Shape) -> tuple[Spans, Spans]:
        return _triangles(shape.height, self.sides[0]), _triangles(shape.width, self.sides[1])

    def mirrored_order(self, order: Order, width: int) -> Order:
        return order


@dataclass(frozen=True)
class OblongSize(Size):
    """The same to any height and width."""

    spellings = (Spelling("Size", ("height", "width")),)

    width: int

    @property
    def sides(self) -> tuple[int, int]:
        return self.height, self.width


@dataclass(frozen=True)
class Averaging(Layer):
    """The rest of its branch is computed for each of the `motions` of the map, and the features are summed."""

    motions: ClassVar[tuple[Motion, ...]]

    def mirrored_order(self, order: Order, width: int) -> Order:
        return order  # a mirror only puts the motions in another order


@dataclass(frozen=True)
class VFlip(Averaging):
    spellings = (Spelling("VFlip"),)
    motions = (Motion(), Motion(reverses_rows=True))


@dataclass(frozen=True)
class Turn(Averaging):
    """The four right-angle rotations."""

    spellings = (Spelling("Turn"),)
    motions = tuple(Motion(columns, rows, columns != rows) for columns in (False, True) for rows in (False, True))

    def reads(self, shape: Shape) -> tuple[Spans, Spans]:
        if shape.height != shape.width:
            raise ShapeError(f"Turn needs a square map, but gets {shape}", f"put Size({min(shape[:2])}) before it")
        return super().reads(shape)


def _triangles(length: int, cells: int) -> Spans:
    pitch = length / cells
    centres, reach = ((cell + 0.5) * pitch for cell in range(cells)), max(pitch, 1)
    return tuple((max(int(centre - reach + 0.5), 0), min(int(centre + reach + 0.5), length)) for centre in centres)

"""The words that belong to a whole architecture, and its branches."""

from dataclasses import dataclass, field
from typing import NamedTuple

from archc.language.errors import ParseError, ShapeError, Span
from archc.language.layers import Layer
from archc.language.limits import MAX_COPIES, MAX_LAYERS
from archc.language.nodes import Node, Spelling

DEFAULT_KERNEL_AXES = 1024
DEFAULT_BLEND_AXES = 512
DEFAULT_KERNEL_CENTRES = 60_000
DEFAULT_NEAREST_AXES, DEFAULT_NEAREST_CELLS = 128, 4000
_FEWEST_CENTRES = 100
_MOST_STORED_CELLS = 100_000


@dataclass(frozen=True)
class Flip(Node):
    """The word that sets `Architecture.flip`; it is not kept in the tree."""

    spellings = (Spelling("Flip"),)


@dataclass(frozen=True)
class Shift(Node):
    """The word that sets `Architecture.shifts`; it is not kept in the tree."""

    spellings = (Spelling("Shift", (), {"copies": 1}), Spelling("Shift", ("copies",)))

    copies: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.copies > MAX_COPIES:
            raise ShapeError(f"Shift makes at most {MAX_COPIES} copies of an image", f"use Shift({MAX_COPIES})")


@dataclass(frozen=True)
class Classifier(Node):
    """Turns the features of all branches into class scores."""


@dataclass(frozen=True)
class Logit(Classifier):
    """Multinomial logistic regression."""

    spellings = (Spelling("Logit"),)


@dataclass(frozen=True)
class Ridge(Classifier):
    """Ridge regression on the classes' indicators."""

    spellings = (Spelling("Ridge"),)


@dataclass(frozen=True)
class Kernel(Classifier):
    """A kernel classifier on the features' leading principal axes."""

    spellings = (Spelling("Kernel", (), {"axes": DEFAULT_KERNEL_AXES}), Spelling("Kernel", ("axes",)))

    axes: int = DEFAULT_KERNEL_AXES

    @property
    def most_centres(self) -> int:
        return DEFAULT_KERNEL_CENTRES


@dataclass(frozen=True)
class CappedKernel(Kernel):
    """The same with its own limit on the training images that it keeps as centres."""

    spellings = (Spelling("Kernel", ("axes", "centres")),)  # type: ignore[assignment]

    centres: int = DEFAULT_KERNEL_CENTRES

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.centres < _FEWEST_CENTRES:
            raise ShapeError(
                f"a Kernel needs at least {_FEWEST_CENTRES} centres", f"Kernel({self.axes}) has the default"
            )

    @property
    def most_centres(self) -> int:
        return self.centres


@dataclass(frozen=True)
class Blend(Kernel):
    """A Kernel in which each branch has axes of its own, and a weight that leave-one-out error chooses."""

    spellings = (Spelling("Blend", (), {"axes": DEFAULT_BLEND_AXES}), Spelling("Blend", ("axes",)))

    axes: int = DEFAULT_BLEND_AXES


@dataclass(frozen=True)
class Nearest(Classifier):
    """Scores each cell by its distance from the nearest of some stored cells of good images, on their leading axes."""

    spellings = (
        Spelling("Nearest", (), {"axes": DEFAULT_NEAREST_AXES, "cells": DEFAULT_NEAREST_CELLS}),
        Spelling("Nearest", ("axes",), {"cells": DEFAULT_NEAREST_CELLS}),
        Spelling("Nearest", ("axes", "cells")),
    )

    axes: int = DEFAULT_NEAREST_AXES
    cells: int = DEFAULT_NEAREST_CELLS

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cells > _MOST_STORED_CELLS:
            raise ShapeError(
                f"Nearest stores at most {_MOST_STORED_CELLS:,} cells", f"Nearest({self.axes}) has the default"
            )


@dataclass(frozen=True)
class Branch:
    """One term of an ensemble. With `depths`, written `(*)`, it stands for one network for each of its `C`s."""

    layers: tuple[Layer, ...]
    depths: bool = False
    span: Span | None = field(default=None, kw_only=True, compare=False, repr=False)

    def __str__(self) -> str:
        return "-".join(map(str, self.layers)) + ("(*)" if self.depths else "")


def too_many_layers(count: int) -> ParseError:
    return ParseError(f"this makes {count:,} layers, and an architecture may have at most {MAX_LAYERS}")


class Parts(NamedTuple):
    """What an `Architecture` is made of."""

    branches: tuple[Branch, ...]
    classifier: Classifier
    flip: bool
    shifts: int

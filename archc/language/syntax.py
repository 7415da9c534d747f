"""The syntax tree of a whole architecture. One that exists keeps every rule that needs no shapes to check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from archc.language.errors import ParseError, ShapeError, Span
from archc.language.layers import Conv, Layer, PairedBank, walk
from archc.language.limits import MAX_COPIES, MAX_LAYERS
from archc.language.nodes import Node, Spelling

DEFAULT_KERNEL_AXES = 1024
DEFAULT_KERNEL_CENTRES = 60_000
_FEWEST_CENTRES = 100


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
class Branch:
    """One term of an ensemble. With `depths`, written `(*)`, it stands for one network for each of its `C`s."""

    layers: tuple[Layer, ...]
    depths: bool = False
    span: Span | None = field(default=None, kw_only=True, compare=False, repr=False)

    def __str__(self) -> str:
        return "-".join(map(str, self.layers)) + "(*)" * self.depths


@dataclass(frozen=True)
class Architecture:
    """Branches whose features meet in one classifier. The nodes' spans point into `source`, the text as typed."""

    branches: tuple[Branch, ...]
    classifier: Classifier = field(default_factory=Logit)
    flip: bool = False
    shifts: int = 0  # how many shifted copies of each training image join the fit
    source: str = field(default="", kw_only=True, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.branches:
            raise ShapeError("an architecture needs at least one branch")
        object.__setattr__(self, "shifts", 0 if self.shifts == 0 else Shift(self.shifts).copies)
        layers = [layer for branch in self.branches for layer in walk(branch.layers)]
        if len(layers) > MAX_LAYERS:
            raise too_many_layers(len(layers)).at(self.source, layers[MAX_LAYERS].span)
        for branch in self.branches:
            self._check_branch(branch)
        for layer in layers:
            if self.flip and isinstance(layer, PairedBank) and layer.filters % 2:
                cause = f"with Flip, {layer} holds mirror pairs, so it needs an even number of filters"
                raise self.error(layer, cause, f"use {layer.filters + 1} filters")

    def _check_branch(self, branch: Branch) -> None:
        if not branch.layers and len(self.branches) > 1:
            raise self.error(branch, "a branch of an ensemble needs a layer", "Tap alone takes the input as it is")
        if branch.depths and not any(isinstance(layer, Conv) for layer in branch.layers):
            raise self.error(branch, "(*) makes one network for each C, but this branch has no C", "remove the (*)")

    def error(self, node: Node | Branch | None, cause: str, hint: str | None = None) -> ShapeError:
        """An error with its caret under the node, or under the whole string if the node was never typed."""
        if node and self.source:
            return ShapeError(cause, hint, self.source, node.span)
        return ShapeError(cause, hint, self.source or str(self))

    @property
    def opening(self) -> tuple[Node, ...]:
        """The words before the first layer."""
        return (Flip(),) * self.flip + ((Shift(self.shifts),) if self.shifts else ())

    def __str__(self) -> str:
        body = " + ".join(map(str, self.branches))
        implied = body and self.classifier == Logit()
        parts = (*self.opening, body, "" if implied else self.classifier)
        return "-".join(str(part) for part in parts if part)

    def _repr_svg_(self) -> str:
        """Notebooks show the network as a diagram."""
        from archc.display.diagram import diagram  # it builds on this module

        return diagram(self)

    def to_json(self) -> str:
        """The tree as a versioned JSON document."""
        from archc.language import serialization  # it builds on this module

        return serialization.to_json(self)

    @staticmethod
    def from_json(document: str | bytes | Mapping[str, Any]) -> "Architecture":
        """Read what `to_json` wrote, as text or already decoded. Spans point into the canonical string."""
        from archc.language import serialization

        return serialization.from_json(document)


def too_many_layers(count: int) -> ParseError:
    return ParseError(f"this makes {count:,} layers, and an architecture may have at most {MAX_LAYERS}")

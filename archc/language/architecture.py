"""The syntax tree of a whole architecture. One that exists keeps every rule that needs no shapes to check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from archc.language.errors import ShapeError
from archc.language.layers import Conv, PairedBank, walk
from archc.language.limits import MAX_LAYERS
from archc.language.nodes import Node
from archc.language.parser import parse_parts
from archc.language.serialization import from_json, to_json
from archc.language.symmetry import MIRROR, Symmetry
from archc.language.syntax import Branch, Classifier, Logit, Parts, Shift, too_many_layers
from archc.support.arguments import public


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
    def symmetry(self) -> Symmetry:
        return Symmetry(MIRROR if self.flip else None)

    @property
    def opening(self) -> tuple[Node, ...]:
        """The words before the first layer."""
        return self.symmetry.words + ((Shift(self.shifts),) if self.shifts else ())

    def __str__(self) -> str:
        body = " + ".join(map(str, self.branches))
        implied = body and self.classifier == Logit()
        parts = (*self.opening, body, "" if implied else self.classifier)
        return "-".join(str(part) for part in parts if part)

    def _repr_svg_(self) -> str:
        """Notebooks show the network as a diagram."""
        from archc.language.drawing import drawing  # the parser alone needs only Lark

        return drawing(str(self), self.opening, self.branches, self.classifier)

    def to_json(self) -> str:
        """The tree as a versioned JSON document."""
        return to_json(Parts(self.branches, self.classifier, self.flip, self.shifts))

    @staticmethod
    def from_json(document: str | bytes | Mapping[str, Any]) -> "Architecture":
        """Read what `to_json` wrote, as text or already decoded. Spans point into the canonical string."""
        return parse(str(Architecture(*from_json(document))))


@public()
def parse(text: str) -> Architecture:
    """Read an architecture string.

    Raises ParseError if it is malformed, and ShapeError if it breaks a rule that needs no shapes to check.
    """
    return Architecture(*parse_parts(text), source=text)

"""Pretrained networks as layers."""

from dataclasses import dataclass, replace
from typing import ClassVar

from archc.language.errors import ShapeError
from archc.language.layers import Layer, Shape, Spans
from archc.language.limits import MAX_NET_SIDE
from archc.language.nodes import Spelling
from archc.pretrained.catalogue import BACKBONES, Read

_MOST_ELONGATION = 16


@dataclass(frozen=True)
class Net(Layer):
    """A frozen network's map after `depth` blocks, of the image at its own shape and about `side`×`side` pixels."""

    backbone: ClassVar[str]
    token: ClassVar[bool] = False

    side: int
    depth: int = 12

    def __post_init__(self) -> None:
        super().__post_init__()
        network = BACKBONES[self.backbone]
        if self.depth > network.blocks:
            raise ShapeError(
                f"{self.spellings[0].name} has {network.blocks} blocks", f"use {replace(self, depth=network.blocks)}"
            )
        if not network.side_multiple <= self.side <= MAX_NET_SIDE:
            raise ShapeError(
                f"the side of {self.spellings[0].name} must be from {network.side_multiple} to {MAX_NET_SIDE}"
            )

    @property
    def read(self) -> Read:
        return Read(self.depth, self.token)

    def input_size(self, shape: Shape) -> tuple[int, int]:
        """In whole patches."""
        patch = BACKBONES[self.backbone].side_multiple
        cells, elongation = round(self.side / patch), min(max(shape[:2]) / min(shape[:2]), _MOST_ELONGATION)
        short = max(round(cells / elongation**0.5), 1)
        sides = patch * short, patch * max(round(cells**2 / short), short)
        return sides if shape.height <= shape.width else sides[::-1]

    def reads(self, shape: Shape) -> tuple[Spans, Spans]:
        rows, columns, _ = BACKBONES[self.backbone].read_shape(*self.input_size(shape), self.read)
        return ((0, shape.height),) * rows, ((0, shape.width),) * columns

    def output_channels(self, channels: int) -> int:
        if channels not in (1, 3):
            raise ShapeError(f"{self} takes grey or RGB images, but these have {channels} channels")
        return BACKBONES[self.backbone].read_shape(self.side, self.side, self.read)[2]


def _spellings(name: str) -> tuple[Spelling, ...]:
    return Spelling(name, ("side",), {"depth": 12}), Spelling(name, ("side", "depth"))


@dataclass(frozen=True)
class Dino(Net):
    """DINOv2-small's cells."""

    spellings, backbone = _spellings("Dino"), "dino"


@dataclass(frozen=True)
class DinoToken(Net):
    """DINOv2-small's class token."""

    spellings, backbone, token, summarises = _spellings("DinoToken"), "dino", True, True


@dataclass(frozen=True)
class ConvNext(Net):
    """ConvNeXt-atto's cells."""

    spellings, backbone = _spellings("ConvNext"), "convnext"

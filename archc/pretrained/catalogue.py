"""The networks on offer, with their shapes and costs, in pure Python.

Stage 0 is the stem, which takes RGB on 0–255, and stage i is block i. `height` and `width` are always the picture's.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import prod
from typing import ClassVar, NamedTuple

EXPANSION = 4  # of the channels, inside a block's perceptron
WINDOW = 7  # the side of ConvNeXt's filters

Triple = tuple[int, int, int]  # height, width, channels


class Read(NamedTuple):
    """Of the hidden state after so many blocks: its cells, or a transformer's class token."""

    depth: int
    token: bool = False


class ArrayType(NamedTuple):
    shape: tuple[int, ...]
    dtype: str


@dataclass(frozen=True, kw_only=True)
class Backbone(ABC):
    name: str
    repository: str
    revision: str
    sha256: str  # of its model.safetensors
    download_bytes: int
    has_token: ClassVar[bool]

    @property
    @abstractmethod
    def blocks(self) -> int: ...

    @property
    @abstractmethod
    def side_multiple(self) -> int: ...

    @abstractmethod
    def cells_shape(self, height: int, width: int, depth: int) -> Triple:
        """Of the map that is read after stage `depth`."""

    @abstractmethod
    def stage_shape(self, height: int, width: int, stage: int) -> Triple:
        """Of the hidden state that a stage hands on."""

    @abstractmethod
    def multiplications(self, height: int, width: int, stage: int) -> int:
        """In a stage's matrix products and filters, for one image."""

    @abstractmethod
    def arrays(self, stage: int) -> dict[str, ArrayType]:
        """What a saved model holds of a stage, at any input size. That includes what a read at its depth needs."""

    def read_shape(self, height: int, width: int, read: Read) -> Triple:
        cells = self.cells_shape(height, width, read.depth)
        return (1, 1, cells[2]) if read.token else cells

    def weight_count(self, stage: int) -> int:
        return sum(prod(array.shape) for array in self.arrays(stage).values())


@dataclass(frozen=True, kw_only=True)
class Transformer(Backbone):
    """A vision transformer. Its hidden state is one row: the class token, then the cells."""

    layers: int
    channels: int
    heads: int
    patch: int
    published_cells: int  # along each side of the position embeddings
    trained_cells: int  # the same in most of the training, which left noise between those samples
    has_token = True

    @property
    def blocks(self) -> int:
        return self.layers

    @property
    def side_multiple(self) -> int:
        return self.patch

    def cells_shape(self, height: int, width: int, depth: int) -> Triple:
        return height // self.patch, width // self.patch, self.channels

    def stage_shape(self, height: int, width: int, stage: int) -> Triple:
        return 1, 1 + (height // self.patch) * (width // self.patch), self.channels

    def multiplications(self, height: int, width: int, stage: int) -> int:
        _, tokens, channels = self.stage_shape(height, width, stage)
        if stage == 0:
            return (tokens - 1) * 3 * self.patch**2 * channels
        return tokens * channels * ((4 + 2 * EXPANSION) * channels + 2 * tokens)

    def arrays(self, stage: int) -> dict[str, ArrayType]:
        channels = self.channels
        read = _norm("read", channels)
        if stage == 0:
            return read | {
                **_dense("patches", 3 * self.patch**2, channels, "float32"),
                "token": ArrayType((channels,), "float32"),
                "positions": ArrayType((channels, self.published_cells, self.published_cells), "float32"),
                "antialias": ArrayType((), "bool"),
            }
        return read | {
            **_dense("attend", channels, 3 * channels, "float16"),
            **_dense("project", channels, channels, "float16"),
            **_perceptron(channels),
        }


@dataclass(frozen=True, kw_only=True)
class Convolutional(Backbone):
    """A convolutional network, whose blocks come in levels. Each level after the first begins by halving the map."""

    levels: tuple[tuple[int, int], ...]  # each one's number of blocks and of channels
    patch: int
    has_token = False

    @property
    def blocks(self) -> int:
        return sum(blocks for blocks, _ in self.levels)

    @property
    def side_multiple(self) -> int:
        return self.patch << (len(self.levels) - 1)

    def place(self, stage: int) -> tuple[int, int]:
        """A stage's level, and its position there. The stem comes before position 0."""
        places = [(level, position) for level, (blocks, _) in enumerate(self.levels) for position in range(blocks)]
        return [(0, -1), *places][stage]

    def halves(self, stage: int) -> bool:
        return stage > 1 and self.place(stage)[1] == 0

    def cells_shape(self, height: int, width: int, depth: int) -> Triple:
        level, _ = self.place(depth)
        return height // (self.patch << level), width // (self.patch << level), self.levels[level][1]

    def stage_shape(self, height: int, width: int, stage: int) -> Triple:
        return self.cells_shape(height, width, stage)

    def multiplications(self, height: int, width: int, stage: int) -> int:
        rows, columns, _ = self.cells_shape(height, width, stage)
        return rows * columns * sum(prod(shape) for shape, _ in self.arrays(stage).values() if len(shape) > 1)

    def arrays(self, stage: int) -> dict[str, ArrayType]:
        level, _ = self.place(stage)
        channels = self.levels[level][1]
        if stage == 0:
            return _dense("patches", 3 * self.patch**2, channels, "float32") | _norm("norm", channels)
        halving = _dense("halve", 4 * self.levels[level - 1][1], channels, "float16") if self.halves(stage) else {}
        return halving | {
            "filters.weight": ArrayType((channels, 1, WINDOW, WINDOW), "float32"),
            "filters.bias": ArrayType((channels,), "float32"),
            **_perceptron(channels),
        }


def _dense(name: str, inputs: int, outputs: int, dtype: str) -> dict[str, ArrayType]:
    return {f"{name}.weight": ArrayType((inputs, outputs), dtype), f"{name}.bias": ArrayType((outputs,), "float32")}


def _perceptron(channels: int) -> dict[str, ArrayType]:
    expanded = EXPANSION * channels
    return _dense("expand", channels, expanded, "float16") | _dense("reduce", expanded, channels, "float16")


def _norm(name: str, channels: int) -> dict[str, ArrayType]:
    return {f"{name}.{vector}": ArrayType((channels,), "float32") for vector in ("weight", "bias")}


DINO = Transformer(
    name="dino",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    download_bytes=88_249_960,
    layers=12,
    channels=384,
    heads=6,
    patch=14,
    published_cells=37,
    trained_cells=16,
)
CONVNEXT = Convolutional(
    name="convnext",
    repository="timm/convnext_atto.d2_in1k",
    revision="435c0a8d02d5b872e90c8cde36887465982cb399",
    sha256="0f70bc49f1896c8c15af857d2d1d418abfaf097a62b4e29a35e6e65b752f5953",
    download_bytes=14_794_436,
    levels=((2, 40), (2, 80), (6, 160), (2, 320)),
    patch=4,
)
BACKBONES: dict[str, Backbone] = {network.name: network for network in (DINO, CONVNEXT)}

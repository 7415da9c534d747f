"""The operations that layers are lowered to. A chain of them computes one map from the images."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from archc.language import Bank, Conv, Layer, Motion, Pool, Shape, Symmetry
from archc.pretrained.catalogue import BACKBONES, Read


class Prefix(NamedTuple):
    """A bank of filters, named by all that comes before it. Networks with one prefix share its weights."""

    layers: tuple[Layer, ...]
    symmetry: Symmetry

    @property
    def bank(self) -> Bank:
        assert isinstance(self.layers[-1], Bank)
        return self.layers[-1]

    def __hash__(self) -> int:
        return hash((len(self.layers), self.layers[0], self.layers[-1]))  # all of them would make deep plans slow

    def __str__(self) -> str:
        return "-".join(map(str, (*self.symmetry.words, *self.layers)))


class Algorithm(NamedTuple):
    name: str  # "direct", "winograd" or "fourier"
    tile: int = 0  # side of an input tile

    def __str__(self) -> str:
        return f"{self.name} {self.tile}×{self.tile}" if self.tile else self.name


DIRECT = Algorithm("direct")


@dataclass(frozen=True)
class Op:
    input: Shape
    output: Shape

    @property
    def subject(self) -> object:
        """The layer that it computes, or else itself. Its type picks the code that runs it."""
        return getattr(self, "layer", self)


@dataclass(frozen=True)
class Product(Op):
    """Multiplies every `size`×`size` window by weights that come from `banks`."""

    banks: tuple[Prefix, ...]
    size: int
    algorithm: Algorithm = DIRECT
    bits: int = 32

    @property
    def depth(self) -> int:
        return self.size * self.size * self.input.channels

    @property
    def columns(self) -> int:
        return self.output.channels

    @property
    def normalises(self) -> bool:
        return self.banks[0].bank.normalises

    @property
    def subject(self) -> Bank:
        return self.banks[0].bank


@dataclass(frozen=True)
class Convolve(Product):
    """The affine maps of `banks`, one after the other. For a Km, that is its whitening.

    With `pool`, the output is pooled by it; the input must then come from the matching `PoolAhead`.
    """

    pool: "PoolAhead | None" = None

    def __str__(self) -> str:
        names = "∘".join(str(prefix.bank) for prefix in self.banks)
        if self.output.channels != self.banks[-1].bank.filters:
            return f"whiten for {names}"
        return f"{names} at the stride" if self.pool else names


@dataclass(frozen=True)
class Code(Product):
    """A Km's triangle code: of whitened patches or, with `whitens`, of the windows that they come from."""

    whitens: bool = False

    @property
    def columns(self) -> int:
        return self.output.channels + self.depth  # a distance also needs the whitened patch's length

    @property
    def normalises(self) -> bool:
        return self.whitens

    def __str__(self) -> str:
        return str(self.banks[0].bank)


@dataclass(frozen=True)
class Apply(Op):
    """A layer without weights."""

    layer: Layer

    def __str__(self) -> str:
        return str(self.layer)


@dataclass(frozen=True)
class PoolAhead(Op):
    """The sums that linear pooling `layer` would take after `size`×`size` filters, taken before them."""

    layer: Pool
    size: int

    def __str__(self) -> str:
        return f"{self.layer} ahead"


@dataclass(frozen=True)
class Take(Op):
    """The leading channels."""

    def __str__(self) -> str:
        return f"first {self.output.channels} channels"


@dataclass(frozen=True)
class Scale(Op):
    """From raw pixels to the spread that the layers expect. Every chain starts with it."""

    to_bytes: bool = False  # to 0–255 instead, for a pretrained network

    def __str__(self) -> str:
        return "scale"


@dataclass(frozen=True)
class Pretrained(Op):
    """One run of a network. Its output is one cell that holds all the `reads`, which `Unpack` takes apart."""

    backbone: str
    reads: tuple[Read, ...]

    @classmethod
    def of(cls, input: Shape, backbone: str, reads: tuple[Read, ...]) -> "Pretrained":
        sizes = (Shape(*BACKBONES[backbone].read_shape(*input[:2], read)).size for read in reads)
        return cls(input, Shape(1, 1, sum(sizes)), backbone, reads)

    @property
    def depth(self) -> int:
        return max(read.depth for read in self.reads)

    def __str__(self) -> str:
        return f"{self.backbone} at {self.input.height}×{self.input.width}, {self.depth} blocks"


@dataclass(frozen=True)
class Unpack(Op):
    start: int

    def __str__(self) -> str:
        return f"read {self.output}"


@dataclass(frozen=True)
class Move(Op):
    motion: Motion

    def __str__(self) -> str:
        return str(self.motion)


@dataclass(frozen=True)
class Quantize(Op):
    """Rounds to 16 bits, where a map may be stored. It rounds even if it is not, so that memory changes nothing."""

    def __str__(self) -> str:
        return "round to 16 bits"


Chain = tuple[Op, ...]


def last_method(layers: tuple[Layer, ...]) -> str | None:
    """That of the last bank among the layers, if it is a C."""
    bank = next((layer for layer in reversed(layers) if isinstance(layer, Bank)), None)
    return bank.method if isinstance(bank, Conv) else None


def banks_of(chain: Chain) -> tuple[Prefix, ...]:
    return tuple(dict.fromkeys(prefix for op in chain if isinstance(op, Product) for prefix in op.banks))


def backbone_depths(ops: Iterable[Op]) -> dict[str, int]:
    """For each pretrained network, the deepest block that is read."""
    runs = sorted((op for op in ops if isinstance(op, Pretrained)), key=lambda op: (op.backbone, op.depth))
    return {op.backbone: op.depth for op in runs}


def prefixes_of(chain: Chain) -> list[Chain]:
    """The chain of each map on the way, its own included."""
    return [chain[:length] for length in range(1, len(chain) + 1)]

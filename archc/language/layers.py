"""The layers: how each is written, and what it does to the shape of a map. A new kind is one more class here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from archc.language.errors import ShapeError
from archc.language.nodes import Node, Spelling

CONV_METHODS = ("FWM", "EWM", "PCA", "EWMW", "PCAW")
POOL_KINDS = ("AP", "MP", "L2P", "GP")

Spans = tuple[tuple[int, int], ...]
Order = list[int]


class Shape(NamedTuple):
    height: int
    width: int
    channels: int

    @property
    def size(self) -> int:
        return self.height * self.width * self.channels

    def __str__(self) -> str:
        return f"{self.height}×{self.width}×{self.channels}"


@dataclass(frozen=True)
class Layer(Node):
    """Turns one map into another. Unless a subclass says otherwise, it works on each value alone."""

    summarises: ClassVar[bool] = False  # whether one cell that it leaves stands for the whole map

    @property
    def least_side(self) -> int:
        """The height and width of the smallest map that the layer can take."""
        return 1

    def spans(self, length: int) -> Spans:
        """For each output cell along an axis of this length, the start and stop of the input cells that it reads."""
        return tuple((start, start + self.least_side) for start in range(length - self.least_side + 1))

    def output_channels(self, channels: int) -> int:
        """Raises ShapeError if the layer cannot work on so many."""
        return channels

    def reads(self, shape: Shape) -> tuple[Spans, Spans]:
        """The same for the rows and for the columns of such a map."""
        return self.spans(shape.height), self.spans(shape.width)

    def output_shape(self, shape: Shape) -> Shape:
        rows, columns = self.reads(shape)
        return Shape(len(rows), len(columns), self.output_channels(shape.channels))

    def mirrored_order(self, order: Order, width: int) -> Order | None:
        """Under Flip, how a mirror reorders its output's channels, given its input's. None if a mirror does more."""
        return None


@dataclass(frozen=True)
class Bank(Layer):
    """Applies `filters` filters to every `size`×`size` window, at stride 1 and without padding."""

    normalises: ClassVar[bool] = (
        False  # whether each window loses its mean and contrast first, so that it is not affine
    )

    size: int
    filters: int

    @property
    def least_side(self) -> int:
        return self.size

    def window_values(self, channels: int) -> int:
        """D, the number of values in one window."""
        return self.size * self.size * channels

    def output_channels(self, channels: int) -> int:
        return self.filters

    def parameters(self, input: Shape) -> int:
        return self.window_values(input.channels) * self.filters

    def _no_more_than_a_window(self, channels: int) -> int:
        """The number of filters, for a bank whose filters are eigenvectors."""
        most = self.window_values(channels)
        if self.filters > most:
            raise ShapeError(
                f"{self} asks for {self.filters} filters, "
                f"but its {Shape(self.size, self.size, channels)} windows allow at most {most}",
                f"use {replace(self, filters=most)}, or give it more channels",
            )
        return self.filters


@dataclass(frozen=True)
class Rand(Bank):
    """Random linear filters."""

    spellings = (Spelling("Rand", ("size", "filters")),)


@dataclass(frozen=True)
class Km(Bank):
    """The triangle code of normalised, whitened patches against k-means centroids."""

    spellings = (Spelling("Km", ("size", "filters")),)
    normalises = True

    def parameters(self, input: Shape) -> int:
        dimension = self.window_values(input.channels)
        return dimension * (self.filters + dimension + 1)


@dataclass(frozen=True)
class PairedBank(Bank):
    """Under Flip, the second half of its filters are the mirror images of the first."""

    def mirrored_order(self, order: Order, width: int) -> Order:
        return [*range(self.filters // 2, self.filters), *range(self.filters // 2)]


@dataclass(frozen=True)
class Wk(PairedBank):
    """The products of normalised, whitened patches with spherical k-means atoms."""

    spellings = (Spelling("Wk", ("size", "filters")),)
    normalises = True


@dataclass(frozen=True)
class FlooredWk(Wk):
    """The same with its own variance, on 0–255, below which a patch's contrast is no longer raised to the others'."""

    spellings = (Spelling("Wk", ("size", "filters", "floor")),)

    floor: int


@dataclass(frozen=True)
class Wh(PairedBank):
    """The leading principal components of standardised windows, partly whitened."""

    spellings = (Spelling("Wh", ("size", "filters")),)

    def output_channels(self, channels: int) -> int:
        return self._no_more_than_a_window(channels)


@dataclass(frozen=True)
class Mh(Wh):
    """The same, fully whitened by the usual windows alone, so that an output's length is a Mahalanobis distance."""

    spellings = (Spelling("Mh", ("size", "filters")),)


@dataclass(frozen=True)
class Ex(PairedBank):
    """The products of windows with exemplars: windows of the training images, drawn at random."""

    spellings = (Spelling("Ex", ("size", "filters")),)


@dataclass(frozen=True)
class Cut(PairedBank):
    """A window's side of, and distance from, planes that each lie midway between two windows drawn at random."""

    spellings = (Spelling("Cut", ("size", "filters")),)


@dataclass(frozen=True)
class Conv(Bank):
    """Filters that solve an eigenproblem, which `method` names."""

    spellings = (
        Spelling("C", ("size", "filters"), {"method": "FWM"}),
        *(Spelling(f"C_{method}", ("size", "filters"), {"method": method}) for method in CONV_METHODS),
    )

    method: str = "FWM"

    def parameters(self, input: Shape) -> int:
        return super().parameters(input) + (0 if self.method.startswith("PCA") else self.output_shape(input).size)

    def output_channels(self, channels: int) -> int:
        return self._no_more_than_a_window(channels)


@dataclass(frozen=True)
class Rectify(Layer):
    """max(0, x − threshold), and with two sides also max(0, −x − threshold)."""

    spellings = (
        Spelling("R", (), {"sides": 1, "threshold": 0}),
        Spelling("R", ("threshold",), {"sides": 1}),
        Spelling("R2", (), {"sides": 2, "threshold": 0}),
        Spelling("R2", ("threshold",), {"sides": 2}),
    )

    sides: int
    threshold: float = 0

    def output_channels(self, channels: int) -> int:
        return self.sides * channels

    def mirrored_order(self, order: Order, width: int) -> Order:
        return [channel + side * len(order) for side in range(self.sides) for channel in order]


@dataclass(frozen=True)
class Pool(Layer):
    """Reduces each cell to its average (AP), maximum (MP), root mean square (L2P) or Gaussian average (GP)."""

    summarises = True

    kind: str

    def mirrored_order(self, order: Order, width: int) -> Order | None:
        spans = self.spans(width)
        return order if spans == tuple((width - stop, width - start) for start, stop in reversed(spans)) else None


@dataclass(frozen=True)
class WindowPool(Pool):
    """Pools `size`×`size` windows that start `stride` apart."""

    spellings = tuple(Spelling(kind, ("size", "stride"), {"kind": kind}) for kind in POOL_KINDS)

    size: int
    stride: int

    @property
    def least_side(self) -> int:
        return self.size

    def spans(self, length: int) -> Spans:
        # Windows go on until one reaches the edge, even a partial one, but none starts beyond it.
        starts = range(0, min(length - self.size + self.stride, length), self.stride)
        return tuple((start, min(start + self.size, length)) for start in starts)


@dataclass(frozen=True)
class GridPool(Pool):
    """Pools the whole map to `cells`×`cells`. Neighbours overlap by one where the division is not exact."""

    spellings = tuple(Spelling(kind, ("cells",), {"kind": kind}, suffixed=True) for kind in POOL_KINDS)

    cells: int

    @property
    def least_side(self) -> int:
        return self.cells

    def spans(self, length: int) -> Spans:
        cells = self.cells
        return tuple((cell * length // cells, ((cell + 1) * length + cells - 1) // cells) for cell in range(cells))


@dataclass(frozen=True)
class Power(Layer):
    """sign(x)·|x|^exponent."""

    spellings = (Spelling("Pow", ("exponent",)),)

    exponent: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.exponent <= 2:
            raise ShapeError("the exponent of Pow must be above 0 and at most 2", "Pow(0.5) is the signed square root")

    def mirrored_order(self, order: Order, width: int) -> Order:
        return order


@dataclass(frozen=True)
class Grey(Layer):
    """The mean over the channels."""

    spellings = (Spelling("Grey"), Spelling("Gray"))

    def output_channels(self, channels: int) -> int:
        return 1

    def mirrored_order(self, order: Order, width: int) -> Order:
        return [0]


@dataclass(frozen=True)
class Tap(Layer):
    """Passes its map on unchanged, and also sends it through `layers` to join the features."""

    spellings = (Spelling("Tap", (), {"layers": ()}), Spelling("Tap", ("layers",)))

    layers: tuple[Layer, ...] = ()

    def __post_init__(self) -> None:
        if any(isinstance(layer, Tap) for layer in self.layers):
            raise ShapeError("a Tap cannot hold another Tap", "write them side by side: Tap(A)-Tap(A-B)")


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Each node in the order written, those inside taps included."""
    for node in nodes:
        yield node
        if isinstance(node, Tap):
            yield from node.layers

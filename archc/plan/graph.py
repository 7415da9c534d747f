"""Lowering: architectures become a graph of what must be solved, and of the chains that feed each solve.

Chains are values, so those that start alike share their start: the graph is the tree of their prefixes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from archc.language import (
    Architecture,
    Bank,
    Conv,
    Cut,
    Ex,
    Grey,
    Kernel,
    Km,
    Layer,
    Network,
    Pool,
    Power,
    Rectify,
    Shape,
    shapes,
)
from archc.plan.mirror import pairs_up
from archc.plan.ops import Apply, Chain, ChannelMean, Code, Convolve, Mirror, Prefix
from archc.plan.problem import Problem

_PATCHES_PER_CENTROID, _PATCHES_PER_EXEMPLAR = 400, 8
_PATCHES = range(30_000, 400_000)
_MOST_PATCH_VALUES = 50_000_000
_IMAGES_FOR_PATCHES = 4000
_MOST_PIXELS = 80_000_000
_MOST_POOLED = 50_000_000  # pooling builds a matrix with so many weights


@dataclass(frozen=True)
class Solve:
    """Banks that are fitted from the same windows of the map that `chain` computes."""

    banks: tuple[Prefix, ...]
    chain: Chain
    shape: Shape  # of that map
    sample: tuple[int, int] | None = None  # about so many images, and so many windows of each; None for all
    bits: int = 32  # of the scatter's products
    leading_only: bool = False  # no eigenvectors beyond those needed, and in float32
    in_window_space: bool = False  # in the span of the windows, which are fewer than their dimensions

    @property
    def supervised(self) -> bool:
        return isinstance(self.banks[0].bank, Conv)

    @property
    def sees_labels(self) -> bool:
        """Itself, or through an earlier layer."""
        return any(isinstance(layer, Conv) for layer in self.banks[0].layers)

    @property
    def size(self) -> int:
        return self.banks[0].bank.size

    @property
    def dimension(self) -> int:
        return self.size * self.size * self.shape.channels

    @property
    def positions(self) -> int:
        return (self.shape.height - self.size + 1) * (self.shape.width - self.size + 1)

    @property
    def filters(self) -> int:
        return max(prefix.bank.filters for prefix in self.banks)

    def sampled(self, windows: int, images: int) -> "Solve":
        """With about so many windows, spread over so many images."""
        each = min(self.positions, -(-windows // images))
        return replace(self, sample=(min(images, -(-windows // each)), each))

    def __str__(self) -> str:
        return ", ".join(str(prefix.bank) for prefix in self.banks)


@dataclass(frozen=True)
class Output:
    """One network's last map. Under Flip, `mirror` computes it for the mirrored image, unless its features pair up."""

    layers: tuple[Layer, ...]
    shape: Shape
    chain: Chain
    mirror: Chain | None = None

    @property
    def chains(self) -> tuple[Chain, ...]:
        return (self.chain,) if self.mirror is None else (self.chain, self.mirror)

    @property
    def depth(self) -> int:
        """In banks that need a pass over all images."""
        return sum(isinstance(layer, Conv) for layer in self.layers)


@dataclass(frozen=True)
class Head:
    """A classifier and the maps that make its features."""

    architecture: Architecture
    outputs: tuple[Output, ...]

    @property
    def chains(self) -> tuple[Chain, ...]:
        return tuple(chain for output in self.outputs for chain in output.chains)

    @property
    def banks(self) -> tuple[Prefix, ...]:
        """As the string names them, whatever the passes have made of them."""
        prefixes = (
            Prefix(output.layers[: depth + 1], self.architecture.flip)
            for output in self.outputs
            for depth, layer in enumerate(output.layers)
            if isinstance(layer, Bank)
        )
        return tuple(dict.fromkeys(prefixes))

    @property
    def filters_see_labels(self) -> bool:
        return any(isinstance(prefix.bank, Conv) for prefix in self.banks)

    @property
    def widths(self) -> tuple[int, ...]:
        """Each output's number of features. Under Flip, of those that a mirror keeps; as many more change sign."""
        paired = (self.architecture.flip and output.mirror is None for output in self.outputs)
        return tuple(output.shape.size // (1 + half) for output, half in zip(self.outputs, paired, strict=True))

    @property
    def has_odd_part(self) -> bool:
        """Whether the features that change sign are kept: a linear classifier, blind to flips, cannot use them."""
        return self.architecture.flip and isinstance(self.architecture.classifier, Kernel)

    @property
    def features(self) -> int:
        return sum(self.widths) * (1 + self.has_odd_part)

    @property
    def blocks(self) -> tuple[int, ...]:
        """For each output, the block of a Kernel's features that it is in: 0, unless it is pooled to one cell."""
        pooled = [
            output.shape[:2] == (1, 1) and any(isinstance(x, Pool) for x in output.layers) for output in self.outputs
        ]
        return tuple(sum(pooled[: index + 1]) - all(pooled) if alone else 0 for index, alone in enumerate(pooled))

    def centres(self, images: int) -> int:
        """How many of so many training images its classifier keeps."""
        classifier = self.architecture.classifier
        return min(images, classifier.most_centres) if isinstance(classifier, Kernel) else 0


@dataclass(frozen=True)
class Graph:
    solves: tuple[Solve, ...]
    heads: tuple[Head, ...]
    problem: Problem | None = None  # None where nothing is left to solve

    @property
    def chains(self) -> tuple[Chain, ...]:
        return (*(solve.chain for solve in self.solves), *(chain for head in self.heads for chain in head.chains))

    def with_chains(self, rewrite: Callable[[Chain], Chain]) -> "Graph":
        def output(old: Output) -> Output:
            return replace(old, chain=rewrite(old.chain), mirror=old.mirror and rewrite(old.mirror))

        return Graph(
            tuple(replace(solve, chain=rewrite(solve.chain)) for solve in self.solves),
            tuple(replace(head, outputs=tuple(map(output, head.outputs))) for head in self.heads),
            self.problem,
        )

    def with_solves(self, rewrite: Callable[[Solve, Problem], Solve]) -> "Graph":
        """Only those that see labels: the others have nothing to choose."""
        solves = (rewrite(solve, self.problem) if self.problem and solve.supervised else solve for solve in self.solves)
        return replace(self, solves=tuple(solves))


def lower(architectures: Sequence[Architecture], problem: Problem) -> Graph:
    """The plain graph: one solve for each distinct bank, and every layer as it is written."""
    for architecture in architectures:
        check_sizes(architecture, problem.shape)
    solves = (
        solve
        for architecture in architectures
        for network in shapes(architecture, problem.shape)
        for solve in _solves(network, architecture.flip, problem)
    )
    heads = (lower_head(architecture, problem.shape) for architecture in architectures)
    return Graph(tuple(dict.fromkeys(solves)), tuple(heads), problem)


def distinct_layers(architecture: Architecture, shape: Shape) -> list[Network]:
    """Each layer with those before it, once however many networks share it, in the order of a walk down the tree."""
    starts = dict.fromkeys(net[: depth + 1] for net in shapes(architecture, shape) for depth in range(len(net)))
    numbers = {start: number for number, start in enumerate(starts)}
    return sorted(starts, key=lambda start: [numbers[start[: depth + 1]] for depth in range(len(start))])


def lower_head(architecture: Architecture, shape: Shape) -> Head:
    def output(network: Network) -> Output:
        layers, chain = tuple(placed.layer for placed in network), lower_network(network, architecture.flip)
        mirror = (Mirror(shape, shape), *chain) if architecture.flip and not pairs_up(layers, shape) else None
        return Output(layers, network[-1].output if network else shape, chain, mirror)

    return Head(architecture, tuple(map(output, shapes(architecture, shape))))


def check_sizes(architecture: Architecture, shape: Shape) -> None:
    """Fits and model files share these limits, so that whatever can be fitted can be saved."""
    if shape.height * shape.width > _MOST_PIXELS:
        raise architecture.error(None, f"the images are {shape}, over the limit of {_MOST_PIXELS:,} pixels")
    for layer, before, after, _ in (placed for network in shapes(architecture, shape) for placed in network):
        if isinstance(layer, Pool) and max(before.height * after.height, before.width * after.width) > _MOST_POOLED:
            cause = f"{layer} would turn a map of {before} into {after}"
            limit = f"a side before pooling, times the same side after it, may be {_MOST_POOLED:,} at most"
            raise architecture.error(layer, f"{cause}, but {limit}", "use smaller images, or a longer stride")


def lower_network(network: Network, flip: bool) -> Chain:
    chain: Chain = ()
    for depth, (layer, before, after, _) in enumerate(network):
        banks = (_prefix(network[: depth + 1], flip),)
        if isinstance(layer, Km):
            whitened = after._replace(channels=layer.window_values(before.channels))
            chain += (Convolve(before, whitened, banks, layer.size), Code(whitened, after, banks, 1))
        elif isinstance(layer, Bank):
            chain += (Convolve(before, after, banks, layer.size),)
        elif isinstance(layer, Grey):
            chain += (ChannelMean(before, after),)
        else:
            assert isinstance(layer, Rectify | Pool | Power)
            chain += (Apply(before, after, layer),)
    return chain


def _prefix(network: Network, flip: bool) -> Prefix:
    return Prefix(tuple(placed.layer for placed in network), flip)


def _solves(network: Network, flip: bool, problem: Problem) -> Iterator[Solve]:
    for depth, placed in enumerate(network):
        if isinstance(placed.layer, Bank):
            solve = Solve((_prefix(network[: depth + 1], flip),), lower_network(network[:depth], flip), placed.input)
            yield solve if solve.supervised else _with_patch_sample(solve, problem)


def _with_patch_sample(solve: Solve, problem: Problem) -> Solve:
    each = _PATCHES_PER_EXEMPLAR if isinstance(solve.banks[0].bank, Ex | Cut) else _PATCHES_PER_CENTROID
    patches = min(max(each * solve.filters, _PATCHES.start), _PATCHES.stop)
    patches = min(patches, max(_MOST_PATCH_VALUES // solve.dimension, 4 * solve.filters))
    return solve.sampled(patches, min(problem.images + problem.unlabeled, _IMAGES_FOR_PATCHES))

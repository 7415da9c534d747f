"""The graph of what must be solved, and of the chains that feed each solve.

Chains are values, so those that start alike share their start: the graph is the tree of their prefixes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from archc.language import Architecture, Bank, Conv, Kernel, Layer, Nearest, Shape
from archc.plan.ops import Chain, Prefix, backbone_depths
from archc.plan.problem import Problem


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
    """One network's last map, and the same for each motion of the image that must be computed too."""

    layers: tuple[Layer, ...]
    shape: Shape
    chains: tuple[Chain, ...]
    pairs_up: bool = False  # a mirror only swaps its features in pairs, so the mirrored image is not computed
    block: int = 0  # of a Kernel's features; each has its own axes and weight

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
            Prefix(output.layers[: depth + 1], self.architecture.symmetry)
            for output in self.outputs
            for depth, layer in enumerate(output.layers)
            if isinstance(layer, Bank)
        )
        return tuple(dict.fromkeys(prefixes))

    @property
    def backbones(self) -> dict[str, int]:
        return backbone_depths(op for chain in self.chains for op in chain)

    @property
    def filters_see_labels(self) -> bool:
        return any(isinstance(prefix.bank, Conv) for prefix in self.banks)

    @property
    def keeps_cells(self) -> bool:
        """Whether its features are its chains' maps as they are: too many to store, so its fit reads the images."""
        return isinstance(self.architecture.classifier, Nearest)

    @property
    def widths(self) -> tuple[int, ...]:
        """Each output's number of features. Under Flip, of those that a mirror keeps; as many more change sign."""
        if self.keeps_cells:
            return tuple(output.shape.size * len(output.chains) for output in self.outputs)
        return tuple(output.shape.size // 2 if output.pairs_up else output.shape.size for output in self.outputs)

    @property
    def has_odd_part(self) -> bool:
        """Whether the features that change sign are kept: a linear classifier, blind to flips, cannot use them."""
        return self.architecture.symmetry.mirror is not None and isinstance(self.architecture.classifier, Kernel)

    @property
    def sides(self) -> int:
        return 2 if self.has_odd_part else 1

    @property
    def features(self) -> int:
        return sum(self.widths) * self.sides

    @property
    def blocks(self) -> list[int]:
        """The number of features in each of a Kernel's blocks."""
        pairs = zip(self.outputs, self.widths, strict=True)
        return [sum(width for _, width in own) for _, own in groupby(pairs, lambda pair: pair[0].block)]

    def weighted(self, block_weights: Sequence[float]) -> "Head":
        """Without the outputs of blocks that have no weight."""
        kept = (output for output in self.outputs if not block_weights or block_weights[output.block])
        return replace(self, outputs=tuple(kept))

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
            return replace(old, chains=tuple(map(rewrite, old.chains)))

        return Graph(
            tuple(replace(solve, chain=rewrite(solve.chain)) for solve in self.solves),
            tuple(replace(head, outputs=tuple(map(output, head.outputs))) for head in self.heads),
            self.problem,
        )

    def with_solves(self, rewrite: Callable[[Solve, Problem], Solve]) -> "Graph":
        """Only those that see labels: the others have nothing to choose."""
        solves = (rewrite(solve, self.problem) if self.problem and solve.supervised else solve for solve in self.solves)
        return replace(self, solves=tuple(solves))

"""Lowering: architectures become a graph, with every layer as it is written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product

from archc.language import (
    Architecture,
    Averaging,
    Bank,
    Blend,
    Km,
    Motion,
    Nearest,
    Net,
    Network,
    OblongSize,
    Pool,
    Shape,
    Size,
    Symmetry,
    shapes,
)
from archc.plan.bank_costs import solver_of
from archc.plan.graph import Graph, Head, Output, Solve
from archc.plan.mirror import pairs_up
from archc.plan.ops import Apply, Chain, Code, Convolve, Move, Prefix, Pretrained, Scale, Unpack, backbone_depths
from archc.plan.problem import Problem

_PATCHES = range(30_000, 400_000)
_MOST_PATCH_VALUES = 50_000_000
_IMAGES_FOR_PATCHES = 4000
_IMAGES_BEHIND_A_NETWORK = 600  # few enough that its results for them are remembered until all images pass
_MOST_PIXELS = 80_000_000
_MOST_POOLED = 50_000_000  # pooling builds a matrix with so many weights


def lower(architectures: Sequence[Architecture], problem: Problem) -> Graph:
    """The plain graph: one solve for each distinct bank."""
    for architecture in architectures:
        check_sizes(architecture, problem.shape)
    solves = (
        solve
        for architecture in architectures
        for network in shapes(architecture, problem.shape)
        for solve in _solves(network, architecture.symmetry, problem)
    )
    heads = (lower_head(architecture, problem.shape) for architecture in architectures)
    return Graph(tuple(dict.fromkeys(solves)), tuple(heads), problem)


def distinct_layers(architecture: Architecture, shape: Shape) -> list[Network]:
    """Each layer with those before it, once however many networks share it, in the order of a walk down the tree."""
    starts = dict.fromkeys(net[: depth + 1] for net in shapes(architecture, shape) for depth in range(len(net)))
    numbers = {start: number for number, start in enumerate(starts)}
    return sorted(starts, key=lambda start: [numbers[start[: depth + 1]] for depth in range(len(start))])


def lower_head(architecture: Architecture, shape: Shape) -> Head:
    mirror = architecture.symmetry.mirror

    def output(network: Network) -> Output:
        layers = tuple(placed.layer for placed in network)
        choices = (layer.motions if isinstance(layer, Averaging) else (Motion(),) for layer in layers)
        views = tuple(lower_network(network, shape, architecture.symmetry, motions) for motions in product(*choices))
        if mirror is None or (pairs_up(layers, shape) and not isinstance(architecture.classifier, Nearest)):
            return Output(layers, views[0][-1].output, views, pairs_up=mirror is not None)
        mirrored = ((view[0], Move(shape, shape, mirror), *view[1:]) for view in views)
        return Output(layers, views[0][-1].output, (*views, *mirrored))

    networks = shapes(architecture, shape)
    blocks = _blocks(architecture, networks, shape)
    return Head(
        architecture, tuple(replace(output(net), block=block) for net, block in zip(networks, blocks, strict=True))
    )


def _blocks(architecture: Architecture, networks: Sequence[Network], shape: Shape) -> Iterator[int]:
    """A Blend has one for each branch. A Kernel has one, but for networks that sum up a whole map in one cell."""
    owners: dict[Network, object] = {}
    if isinstance(architecture.classifier, Blend):
        for branch in reversed(architecture.branches):
            owners |= dict.fromkeys(shapes(replace(architecture, branches=(branch,)), shape), branch)
    else:
        owners = {n: n for n in networks if any(p.layer.summarises for p in n) and n[-1].output[:2] == (1, 1)}
    return (block for block, (_, own) in enumerate(groupby(networks, owners.get)) for _ in own)


def check_sizes(architecture: Architecture, shape: Shape) -> None:
    """Fits and model files share these limits, so that whatever can be fitted can be saved."""
    if shape.height * shape.width > _MOST_PIXELS:
        raise architecture.error(None, f"the images are {shape}, over the limit of {_MOST_PIXELS:,} pixels")
    for layer, before, after, _ in (placed for network in shapes(architecture, shape) for placed in network):
        if (
            isinstance(layer, Pool | Size)
            and max(before.height * after.height, before.width * after.width) > _MOST_POOLED
        ):
            cause = f"{layer} would turn a map of {before} into {after}"
            limit = f"a side before pooling, times the same side after it, may be {_MOST_POOLED:,} at most"
            raise architecture.error(layer, f"{cause}, but {limit}", "use smaller images, or a longer stride")


def lower_network(network: Network, shape: Shape, symmetry: Symmetry, motions: Sequence[Motion] = ()) -> Chain:
    """`motions` has one for each layer, of which those of the averaging layers count. Without it, nothing moves."""
    chain: Chain = (Scale(shape, shape, any(isinstance(placed.layer, Net) for placed in network)),)
    for depth, (layer, before, after, _) in enumerate(network):
        banks = (_prefix(network[: depth + 1], symmetry),)
        if isinstance(layer, Km):
            whitened = after._replace(channels=layer.window_values(before.channels))
            chain += (Convolve(before, whitened, banks, layer.size), Code(whitened, after, banks, 1))
        elif isinstance(layer, Bank):
            chain += (Convolve(before, after, banks, layer.size),)
        elif isinstance(layer, Averaging):
            chain += (Move(before, after, motions[depth]),) if motions and any(motions[depth]) else ()
        elif isinstance(layer, Net):
            seen = Shape(*layer.input_size(before), before.channels)
            run = Pretrained.of(seen, layer.backbone, (layer.read,))
            chain += (Apply(before, seen, OblongSize(*seen[:2])), run, Unpack(run.output, after, 0))
        else:
            chain += (Apply(before, after, layer),)
    return chain


def _prefix(network: Network, symmetry: Symmetry) -> Prefix:
    return Prefix(tuple(placed.layer for placed in network), symmetry)


def _solves(network: Network, symmetry: Symmetry, problem: Problem) -> Iterator[Solve]:
    for depth, placed in enumerate(network):
        if isinstance(placed.layer, Bank):
            chain = lower_network(network[:depth], problem.shape, symmetry)
            solve = Solve((_prefix(network[: depth + 1], symmetry),), chain, placed.input)
            yield solve if solve.supervised else _with_patch_sample(solve, problem)


def _with_patch_sample(solve: Solve, problem: Problem) -> Solve:
    each = solver_of(solve).windows_per_filter
    patches = min(max(each * solve.filters, _PATCHES.start), _PATCHES.stop)
    patches = min(patches, max(_MOST_PATCH_VALUES // solve.dimension, 4 * solve.filters))
    images = _IMAGES_BEHIND_A_NETWORK if backbone_depths(solve.chain) else _IMAGES_FOR_PATCHES
    return solve.sampled(patches, min(problem.images + problem.unlabeled, images))

"""Rewrites of the graph. Each keeps it valid, none is needed, and all decide from shapes alone."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import zip_longest

from archc.language import Conv, Pool
from archc.plan.costs import FRESH_BYTE, chains_cost, op_cost, weight_bytes
from archc.plan.graph import Graph, Head, Output, Solve
from archc.plan.ops import (
    DIRECT,
    Algorithm,
    Apply,
    Chain,
    Code,
    Convolve,
    Op,
    PoolAhead,
    Prefix,
    Pretrained,
    Product,
    Quantize,
    Take,
    Unpack,
)
from archc.plan.placement import dearer_than_disk, quantized_bytes
from archc.plan.pools import LINEAR_KINDS, weights_ahead
from archc.plan.problem import Problem
from archc.pretrained.catalogue import Read

Pass = Callable[[Graph], Graph]

_WINDOWS_PER_DIMENSION = 24
_FEWEST_WINDOWS = 50_000
_IMAGES_FOR_WINDOWS = 8000
_MOST_TRANSFORMED_BYTES = 256 << 20
_MOST_KEPT_BYTES = 64 << 30  # of more, so small a part fits in memory that rounding it all costs more than it saves


def share_networks(graph: Graph) -> Graph:
    """All depths that are read of one pretrained network, on the same input, come from one run."""
    reads: dict[tuple[Chain, str], set[Read]] = {}
    for chain in graph.chains:
        for index, op in enumerate(chain):
            if isinstance(op, Pretrained):
                reads.setdefault((chain[:index], op.backbone), set()).update(op.reads)

    def share(chain: Chain) -> Chain:
        for index, op in enumerate(chain):
            if isinstance(op, Pretrained):
                wanted = tuple(sorted(reads[chain[:index], op.backbone]))
                run, before = (
                    Pretrained.of(op.input, op.backbone, r) for r in (wanted, wanted[: wanted.index(op.reads[0])])
                )
                unpack = Unpack(run.output, chain[index + 1].output, before.output.size)
                return (*chain[:index], run, unpack, *chain[index + 2 :])
        return chain

    return graph.with_chains(share)


def fold_whitening(graph: Graph) -> Graph:
    """z·c = x·(Zc): a Km whitens and measures its distances in one product."""

    def fold(first: Op, second: Op) -> Chain | None:
        if isinstance(first, Convolve) and isinstance(second, Code):
            return (Code(first.input, second.output, second.banks, first.size, whitens=True),)
        return None

    return _rewrite_pairs(graph, fold)


def fold_convolutions(graph: Graph) -> Graph:
    """Two affine banks in a row are one with larger windows, which is cheaper where the map between them is wide."""

    def fold(first: Op, second: Op) -> Chain | None:
        if not (_is_affine(first) and _is_affine(second)):
            return None
        assert isinstance(first, Convolve) and isinstance(second, Convolve)
        folded = Convolve(first.input, second.output, first.banks + second.banks, first.size + second.size - 1)
        return (folded,) if _least_work(folded) < _least_work(first) + _least_work(second) else None

    return _rewrite_pairs(graph, fold)


def pool_first(graph: Graph) -> Graph:
    """Averaging commutes with an affine bank: pool its input, and filter only where a cell is wanted."""
    computed_anyway = _needed_unpooled(graph)

    def swap(first: Op, second: Op) -> Chain | None:
        if not _is_affine(first) or first in computed_anyway:
            return None
        assert isinstance(first, Convolve) and isinstance(second, Apply) and isinstance(second.layer, Pool)
        height, width = (len(weights_ahead(second.layer, first.size, side)[0]) for side in first.input[:2])
        ahead = PoolAhead(first.input, first.input._replace(height=height, width=width), second.layer, first.size)
        strided = replace(first, input=ahead.output, output=second.output, pool=ahead)
        cheaper = _least_work(ahead) + _least_work(strided) < _least_work(first) + _least_work(second)
        return (ahead, strided) if cheaper else None

    return _rewrite_pairs(graph, swap)


def share_filters(graph: Graph) -> Graph:
    """C(n,256) is the head of C(n,512): where the wide map is computed anyway, the narrow one is cut from it."""
    widest: dict[object, Convolve] = {}
    for op in _needed_unpooled(graph):
        if family := _family(op):
            widest[family] = max(widest.get(family, op), op, key=lambda convolve: convolve.columns)

    def cut(op: Op) -> Chain:
        wide = widest.get(_family(op)) if isinstance(op, Convolve) else None
        return (wide, Take(wide.output, op.output)) if wide and wide.output.channels > op.output.channels else (op,)

    return graph.with_chains(lambda chain: tuple(new for op in chain for new in cut(op)))


def choose_algorithms(graph: Graph) -> Graph:
    """Direct, Winograd or Fourier, whichever the cost model prefers."""
    return graph.with_chains(lambda chain: tuple(map(_with_best_algorithm, chain)))


def sixteen_bit_products(graph: Graph) -> Graph:
    """Multiply in fixed point, which processors do nearly twice as fast."""

    def narrow(chain: Chain) -> Chain:
        return tuple(replace(op, bits=16) if isinstance(op, Product) else op for op in chain)

    return graph.with_chains(narrow).with_solves(lambda solve, _: replace(solve, bits=16))


def quantize_maps(graph: Graph) -> Graph:
    """A C reads its input twice or more. Where that is dearer to compute than to store, make it storable."""

    @cache
    def quantized(chain: Chain) -> Chain:
        return _quantized(with_quantizing(chain)) if _worth_storing(chain, graph) else with_quantizing(chain)

    def with_quantizing(chain: Chain) -> Chain:
        for start in reversed(range(len(chain))):
            if _starts_a_c(chain, start):
                return quantized(chain[:start]) + chain[start:]
        return chain

    solves = (
        replace(solve, chain=quantized(solve.chain) if solve.supervised else with_quantizing(solve.chain))
        for solve in graph.solves
    )
    return replace(graph.with_chains(with_quantizing), solves=tuple(solves))


def quantize_early_outputs(graph: Graph) -> Graph:
    """An ensemble's shallow branches are ready before its deep ones. Stored then, their maps are computed only once."""

    def quantized(output: Output) -> Output:
        return replace(output, chains=tuple(map(_quantized, output.chains)))

    def rewrite(head: Head) -> Head:
        deepest = max(output.depth for output in head.outputs)
        outputs = (
            quantized(o) if o.depth < deepest and _worth_storing(o.chains[0], graph) else o for o in head.outputs
        )
        return replace(head, outputs=tuple(outputs))

    return replace(graph, heads=tuple(map(rewrite, graph.heads)))


def share_scatters(graph: Graph) -> Graph:
    """All kinds and widths of C over the same windows need the same statistics."""
    groups: dict[object, Solve] = {}
    for solve in graph.solves:
        key = (solve.chain, solve.size) if solve.supervised else solve
        groups[key] = replace(solve, banks=groups[key].banks + solve.banks) if key in groups else solve
    return replace(graph, solves=tuple(groups.values()))


def sample_scatters(graph: Graph) -> Graph:
    """Σ_W is known well enough from some dozens of windows for each dimension. Class means still use every image."""

    def sample(solve: Solve, problem: Problem) -> Solve:
        windows = max(_WINDOWS_PER_DIMENSION * solve.dimension, _FEWEST_WINDOWS)
        if windows >= problem.training * solve.positions:
            return solve
        return solve.sampled(windows, min(problem.training, max(_IMAGES_FOR_WINDOWS, windows // solve.positions + 1)))

    return graph.with_solves(sample)


def leading_eigenvectors(graph: Graph) -> Graph:
    """Solve for the filters that are used and no others, through Σ_B's low rank where it has one."""
    return graph.with_solves(lambda solve, _: replace(solve, leading_only=True))


def window_space(graph: Graph) -> Graph:
    """With fewer windows than dimensions, the filters lie in the span of the windows."""

    def shrink(solve: Solve, problem: Problem) -> Solve:
        spanning = (problem.images + problem.classes + 1) * solve.positions + solve.filters
        return replace(solve, in_window_space=spanning < solve.dimension)

    return graph.with_solves(shrink)


EXACT_CHAIN_PASSES: tuple[Pass, ...] = (
    share_networks,
    fold_whitening,
    fold_convolutions,
    share_filters,
    pool_first,
    choose_algorithms,
)
PASSES: tuple[Pass, ...] = (
    share_scatters,
    sample_scatters,
    window_space,
    leading_eigenvectors,
    *EXACT_CHAIN_PASSES,
    sixteen_bit_products,
    quantize_maps,
    quantize_early_outputs,
)


def _rewrite_pairs(graph: Graph, rule: Callable[[Op, Op], Chain | None]) -> Graph:
    """Replace neighbours by what `rule` gives for them, from the left; it declines with None."""
    rule = cache(rule)

    def rewrite(chain: Chain) -> Chain:
        done: Chain = ()
        for op in chain:
            replacement = rule(done[-1], op) if done else None
            done = done[:-1] + replacement if replacement else (*done, op)
        return done

    return graph.with_chains(rewrite)


def _needed_unpooled(graph: Graph) -> dict[Convolve, None]:
    """The affine banks whose maps are read by something other than a linear pooling."""

    def averages(op: Op | None) -> bool:
        return isinstance(op, Apply) and isinstance(op.layer, Pool) and op.layer.kind in LINEAR_KINDS

    pairs = (pair for chain in graph.chains for pair in zip_longest(chain, chain[1:]))
    return dict.fromkeys(op for op, then in pairs if isinstance(op, Convolve) and _is_affine(op) and not averages(then))


def _quantized(chain: Chain) -> Chain:
    return (*chain, Quantize(chain[-1].output, chain[-1].output))


def _worth_storing(chain: Chain, graph: Graph) -> bool:
    if graph.problem and graph.problem.images * quantized_bytes(chain) > _MOST_KEPT_BYTES:
        return dearer_than_disk(chain)
    return chains_cost([chain]).work > 2 * chain[-1].output.size * FRESH_BYTE


def _is_affine(op: Op) -> bool:
    return isinstance(op, Convolve) and not op.normalises and not op.pool


def _family(op: Convolve) -> tuple[Op, ...] | None:
    """The operation with its last C's width left out, if it ends in a C."""
    *earlier, last = op.banks
    if not isinstance(last.bank, Conv):
        return None
    anonymous = Prefix((*last.layers[:-1], replace(last.bank, filters=1)), last.symmetry)
    return (replace(op, output=op.input, banks=(*earlier, anonymous)),)


def _starts_a_c(chain: Chain, start: int) -> bool:
    op = chain[start + 1] if isinstance(chain[start], PoolAhead) else chain[start]
    if not (start and isinstance(op, Convolve)) or isinstance(chain[start - 1], PoolAhead):
        return False
    return isinstance(op.banks[0].bank, Conv)


def _algorithms(op: Product) -> Iterator[Algorithm]:
    yield DIRECT
    if op.size > 1 and _is_affine(op):
        yield from (Algorithm("winograd", tile) for tile in (4, 6, 8) if tile > op.size)
        yield from (Algorithm("fourier", tile) for tile in range(op.size + 1, 33))


@cache
def _with_best_algorithm(op: Op) -> Op:
    if not isinstance(op, Product):
        return op
    options = (replace(op, algorithm=algorithm) for algorithm in _algorithms(op))
    modest = (
        option for option in options if option.algorithm == DIRECT or weight_bytes(option) <= _MOST_TRANSFORMED_BYTES
    )
    return min(modest, key=_fitting_work)


def _fitting_work(op: Op) -> float:
    return op_cost(replace(op, bits=16) if isinstance(op, Product) else op).work


def _least_work(op: Op) -> float:
    return _fitting_work(_with_best_algorithm(op))

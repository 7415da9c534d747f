"""The order of work: which statistics each pass over the images gathers, and what is solved after it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from archc.plan.bank_costs import solver_of
from archc.plan.graph import Graph, Head, Solve
from archc.plan.ops import Chain, Prefix, Product, Quantize, banks_of, prefixes_of
from archc.plan.steps import Route, route


@dataclass(frozen=True, eq=False)
class Stage:
    route: Route

    def serves(self, head: Head) -> bool:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class FullPass(Stage):
    """One pass over all labelled images. Its route ends in `means`, each head's chains, and maps to store."""

    means: tuple[Chain, ...]  # maps whose class means are summed
    heads: tuple[Head, ...]  # whose features are stored

    def serves(self, head: Head) -> bool:
        on_the_way = (set(head.banks) > set(banks_of(chain)) for chain in self.means)
        return head in self.heads or any(on_the_way)

    def __str__(self) -> str:
        return " and ".join(name for name, made in (("class means", self.means), ("features", self.heads)) if made)


@dataclass(frozen=True, eq=False)
class FitBanks(Stage):
    """Gathers windows of one map, and solves."""

    solve: Solve

    def serves(self, head: Head) -> bool:
        return not set(head.banks).isdisjoint(self.solve.banks)

    def __str__(self) -> str:
        return str(self.solve)


@dataclass(frozen=True, eq=False)
class FitHead(Stage):
    head: Head

    def serves(self, head: Head) -> bool:
        return head == self.head

    def __str__(self) -> str:
        return "usual cells" if self.head.keeps_cells else "classifier"


@dataclass(frozen=True, eq=False)
class Test(Stage):
    """The heads are handed out, to score the test images together."""

    heads: tuple[Head, ...]

    def serves(self, head: Head) -> bool:
        return head in self.heads

    def __str__(self) -> str:
        return "test"


def schedule(graph: Graph, fuse: bool, known: Collection[Prefix], most_features: int) -> Iterator[Stage]:
    """Do each thing as early as its weights allow, so that it shares its pass with all else that is ready."""
    fitted, waiting = set(known), list(graph.heads)
    has_targets = graph.problem is None or graph.problem.has_targets
    stored: set[Chain] = set()

    def ready(*chains: Chain) -> bool:
        return all(fitted.issuperset(banks_of(chain)) for chain in chains)

    for heads in _waves(graph.heads, most_features):
        wanted = {prefix for head in heads for prefix in head.banks} - fitted
        solves = [solve for solve in graph.solves if wanted.intersection(solve.banks)]
        waiting = [head for head in waiting if head not in heads]
        while heads:
            ripe = [solve for solve in solves if ready(solve.chain)]
            finished: tuple[Head, ...] = ()
            if unsupervised := [solve for solve in ripe if not solve.supervised]:
                ripe = unsupervised
            else:
                finished = tuple(head for head in heads if ready(*head.chains))
                means = tuple(dict.fromkeys(solve.chain for solve in ripe))
                outputs = (*_chains(heads), *_within_reach(_chains(waiting), (*means, *_chains(finished))))
                early = [c for c in outputs if isinstance(c[-1], Quantize) and c not in stored and ready(c)]
                stored.update(early)
                wanting = tuple(head for head in finished if has_targets and not head.keeps_cells)
                if means or wanting:
                    yield FullPass(route((*means, *_chains(wanting), *early), fuse), means, wanting)
            for solve in ripe:
                yield FitBanks(route([] if not solver_of(solve).windows_per_filter else [solve.chain], fuse), solve)
                fitted.update(solve.banks)
                solves.remove(solve)
            if finished:
                yield from (FitHead(route(h.chains if h.keeps_cells else [], fuse), h) for h in finished if has_targets)
                yield Test(route(_chains(finished), fuse), finished)
                heads = [head for head in heads if head not in finished]


def _chains(heads: Iterable[Head]) -> list[Chain]:
    return [chain for head in heads for chain in head.chains]


def _within_reach(chains: Iterable[Chain], computed: Iterable[Chain]) -> Iterator[Chain]:
    """Those that need no product besides the ones that are computed anyway."""
    passed = {prefix for chain in computed for prefix in prefixes_of(chain)}
    return (c for c in chains if all(p in passed for p in prefixes_of(c) if isinstance(p[-1], Product)))


def _waves(heads: tuple[Head, ...], most_features: int) -> Iterator[list[Head]]:
    """Heads that are worked on together: those that start alike, as far as their features fit."""
    families: dict[Chain, list[Head]] = {}
    for head in heads:
        families.setdefault(() if head.backbones else head.chains[0][:2], []).append(head)
    for family in families.values():
        wave: list[Head] = []
        for head in family:
            if wave and sum(other.features for other in wave) + head.features > most_features:
                yield wave
                wave = []
            wave.append(head)
        yield wave

"""Fusion: chains become a tree of steps, each of which is one call of one kernel."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from archc.language import Bank, Pool, Power, Rectify
from archc.plan.costs import scratch_bytes
from archc.plan.ops import Chain, Op, Pretrained, Product, Take, prefixes_of

BLOCK = 48  # images that a thread takes at a time
_TILE_BYTES = 16 << 20  # of the maps between steps, for one thread


@dataclass(frozen=True, eq=False)
class Step:
    """Computes the map of `chain` from that of `source`, or from the images."""

    chain: Chain
    source: "Step | None"

    @property
    def ops(self) -> Chain:
        return self.chain[len(self.source.chain) if self.source else 0 :]

    def __str__(self) -> str:
        return " → ".join(map(str, self.ops))


@dataclass(frozen=True, eq=False)
class Route:
    """The steps to some maps, each after its source."""

    steps: tuple[Step, ...]
    ends: tuple[Step, ...]  # for each map
    tile: int  # images that go through the steps together

    @property
    def is_dear(self) -> bool:
        """Whether one image takes so long that threads should share out few at a time."""
        return any(isinstance(step.ops[0], Pretrained) for step in self.steps)

    @property
    def block(self) -> int:
        return BLOCK // 4 if self.is_dear else BLOCK

    @property
    def scratch_bytes(self) -> int:
        """For each thread."""
        maps = sum(4 * step.ops[-1].output.size for step in self.steps)
        return self.tile * maps + sum(scratch_bytes(s.ops[0]) for s in self.steps if isinstance(s.ops[0], Product))


def route(chains: Iterable[Chain], fuse: bool) -> Route:
    """A map with one reader is fused into it where a kernel can do both, and then exists only a row at a time."""
    chains = tuple(chains)
    maps = dict.fromkeys(prefix for chain in chains for prefix in prefixes_of(chain))
    readers = Counter([*(prefix[:-1] for prefix in maps), *chains])
    steps: dict[Chain, Step] = {}
    for chain in maps:
        source = steps.get(chain[:-1])
        if fuse and source and readers[source.chain] == 1 and 0 <= _place(chain[-2]) < _place(chain[-1]):
            source = steps.pop(source.chain).source
        steps[chain] = Step(chain, source)
    map_bytes = sum(4 * chain[-1].output.size for chain in steps)
    tile = next((t for t in (BLOCK, 24, 12, 6, 3) if t * map_bytes <= _TILE_BYTES), 1)
    return Route(tuple(steps.values()), tuple(steps[chain] for chain in chains), tile)


def _place(op: Op) -> int:
    """Where the operation stands in a kernel, which multiplies or takes, rectifies, pools and raises; -1 if in none."""
    places = (place for place, kind in enumerate((Bank | Take, Rectify, Pool, Power)) if isinstance(op.subject, kind))
    return next(places, -1)

"""Fitted banks in the cache."""

from typing import Any

from archc.layers import banks_from_arrays, banks_to_arrays
from archc.layers.kind import Banks
from archc.plan.graph import Graph, Solve
from archc.plan.ops import Prefix, banks_of
from archc.support import cache


class Checkpoints:
    """A solve's key covers its lowered chain and the solves before it, so a hit gives the bits that a fit would."""

    def __init__(self, graph: Graph, context: object | None, with_held_out: bool) -> None:
        """`context` stands for the data and the settings; with None, nothing is read or written."""
        self._solves = graph.solves if context is not None else ()
        self._makers = {prefix: solve for solve in self._solves for prefix in solve.banks}
        self._context = context
        self._with_held_out = with_held_out
        self._keys: dict[Solve, str] = {}

    def load(self) -> dict[Prefix, Any]:
        banks: dict[Prefix, Any] = {}
        for solve in self._solves:
            if arrays := cache.read(self._key(solve)):
                banks |= banks_from_arrays(dict.fromkeys(solve.banks, solve.shape), arrays)
        return banks

    def save(self, solve: Solve, banks: Banks) -> None:
        if self._solves:
            cache.write(self._key(solve), banks_to_arrays(solve.banks, banks))

    def _key(self, solve: Solve) -> str:
        if solve not in self._keys:
            earlier = [self._key(self._makers[prefix]) for prefix in banks_of(solve.chain)]
            self._keys[solve] = cache.key_of(self._context, self._with_held_out and solve.sees_labels, solve, earlier)
        return self._keys[solve]

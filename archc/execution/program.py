"""Computes maps along a route, a tile of images at a time."""

import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import Images
from archc.kernels.product import aligned
from archc.kernels.rounding import from_16_bits, to_16_bits
from archc.layers import kind_of
from archc.layers.kind import Operator, Weights
from archc.plan.ops import Chain, Quantize, backbone_depths, banks_of
from archc.plan.steps import Route, Step
from archc.support.stores import Store


class _Tile(NamedTuple):
    images: Images
    rows: ndarray
    stores: Mapping[Chain, Store]
    maps: dict[Step | None, ndarray]  # so far


class Program:
    """A route with its weights. Any number of threads may run it; an image's maps never depend on its tile."""

    def __init__(self, route: Route, weights: Weights) -> None:
        self.route = route
        own = {prefix: weights.banks[prefix] for step in route.steps for prefix in banks_of(step.ops)}
        self._weights = Weights(
            weights.scale, own, weights.backbones.only(backbone_depths(s.ops[0] for s in route.steps))
        )
        self._bound: dict[Step, Callable[[], Operator]] = {}
        self._lock = threading.Lock()
        self._thread = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.route, self._weights)

    def run(
        self, images: Images, rows: ndarray, stores: Mapping[Chain, Store]
    ) -> Iterator[tuple[slice, list[ndarray]]]:
        """For each tile, its part of `rows` and the maps at the route's ends, which the next tile overwrites."""
        for start in range(0, len(rows), self.route.tile):
            part = slice(start, start + self.route.tile)
            tile = _Tile(images, rows[part], stores, {})
            yield part, [self._maps(end, tile) for end in self.route.ends]

    def _maps(self, step: Step | None, tile: _Tile) -> ndarray:
        """Pulled from the source only if they are not at hand, so a stored map cuts off all that leads to it."""
        if step not in tile.maps:
            tile.maps[step] = self._computed(step, tile) if step else tile.images[tile.rows]
        return tile.maps[step]

    def _computed(self, step: Step, tile: _Tile) -> ndarray:
        operator, room = self._workspace(step)
        out = room[: len(tile.rows)]
        if operator:
            operator(self._maps(step.source, tile), out)
        else:
            _quantize(lambda: self._maps(step.source, tile), tile.stores.get(step.chain), tile.rows, out)
        return out

    def _workspace(self, step: Step) -> tuple[Operator | None, ndarray]:
        """This thread's operator for the step, and room for a tile of its maps."""
        mine = vars(self._thread).setdefault("steps", {})
        if step not in mine:
            quantizes = isinstance(step.ops[0], Quantize)
            with self._lock:
                if step not in self._bound and not quantizes:
                    self._bound[step] = kind_of(step.ops[0].subject).bind(step.ops, self._weights)
            mine[step] = None if quantizes else self._bound[step](), aligned((self.route.tile, *step.ops[-1].output))
        return mine[step]


def _quantize(source: Callable[[], ndarray], store: Store | None, rows: ndarray, out: ndarray) -> None:
    flat = out.reshape(len(rows), -1)
    if store and store.has(rows).all():
        from_16_bits(*store.locate(rows), flat)
        return
    rounded = np.empty((len(rows), flat.shape[1] + 1), np.int16)
    to_16_bits(source().reshape(flat.shape), rounded)
    from_16_bits(rounded, np.arange(len(rows)), flat)
    if store:
        store.write(rows, rounded)

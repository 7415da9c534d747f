"""From the maps that end a head's chains to its rows of features."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np

from archc.plan.graph import Head
from archc.plan.mirror import feature_pairs


class Rows:
    """The arithmetic that the layout needs, on arrays. An export does the same with ONNX nodes."""

    flattened: Any = staticmethod(lambda maps: maps.reshape(len(maps), -1))
    columns: Any = staticmethod(partial(np.take, axis=1))
    add: Any = np.add
    subtract: Any = np.subtract
    joined: Any = staticmethod(partial(np.concatenate, axis=1))


class FeatureLayout:
    """The outputs side by side. Under Flip, the parts of them that a mirror keeps, then those that it negates."""

    def __init__(self, head: Head) -> None:
        self.head, shape = head, head.chains[0][0].input
        self._pairs = [feature_pairs(o.layers, shape, o.shape) if o.pairs_up else None for o in head.outputs]

    def assemble(self, maps: Iterator[Any], rows: Rows = Rows()) -> Any:  # noqa: B008
        """Takes one of `maps` for each of the head's chains."""
        if self.head.keeps_cells:
            return rows.joined([rows.flattened(next(maps)) for _ in self.head.chains])
        even, odd = [], []
        for output, pairs in zip(self.head.outputs, self._pairs, strict=True):
            views = [rows.flattened(next(maps)) for _ in output.chains]
            if pairs:
                whole = reduce(rows.add, views)
                views = [rows.columns(whole, half) for half in pairs]
            elif self.head.architecture.symmetry.mirror:
                views = [reduce(rows.add, half) for half in (views[: len(views) // 2], views[len(views) // 2 :])]
            even.append(reduce(rows.add, views))
            if self.head.has_odd_part:
                odd.append(rows.subtract(*views))
        return rows.joined(even + odd)

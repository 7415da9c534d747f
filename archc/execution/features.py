"""From the maps that end a head's chains to its rows of features."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from archc.language import Shape
from archc.plan.graph import Head
from archc.plan.mirror import feature_pairs


class FeatureLayout:
    """The outputs side by side. Under Flip, the parts of them that a mirror keeps, then those that it negates."""

    def __init__(self, head: Head, input_shape: Shape) -> None:
        self.head = head
        self._pairs = [
            feature_pairs(output.layers, input_shape, output.shape)
            if head.architecture.flip and output.mirror is None
            else None
            for output in head.outputs
        ]

    def assemble(self, maps: Iterator[ndarray]) -> ndarray:
        """Takes one array from `maps` for each of the head's chains."""
        even, odd = [], []
        for pairs in self._pairs:
            plain = next(maps)
            plain = plain.reshape(len(plain), -1)
            if not self.head.architecture.flip:
                even.append(plain)
                continue
            plain, mirrored = (plain.take(i, 1) for i in pairs) if pairs else (plain, next(maps).reshape(plain.shape))
            even.append(plain + mirrored)
            if self.head.has_odd_part:
                odd.append(plain - mirrored)
        return np.concatenate(even + odd, 1)

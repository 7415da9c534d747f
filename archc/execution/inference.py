"""Applies fitted weights to new images."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy import ndarray

from archc.data import Images
from archc.execution.feature_layout import FeatureLayout
from archc.execution.program import Program
from archc.layers.kind import Weights
from archc.plan.compiler import applying_graph
from archc.plan.graph import Head
from archc.plan.sizes import scoring_block
from archc.plan.steps import route
from archc.support.threads import in_order, sparing


class Extractor:
    """Computes the features of some heads, with the work that they share done once."""

    def __init__(self, heads: Sequence[Head], weights: Weights, optimize: bool, bits: int) -> None:
        graph = applying_graph(heads, optimize, bits)
        self._program = Program(route(graph.chains, fuse=optimize), weights)
        self._layouts = [FeatureLayout(head) for head in graph.heads]

    def features(self, images: Images, threads: int) -> ndarray:
        """Of its one head."""
        features, done = np.empty((len(images), self._layouts[0].head.features), np.float32), 0
        for (block,) in self.each_block(images, [np.asarray], threads):
            features[done : (done := done + len(block))] = block
        return features

    def each_block(
        self, images: Images, finish: Sequence[Callable[[ndarray], ndarray]], threads: int
    ) -> Iterator[list[ndarray]]:
        """For each block of images in order, what each head's `finish` makes of its features."""

        def compute(rows: ndarray) -> list[ndarray]:
            with sparing(threads if len(blocks) == 1 else 1):
                tiles = []
                for _, maps in self._program.run(images, rows, {}):
                    outputs = iter(maps)
                    tiles.append([layout.assemble(outputs) for layout in self._layouts])
                by_head = zip(*tiles, strict=True)
                return [last(np.concatenate(parts)) for last, parts in zip(finish, by_head, strict=True)]

        most = scoring_block([layout.head for layout in self._layouts])
        rounds = -(-len(images) // (threads * most))  # equal blocks, so that the threads finish together
        block = max(1 if self._program.route.is_dear else min(4, most), -(-len(images) // (threads * rounds)))
        blocks = np.split(np.arange(len(images)), range(block, len(images), block))
        return in_order(compute, blocks, min(threads, len(blocks)))

"""The statistics that are gathered from maps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from archc.errors import BudgetError
from archc.execution import sampling
from archc.execution.feature_layout import FeatureLayout
from archc.execution.program import Program
from archc.execution.shard import Shard, Totals
from archc.kernels.product import PRODUCT_TYPES
from archc.kernels.rows import add_to_groups
from archc.kernels.scatter import add_scatter, empty_scatter
from archc.plan.graph import Solve
from archc.plan.sizes import SCATTER_ROWS
from archc.plan.steps import BLOCK
from archc.support.locations import cache_root


@dataclass(frozen=True, eq=False)
class Brightness:
    """Collects each sampled image's extremes, and the mean and variance of each of its channels."""

    seed: int
    share: float
    block: int = BLOCK

    def rows(self, shard: Shard) -> ndarray:
        return np.flatnonzero(sampling.chosen(self.seed, shard.numbers, self.share))

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        pixels = shard.images[rows].reshape(len(rows), -1, shard.images.shape[3])
        channels = np.ascontiguousarray(pixels.swapaxes(1, 2), np.float64)
        extremes = np.stack([channels.min((1, 2)), channels.max((1, 2))], 1)
        return shard.to_collect(rows, means=channels.mean(2), variances=channels.var(2), extremes=extremes)


@dataclass(frozen=True, eq=False)
class MeansAndFeatures:
    """Sums the program's first `means` maps by class, under (map, class), and stores features from the others."""

    program: Program
    means: int
    layouts: tuple[FeatureLayout, ...]
    with_held_out: bool  # whether validation images count in the sums
    block: int = BLOCK

    def rows(self, shard: Shard) -> ndarray:
        # Class by class, a block's sums are few and stay in cache.
        return np.argsort(shard.labels, kind="stable") if self.means else np.arange(len(shard.labels))

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        classes, groups = np.unique(shard.labels[rows], return_inverse=True)
        counted = (self.with_held_out | ~shard.held_out[rows]).astype(np.float32)
        sums: dict[int, ndarray] = {}
        for part, maps in shard.maps(self.program, rows):
            for index, tile in enumerate(maps[: self.means]):
                if index not in sums:
                    sums[index] = np.zeros((len(classes), tile[0].size), np.float32)
                add_to_groups(tile.reshape(len(tile), -1), counted[part], groups[part], sums[index])
            outputs = iter(maps[self.means :])
            for layout in self.layouts:
                store = shard.stores[layout.head]
                store.write(rows[part], layout.assemble(outputs))
                if store.failure:
                    raise BudgetError(
                        f"the features exceed the memory budget, and cannot be written to {cache_root()} "
                        f"({store.failure.strerror}); raise --memory, or set ARCHC_CACHE_DIR to a larger disk"
                    )
        return {(index, label): row for index in sums for label, row in zip(classes.tolist(), sums[index], strict=True)}


@dataclass(frozen=True, eq=False)
class Windows:
    """Collects a solve's sample of windows, each less its class's mean window if `class_means` are given."""

    program: Program
    solve: Solve
    seed: int
    share: float  # of the images
    with_held_out: bool
    class_means: ndarray | None = None

    @property
    def each(self) -> int:
        return self.solve.sample[1] if self.solve.sample else self.solve.positions

    @property
    def block(self) -> int:
        return self.program.route.block

    def rows(self, shard: Shard) -> ndarray:
        wanted = sampling.chosen(self.seed, shard.numbers, self.share)
        return np.flatnonzero(wanted & (self.with_held_out | ~shard.held_out))

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        windows = np.concatenate(list(self._windows(shard, rows)))
        return shard.to_collect(rows, windows=windows.reshape(len(rows), self.each, -1))

    def _windows(self, shard: Shard, rows: ndarray) -> Iterator[ndarray]:
        """No more than SCATTER_ROWS at a time."""
        places = sampling.positions(self.seed, shard.numbers[rows], self.each, self.solve.positions)
        for part, (maps,) in shard.maps(self.program, rows):
            images, spots = np.arange(len(maps)).repeat(self.each), places[part].ravel()
            for start in range(0, len(spots), SCATTER_ROWS):
                image, spot = images[start : start + SCATTER_ROWS], spots[start : start + SCATTER_ROWS]
                windows = sampling.windows_at(maps, self.solve.size, image, spot)
                if self.class_means is not None:
                    windows -= sampling.windows_at(
                        self.class_means, self.solve.size, shard.labels[rows[part]][image], spot
                    )
                yield windows


class Scatter(Windows):
    """Sums the outer products of those windows instead, and counts them."""

    @property
    def block(self) -> int:
        return -(-max(4 * SCATTER_ROWS, 2 * self.solve.dimension) // self.each)  # so that adding a block's sum is cheap

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        total, dtype = empty_scatter(self.solve.dimension), PRODUCT_TYPES[self.solve.bits]
        chunk, used = np.empty((SCATTER_ROWS, self.solve.dimension), np.float32), 0
        for windows in self._windows(shard, rows):
            # Chunks are cut at the same windows whatever the tiles are, or rounding would depend on them.
            for piece in np.split(windows, [SCATTER_ROWS - used]):
                chunk[used : used + len(piece)] = piece
                used = (used + len(piece)) % SCATTER_ROWS
                if len(piece) and not used:
                    add_scatter(chunk, dtype, total)
        if used:
            add_scatter(chunk[:used], dtype, total)
        return {"scatter": total, "count": np.array(len(rows) * self.each)}

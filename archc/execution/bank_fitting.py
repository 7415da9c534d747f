"""Gathers the statistics that a solve needs, and hands them to its solver."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from archc.execution.map_tasks import Scatter, Windows
from archc.execution.program import Program
from archc.execution.shard import Task, Totals, collected
from archc.kernels.scatter import finish_scatter
from archc.language import Conv, Cut, Ex, Km, Rand, Wh
from archc.plan.graph import Solve
from archc.plan.mirror import mirrored_channels
from archc.plan.ops import last_method
from archc.plan.problem import Problem
from archc.solvers.eigenfilters import ClassStatistics, eigenfilters, in_window_space
from archc.solvers.patches import atom_filters, centroid_filters, random_filters
from archc.solvers.projections import cutting_filters, exemplar_filters, whitening_filters
from archc.solvers.windows import mirrored_window
from archc.weights import Filters


@dataclass(frozen=True)
class BankFit:
    solve: Solve
    program: Program
    problem: Problem
    seed: int
    threads: int
    sum: Callable[[Task], Totals]

    def unsupervised(self) -> Filters:
        prefix, seed = self.solve.banks[0], self._own_seed
        bank, random = prefix.bank, np.random.default_rng(seed)
        if isinstance(bank, Rand):
            return random_filters(bank, self.solve.shape.channels, random)
        share = self._share_of(self.problem.images + self.problem.unlabeled)
        patches = self._windows(self.sum(Windows(self.program, self.solve, seed, share, with_held_out=True)))
        if isinstance(bank, Km):
            return centroid_filters(bank, patches, random, self.threads)
        order = mirrored_channels(prefix.layers[:-1], self.problem.shape)
        order = np.arange(self.solve.shape.channels) if order is None else order
        mirror = mirrored_window(bank, order) if prefix.flip else None
        if isinstance(bank, Wh):
            return whitening_filters(bank, patches, mirror)
        if isinstance(bank, Ex):
            return exemplar_filters(bank, patches, mirror, random)
        if isinstance(bank, Cut):
            return cutting_filters(bank, patches, mirror, random)
        return atom_filters(bank, patches, mirror, random, self.threads)

    def supervised(self, means: ndarray, class_sizes: ndarray, with_held_out: bool) -> list[Filters]:
        layers = [prefix.bank for prefix in self.solve.banks if isinstance(prefix.bank, Conv)]
        statistics = self._statistics(means, class_sizes, with_held_out)
        after_fisher = last_method(self.solve.banks[0].layers[:-1]) == "FWM"
        return eigenfilters(statistics, layers, self.solve.leading_only, after_fisher)

    def _statistics(self, means: ndarray, class_sizes: ndarray, with_held_out: bool) -> ClassStatistics:
        solve, shares = self.solve, class_sizes / class_sizes.sum()
        task = Windows if solve.in_window_space else Scatter
        totals = self.sum(
            task(self.program, solve, self._own_seed, self._share_of(self.problem.training), with_held_out, means)
        )
        if solve.in_window_space:
            return in_window_space(solve.size, self._windows(totals), means, shares, solve.filters)
        within = finish_scatter(
            totals.pop("scatter"), solve.dimension, np.float32 if solve.leading_only else np.float64
        )
        within *= solve.positions / float(totals["count"])
        return ClassStatistics(solve.size, within, means, shares)

    def _windows(self, totals: Totals) -> ndarray:
        return collected(totals, "windows").reshape(-1, self.solve.dimension)

    def _share_of(self, images: int) -> float:
        return self.solve.sample[0] / images if self.solve.sample and self.solve.sample[0] < images else 1

    @property
    def _own_seed(self) -> int:
        """Different for each place in a network, and the same whatever else is fitted beside it."""
        return self.seed * 2**32 + zlib.crc32(repr((self.solve.banks[0].layers[:-1], self.solve.size)).encode())

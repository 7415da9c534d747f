"""Gathers the statistics that a solve needs, and hands them to its solver."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from archc.execution.map_tasks import Scatter, Windows
from archc.execution.program import Program
from archc.execution.shard import Task, Totals, collected
from archc.kernels.scatter import finish_scatter
from archc.language import Conv
from archc.layers import kind_of
from archc.plan.bank_costs import solver_of
from archc.plan.graph import Solve
from archc.plan.mirror import mirrored_channels
from archc.plan.ops import last_method
from archc.plan.problem import Problem
from archc.solvers.eigenfilters import ClassStatistics, eigenfilters, in_window_space
from archc.solvers.filters import Filters
from archc.solvers.windows import WindowSample, mirrored_window


@dataclass(frozen=True)
class BankFit:
    solve: Solve
    program: Program
    problem: Problem
    seed: int
    threads: int
    sum: Callable[[Task], Totals]

    def unsupervised(self) -> Any:
        prefix, seed = self.solve.banks[0], self._own_seed
        windows = np.empty((0, self.solve.dimension), np.float32)
        if solver_of(self.solve).windows_per_filter:
            share = self._share_of(self.problem.images + self.problem.unlabeled)
            windows = self._windows(self.sum(Windows(self.program, self.solve, seed, share, with_held_out=True)))
        mirror = None
        if prefix.symmetry.mirror:
            order = mirrored_channels(prefix.layers[:-1], self.problem.shape)
            mirror = mirrored_window(prefix.bank, np.arange(self.solve.shape.channels) if order is None else order)
        sample = WindowSample(windows, mirror, np.random.default_rng(seed), self.threads)
        return kind_of(prefix.bank).fit(prefix.bank, sample)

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

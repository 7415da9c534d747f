"""What every classifier needs first: a way to sum over the features, their scale, and a sample of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from archc.execution.feature_tasks import Moments, Sample
from archc.execution.shard import Task, Totals, collected
from archc.plan.graph import Head
from archc.plan.ops import last_method
from archc.plan.problem import Problem

_LEAST_SPREAD = 0.02  # of a network's typical feature: one that hardly varies must not be blown up into noise
# Their filters are on one scale already. Pooling then leaves the telling ones large and the noisy ones small.
_WHITENED_METHODS = ("FWM", "EWMW", "PCAW")


@dataclass(frozen=True)
class Features:
    head: Head
    problem: Problem
    seed: int
    threads: int
    sum: Callable[[Task], Totals]
    report: Callable[[float], None]  # hears the share of the classifier's work that is done
    kernel_storage: tuple[float, bool]  # the share of a kernel matrix to keep, and whether to spill the rest

    def standardisation(self) -> tuple[ndarray, ndarray]:
        """The mean and factor that standardise each feature. Those that a mirror negates have mean zero.

        The features of a network that ends in whitened filters share one factor.
        """
        mean, square = self.sum(Moments(self.head))["moments"] / self.problem.images
        mean[sum(self.head.widths) :] = 0
        variance = np.maximum(square - mean**2, 0)
        widths = self.head.widths * (1 + self.head.has_odd_part)
        typical = np.repeat([part.mean() for part in np.split(variance, np.cumsum(widths)[:-1])], widths)
        whitened = [last_method(output.layers) in _WHITENED_METHODS for output in self.head.outputs]
        variance = np.where(np.repeat(whitened * (1 + self.head.has_odd_part), widths), typical, variance)
        spread = np.sqrt(variance + _LEAST_SPREAD**2 * typical + 1e-8 * square)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-30)
        return mean.astype(np.float32), factor.astype(np.float32)

    def standardised_sample(self, rows: int, mean: ndarray, factor: ndarray) -> ndarray:
        sample = collected(self.sum(Sample(self.head, self.seed, rows / self.problem.images)), "features")
        sample -= mean
        sample *= factor
        return sample

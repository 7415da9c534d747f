"""What every head is fitted from (a way to sum over its features, their scale, a sample), and what it chooses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.execution.feature_tasks import Moments, Sample
from archc.execution.shard import Task, Totals, collected
from archc.heads.targets import Targets
from archc.plan.graph import Head
from archc.plan.ops import last_method
from archc.plan.problem import Problem
from archc.solvers.calibration import ValidationScore

_LEAST_SPREAD = 0.02  # of a network's typical feature: one that hardly varies must not be blown up into noise
# Their filters are on one scale already. Pooling then leaves the telling ones large and the noisy ones small.
_WHITENED_METHODS = ("FWM", "EWMW", "PCAW")


class Choice(NamedTuple):
    """What validation images decided, and how well the classifier did on them, if there were any."""

    penalty: float
    sharpness: float
    width: float = 0  # of a kernel
    validation_accuracy: float | None = None
    validation_loss: float | None = None
    validation_balanced_accuracy: float | None = None
    block_weights: tuple[float, ...] = ()  # of a kernel's blocks of features, if it has several
    validation_score: float | None = None  # of numbers R², and of labels the mean average precision

    def judged(self, score: ValidationScore) -> "Choice":
        return self._replace(
            sharpness=score.sharpness,
            validation_accuracy=score.accuracy,
            validation_loss=score.loss,
            validation_balanced_accuracy=score.balanced_accuracy,
        )


@dataclass(frozen=True, kw_only=True)
class Features:
    head: Head
    targets: Targets  # by number
    groups: ndarray  # by number, of the images that are not shifted copies
    weights: ndarray  # of the same, with a mean of one
    problem: Problem
    seed: int
    threads: int
    sum: Callable[[Task], Totals]
    report: Callable[[float], None]  # hears the share of the classifier's work that is done
    kernel_storage: tuple[float, bool]  # the share of a kernel matrix to keep, and whether to spill the rest

    @cached_property
    def standardisation(self) -> tuple[ndarray, ndarray]:
        """The mean and factor that standardise each feature. Those that a mirror negates have mean zero.

        The features of a network that ends in whitened filters share one factor.
        """
        mean, square = self.sum(Moments(self.head))["moments"] / self.problem.images
        mean[sum(self.head.widths) :] = 0
        variance = np.maximum(square - mean**2, 0)
        widths = self.head.widths * self.head.sides
        typical = np.repeat([part.mean() for part in np.split(variance, np.cumsum(widths)[:-1])], widths)
        whitened = [last_method(output.layers) in _WHITENED_METHODS for output in self.head.outputs]
        variance = np.where(np.repeat(whitened * self.head.sides, widths), typical, variance)
        spread = np.sqrt(variance + _LEAST_SPREAD**2 * typical + 1e-8 * square)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-30)
        return mean.astype(np.float32), factor.astype(np.float32)

    def standardised_sample(self, rows: int, mean: ndarray, factor: ndarray) -> ndarray:
        sample = collected(self.sum(Sample(self.head, self.seed, rows / self.problem.images)), "features")
        sample -= mean
        sample *= factor
        return sample

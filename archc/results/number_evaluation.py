"""How near predicted numbers come to the true ones."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy import ndarray

from archc.heads.predictions import NumberPredictions
from archc.results.scored import Scored, mean_of_known


class TargetFigures(NamedTuple):
    target: str
    mae: float
    rmse: float
    r2: float | None  # None if all true values are the same
    baseline_mae: float  # of always answering the mean of the training images
    baseline_rmse: float
    baseline_r2: float | None
    coverage: float  # the share of true values that lie in their intervals
    interval_width: float  # the mean


def _mean_over_targets(name: str) -> Any:
    return property(lambda self: mean_of_known(getattr(each, name) for each in self.per_target))


@dataclass(frozen=True, eq=False, repr=False)
class NumberEvaluation(Scored[NumberPredictions]):
    """Each overall score is the plain mean of the targets' own."""

    task, measure, overall = "number", "mae", TargetFigures._fields[1:]

    mae, rmse, r2, baseline_mae, baseline_rmse, baseline_r2, coverage, interval_width = map(_mean_over_targets, overall)

    @property
    def truth(self) -> ndarray:
        """Images × targets."""
        assert self.split.targets is not None
        return self.split.targets

    @cached_property
    def errors(self) -> ndarray:
        """Images × targets: the answer less the truth."""
        return self.predictions.values - self.truth

    @cached_property
    def covered(self) -> ndarray:
        return (self.predictions.low <= self.truth) & (self.truth <= self.predictions.high)

    @cached_property
    def per_target(self) -> list[TargetFigures]:
        said = self.predictions
        columns = self.truth, self.errors, said.means - self.truth, self.covered, said.high - said.low
        return [
            TargetFigures(str(name), *_sizes(errors, truth), *_sizes(plain, truth), fmean(covered), fmean(widths))
            for name, truth, errors, plain, covered, widths in zip(said.names, *(c.T for c in columns), strict=True)
        ]

    @property
    def scale(self) -> float:
        return self.baseline_mae

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's, in which the images of one group count as one observation."""
        sizes, groups = np.abs(self.errors).mean(1), self.split.groups
        sums = sizes - self.mae
        sums = sums if groups is None else np.bincount(np.unique(groups, return_inverse=True)[1], sums)
        if (count := len(sums)) < 2:
            return None
        reach = float(
            scipy.special.stdtrit(count - 1, 0.975) * math.sqrt(sums @ sums * count / (count - 1)) / len(sizes)
        )
        return max(self.mae - reach, 0), self.mae + reach

    @property
    def relative_errors(self) -> ndarray:
        """Their sizes, over that of the mean's usual error on the same target."""
        return np.abs(self.errors) / np.array([each.baseline_mae or 1 for each in self.per_target])

    @property
    def mistakes(self) -> ndarray:
        """All rows of `split`, the furthest off first."""
        return np.argsort(-self.relative_errors.max(1), kind="stable")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"per_target": [each._asdict() for each in self.per_target]}


def _sizes(errors: ndarray, truth: ndarray) -> tuple[float, float, float | None]:
    """MAE, RMSE and R²."""
    squares = float(np.square(errors).mean())
    return float(np.abs(errors).mean()), math.sqrt(squares), 1 - squares / float(truth.var()) if np.ptp(truth) else None

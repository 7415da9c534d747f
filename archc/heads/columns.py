"""Targets that are columns of a table. Each is standardised, and regressed by least squares."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy import ndarray

from archc.heads.readout import Readout
from archc.heads.targets import Targets
from archc.solvers.calibration import ValidationScore


@dataclass(frozen=True, eq=False, kw_only=True)
class Columns(Targets):
    tolerance = 0.02  # what is left of the residual is an error in the answer, and not only in a margin
    whitening_floor = 40  # their signal lies along the leading axes

    table: ndarray  # images × columns, as they were given
    names: ndarray

    def take(self, rows: ndarray) -> Self:
        return replace(self, values=self.values[rows], table=self.table[rows])

    @property
    def arrays(self) -> list[ndarray]:
        return [np.array(self.task), self.values, self.table, self.names]

    @property
    def outputs(self) -> int:
        return self.truth.shape[1]

    @property
    def supervises(self) -> bool:
        return True

    @property
    def needs_scores(self) -> bool:
        return True

    @property
    def truth(self) -> ndarray:
        """The columns come first. Any others only help the readout, and choose nothing."""
        return self.standardised

    @cached_property
    def standardised(self) -> ndarray:
        centres, scales = self.standardisation
        return ((self.table - centres) / np.where(scales > 0, scales, 1)).astype(np.float32)

    def mean(self, truth: ndarray, weights: ndarray) -> ndarray:
        return (weights @ truth / weights.sum(dtype=float)).astype(np.float32)

    def centred(self, truth: ndarray, mean: ndarray) -> ndarray:
        return truth - mean

    def completed(self, outputs: ndarray) -> ndarray:
        return outputs

    def judged(self, scores: ndarray, truth: ndarray) -> ValidationScore:
        return ValidationScore(float(np.square(scores - truth)[:, : len(self.names)].mean(dtype=float)), 1)

    def loss_gradient(self, scores: ndarray, truth: ndarray) -> ndarray:
        return (scores - truth) * (np.arange(self.outputs) < len(self.names))

    @property
    @abstractmethod
    def standardisation(self) -> tuple[ndarray, ndarray]:
        """Each column's centre and scale, in float64."""

    @abstractmethod
    def readout(self, rows: ndarray, scores: ndarray, groups: ndarray, weights: ndarray) -> Readout:
        """From the scores that these rows got while they were left out. `groups` and `weights` are of all rows."""

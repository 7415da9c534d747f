"""Logistic and ridge regression on standardised features, with the penalty chosen on validation images."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from archc.execution.shard import collected
from archc.heads.classifiers import LinearClassifier
from archc.heads.columns import Columns
from archc.heads.features import Choice, Features
from archc.heads.gradient import Gradient, Member
from archc.kernels.narrow import as_vectors
from archc.language import Logit
from archc.plan.members import members
from archc.plan.sizes import LOSS_EVALUATIONS, PRECONDITIONER_RANK, sample_rows
from archc.solvers.axes import principal_axes
from archc.solvers.calibration import ValidationScore
from archc.solvers.lbfgs import Evaluation, RidgePath
from archc.solvers.search import least_on_log_scale
from archc.support.threads import blas_threads

_PENALTY_RATIO = 4.0
_MOST_PENALTY_STEPS = 7
_TRIAL_STOP, _FINAL_STOP = (1e-3, 40), (1e-4, 100)  # tolerance, and most steps


class LinearFit:
    """A point holds the weights of the standardised features, and then a row with each member's bias."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._table = features.targets.truth if isinstance(features.targets, Columns) else None
        self._logistic = isinstance(features.head.architecture.classifier, Logit) and self._table is None
        self._mean, self._factor = features.standardisation
        self._members = members(features.head, features.problem.images)
        rows = sample_rows(features.problem.images, len(self._mean))
        sample = features.standardised_sample(rows, self._mean, self._factor)
        self._axes = [principal_axes(sample[:, columns], PRECONDITIONER_RANK) for columns in self._members]
        del sample
        self._evaluations = 0
        self._with_held_out = False
        self._left_out: ndarray | None = None
        start = np.zeros((len(self._mean) + len(self._members), features.targets.outputs), np.float32)
        self._path = RidgePath(self._evaluate, start)

    def choose(self) -> Choice:
        usual = len(self._mean) / len(self._members) * (1.0 if self._logistic else 4.0)
        if not self._features.problem.validation:
            return Choice(usual / 16, 1.0 if self._logistic or self._table is not None else 6.0)
        trials: dict[float, tuple[ValidationScore, ndarray]] = {}

        def loss(penalty: float) -> float:
            self._minimise(penalty, *_TRIAL_STOP)
            trials[penalty] = self._features.targets.judged(*self._held_out), self._path.here.point
            return trials[penalty][0].loss

        penalty = least_on_log_scale(loss, usual, _PENALTY_RATIO, _MOST_PENALTY_STEPS)
        nearest = min(trials, key=lambda tried: abs(np.log(tried / penalty)))
        if nearest != next(reversed(trials)):
            self._path.move(trials[nearest][1])
        loss(penalty)
        return Choice(penalty, 1).judged(trials[penalty][0])

    def finish(self, choice: Choice) -> LinearClassifier:
        """Fit on all images, those held out included."""
        self._with_held_out = True
        self._path.move(self._path.here.point)
        self._minimise(choice.penalty, *_FINAL_STOP)
        weights, biases = self._unstandardised(
            self._path.here.point * np.float32(choice.sharpness / len(self._members))
        )
        return LinearClassifier(self._mean, weights, biases.sum(0))

    def scores_without(self, masks: list[ndarray], choice: Choice) -> tuple[ndarray, ndarray]:
        """After `finish`: numbers under the masks, and their scores from a fit without their mask or its copies."""
        numbers, scores = [], []
        for mask in masks:
            self._left_out = mask
            self._path = RidgePath(self._evaluate, np.zeros_like(self._path.here.point))  # afresh, so nothing leaks
            self._minimise(choice.penalty, *_FINAL_STOP)
            originals = self._scored < len(masks[0])
            numbers.append(self._scored[originals])
            scores.append(self._held_out[0][originals])
        return np.concatenate(numbers), np.float32(choice.sharpness) * np.vstack(scores)

    def _unstandardised(self, point: ndarray) -> tuple[ndarray, ndarray]:
        """The weights and biases for features that have only lost their mean."""
        return point[: len(self._mean)] * self._factor[:, None], point[len(self._mean) :]

    def _evaluate(self, point: ndarray) -> Evaluation:
        weights, biases = self._unstandardised(point)
        classifiers = tuple(
            Member(own.start, as_vectors(weights[own], len(weights[own])), bias - self._mean[own] @ weights[own])
            for own, bias in zip(self._members, biases, strict=True)
        )
        head, shares = self._features.head, self._features.weights
        totals = self._features.sum(
            Gradient(head, classifiers, self._logistic, self._with_held_out, shares, self._left_out, self._table)
        )
        self._scored = collected(totals, "numbers")
        self._held_out = collected(totals, "scores"), self._features.targets.truth[self._scored % len(shares)]
        self._evaluations += 1
        self._features.report(min(self._evaluations / LOSS_EVALUATIONS, 0.95))
        gradients = (
            (totals[index].T - np.outer(self._mean[own], totals["bias"][index])) * self._factor[own, None]
            for index, own in enumerate(self._members)
        )
        return Evaluation(point, float(totals["loss"]), np.vstack([*gradients, totals["bias"]], dtype=np.float32))

    def _minimise(self, penalty: float, tolerance: float, most_steps: int) -> None:
        penalties = np.zeros((len(self._path.here.point), 1), np.float32)
        penalties[: len(self._mean)] = penalty
        with blas_threads(1):  # idle BLAS threads spin, and would take the cores from the next pass over the features
            self._path.minimise(penalties, self._preconditioner(penalty), tolerance, most_steps)

    def _preconditioner(self, penalty: float) -> Callable[[ndarray], ndarray]:
        """The inverse of curvature·(each member's Gram matrix) + penalty, exact along the leading axes."""
        problem, loss = self._features.problem, self._path.here.loss / len(self._members)
        # A softmax bends by p(1 − p), which in the mean over classes falls in step with the loss.
        curvature = min(loss / 2, problem.images) / problem.classes if self._logistic else problem.images

        def divided(gradient: ndarray, variances: ndarray, axes: ndarray) -> ndarray:
            others = variances[-1] / 2 if 0 < len(variances) < len(gradient) else 0
            rest = np.float32(1 / (curvature * others + penalty))
            leading = (1 / (curvature * variances + penalty) - rest).astype(np.float32)[:, None]
            return rest * gradient + axes @ (leading * (axes.T @ gradient))

        def precondition(gradient: ndarray) -> ndarray:
            weights = (divided(gradient[own], *axes) for own, axes in zip(self._members, self._axes, strict=True))
            return np.vstack([*weights, gradient[len(self._mean) :] / np.float32(curvature + 1e-6)])

        return precondition

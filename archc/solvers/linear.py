"""Logistic and ridge regression on standardised features, with the penalty chosen on validation images."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from archc.classifiers import LinearClassifier
from archc.execution.feature_tasks import Gradient
from archc.execution.shard import collected
from archc.execution.threads import blas_threads
from archc.kernels.narrow import as_vectors
from archc.language import Logit
from archc.plan.sizes import LOSS_EVALUATIONS, PRECONDITIONER_RANK, sample_rows
from archc.solvers.axes import principal_axes
from archc.solvers.calibration import judge
from archc.solvers.features import Features
from archc.solvers.lbfgs import Evaluation, RidgePath
from archc.solvers.search import least_on_log_scale
from archc.weights import Choice, Verdict

_PENALTY_RATIO = 4.0
_MOST_PENALTY_STEPS = 7
_TRIAL_STOP, _FINAL_STOP = (1e-3, 40), (1e-4, 100)  # tolerance, and most steps


class LinearFit:
    """A point holds the weights of the standardised features, and the bias as a last row."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._logistic = isinstance(features.head.architecture.classifier, Logit)
        self._mean, self._factor = features.standardisation()
        rows = sample_rows(features.problem.images, len(self._mean))
        self._variances, self._axes = principal_axes(
            features.standardised_sample(rows, self._mean, self._factor), PRECONDITIONER_RANK
        )
        self._evaluations = 0
        self._with_held_out = False
        self._path = RidgePath(self._evaluate, np.zeros((len(self._mean) + 1, features.problem.classes), np.float32))

    def choose(self) -> Choice:
        usual = len(self._mean) * (1.0 if self._logistic else 4.0)
        if not self._features.problem.validation:
            return Choice(usual / 16, 1.0 if self._logistic else 6.0)
        trials: dict[float, tuple[Verdict, ndarray]] = {}

        def loss(penalty: float) -> float:
            self._minimise(penalty, *_TRIAL_STOP)
            trials[penalty] = judge(*self._held_out), self._path.here.point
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
        point = self._path.here.point * np.float32(choice.sharpness)
        return LinearClassifier(self._mean, point[:-1] * self._factor[:, None], point[-1])

    def _evaluate(self, point: ndarray) -> Evaluation:
        weights = point[:-1] * self._factor[:, None]
        bias = point[-1] - self._mean @ weights
        vectors = as_vectors(weights, len(weights))
        totals = self._features.sum(Gradient(self._features.head, vectors, bias, self._logistic, self._with_held_out))
        self._held_out = collected(totals, "scores"), collected(totals, "labels")
        self._evaluations += 1
        self._features.report(min(self._evaluations / LOSS_EVALUATIONS, 0.95))
        gradient = (totals["weights"].T - np.outer(self._mean, totals["bias"])) * self._factor[:, None]
        return Evaluation(point, float(totals["loss"]), np.vstack([gradient, totals["bias"]], dtype=np.float32))

    def _minimise(self, penalty: float, tolerance: float, most_steps: int) -> None:
        penalties = np.full((len(self._mean) + 1, 1), penalty, np.float32)
        penalties[-1] = 0
        with blas_threads(1):  # idle BLAS threads spin, and would take the cores from the next pass over the features
            self._path.minimise(penalties, self._preconditioner(penalty), tolerance, most_steps)

    def _preconditioner(self, penalty: float) -> Callable[[ndarray], ndarray]:
        """The inverse of curvature·(the features' Gram matrix) + penalty, exact along the leading axes."""
        problem = self._features.problem
        # A softmax bends by p(1 − p), which in the mean over classes falls in step with the loss.
        curvature = (
            min(self._path.here.loss / 2, problem.images) / problem.classes if self._logistic else problem.images
        )
        others = len(self._variances) < len(self._mean) and len(self._variances) > 0
        rest = np.float32(1 / (curvature * (self._variances[-1] / 2 if others else 0) + penalty))
        leading = (1 / (curvature * self._variances + penalty) - rest).astype(np.float32)[:, None]

        def precondition(gradient: ndarray) -> ndarray:
            weights = rest * gradient[:-1] + self._axes @ (leading * (self._axes.T @ gradient[:-1]))
            return np.vstack([weights, gradient[-1] / np.float32(curvature + 1e-6)])

        return precondition

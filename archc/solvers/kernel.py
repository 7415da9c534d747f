"""The kernel classifier: whiten partly, scale to unit length, and regress class indicators on a Gaussian kernel."""


import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.classifiers import Embedding, KernelClassifier
from archc.execution.feature_tasks import Embed
from archc.execution.shard import collected
from archc.language import Kernel
from archc.plan.sizes import KERNEL_ITERATIONS, KERNEL_TRIAL, embedding_rows
from archc.solvers.axes import principal_axes
from archc.solvers.calibration import judge
from archc.solvers.features import Features
from archc.solvers.kernel_ridge import KernelMatrix, KernelRidge
from archc.solvers.search import least_on_log_scale
from archc.weights import Choice

_WHITENING_FLOOR = 3.0  # added to the variance along each axis, so that only the strong ones are evened out
_USUAL = Choice(penalty=0.02, sharpness=8.0, width=1.5)
_LEAST_PENALTY = 0.005  # above what rounding the matrix to 16 bits can take from its eigenvalues
_TRIAL_TOLERANCE, _FINAL_TOLERANCE = 0.08, 0.04


class KernelFit:
    def __init__(self, features: Features) -> None:
        self._features = features
        self._embedding = _embedding(features)
        self._even = self._embedding.even.shape[1]
        totals = features.sum(Embed(features.head, self._embedding, lambda shard: np.ones(len(shard.labels), bool)))
        held_out = collected(totals, "held_out")
        # Shuffled, so that any run of points is a fair sample, but with the validation images last.
        order = np.lexsort((np.random.default_rng(features.seed).random(len(held_out)), held_out))
        self._points, self._labels = collected(totals, "points")[order], collected(totals, "labels")[order]
        self._training = int((~held_out).sum())
        indicators = np.eye(features.problem.classes, dtype=np.float32)[self._labels]
        self._bias = indicators.mean(0)
        self._targets = indicators - self._bias
        self._ridge: KernelRidge | None = None

    def choose(self) -> Choice:
        if self._training == len(self._points):
            return _USUAL
        choice = self._tried_on_a_few()
        self._ridge = self._ridge_for(choice)
        self._ridge.solve(self._training, _TRIAL_TOLERANCE)
        verdict = judge(self._ridge.outputs[self._training :] + self._bias, self._labels[self._training :])
        return choice.judged(verdict)

    def finish(self, choice: Choice) -> KernelClassifier:
        """Fit on all images, those held out included."""
        ridge = self._ridge or self._ridge_for(choice)
        ridge.solve(len(self._points), _FINAL_TOLERANCE)
        sharpness = np.float32(choice.sharpness)
        return KernelClassifier(
            self._embedding, self._points, choice.width, sharpness * ridge.weights, sharpness * self._bias
        )

    def _ridge_for(self, choice: Choice) -> KernelRidge:
        features = self._features
        matrix = KernelMatrix(self._points, self._even, choice.width, *features.kernel_storage, features.threads)

        def report(products: float) -> None:  # the first also computes the matrix
            features.report(min(0.15 + 0.5 * min(products, 1) + 0.35 * products / KERNEL_ITERATIONS, 0.98))

        return KernelRidge(matrix, self._targets, choice.penalty, report)

    def _tried_on_a_few(self) -> Choice:
        """The best width, then the best penalty, for a problem small enough to solve directly."""
        count, validation = min(self._training, KERNEL_TRIAL), slice(self._training, self._training + KERNEL_TRIAL)
        points = np.vstack([self._points[:count], self._points[validation]]).astype(np.float32)
        even, odd = (part @ part[:count].T for part in np.split(points, [self._even], 1))

        def loss(matrix: ndarray, penalty: float) -> float:
            square = matrix[:count].copy()
            square.flat[:: count + 1] += penalty
            factor = linalg.cho_factor(square.T, overwrite_a=True, check_finite=False)
            weights = linalg.cho_solve(factor, self._targets[:count], check_finite=False)
            return judge(matrix[count:] @ weights + self._bias, self._labels[validation]).loss

        def matrix_of(width: float) -> ndarray:
            return (np.exp(width * (even + odd - 1)) + np.exp(width * (even - odd - 1))) / 2

        width = least_on_log_scale(lambda width: loss(matrix_of(width), _USUAL.penalty), _USUAL.width, 2, 2)
        matrix = matrix_of(width)
        penalty = least_on_log_scale(lambda penalty: loss(matrix, max(penalty, _LEAST_PENALTY)), _USUAL.penalty, 4, 3)
        return Choice(max(penalty, _LEAST_PENALTY), _USUAL.sharpness, width)


def _embedding(features: Features) -> Embedding:
    head, classifier = features.head, features.head.architecture.classifier
    assert isinstance(classifier, Kernel)
    mean, factor = features.standardisation()
    sample = features.standardised_sample(embedding_rows(features.problem.images, head.features), mean, factor)

    def projection(part: slice, count: int) -> ndarray:
        if not factor[part].size:
            return np.zeros((0, 0), np.float32)
        variances, axes = principal_axes(np.ascontiguousarray(sample[:, part]), count)
        return factor[part, None] * axes / np.sqrt(variances + np.float32(_WHITENING_FLOOR))

    even = sum(head.widths)
    return Embedding(
        mean, projection(slice(even), classifier.axes), projection(slice(even, None), -(-classifier.axes // 2))
    )

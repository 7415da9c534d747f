"""The kernel classifier: whiten partly, scale to unit length, and regress class indicators on a Gaussian kernel."""

import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.classifiers import Embedding, KernelClassifier
from archc.execution.feature_tasks import Embed
from archc.execution.shard import collected
from archc.execution.threads import in_order
from archc.language import Kernel
from archc.plan.sizes import (
    KERNEL_ITERATIONS,
    KERNEL_TRIAL,
    SCORING_BLOCK,
    candidate_centres,
    embedding_rows,
)
from archc.solvers.axes import principal_axes
from archc.solvers.calibration import judge
from archc.solvers.features import Features
from archc.solvers.kernel_ridge import KernelMatrix, KernelRidge
from archc.solvers.search import least_on_log_scale
from archc.weights import Choice, Verdict

# Added to the variance along each axis, so that only those that stand well above the sample's noise are evened out.
_WHITENING_FLOOR, _NOISE_MULTIPLE = 1.5, 3.5
_ODD_WEIGHT = 0.6  # what a mirror negates is mostly pose, which says less about the class
_USUAL = Choice(penalty=0.02, sharpness=8.0, width=2.0)
_LEAST_PENALTY = 0.005  # above what rounding the matrix to 16 bits can take from its eigenvalues
_TRIAL_TOLERANCE, _FINAL_TOLERANCE = 0.15, 0.08


class KernelFit:
    """Up to its limit, all images are centres. Of more, half the centres are a fair sample and half hard cases."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._embedding = _embedding(features)
        self._even = self._embedding.even.shape[1]
        classifier, images = features.head.architecture.classifier, features.problem.images
        assert isinstance(classifier, Kernel)
        self._most = classifier.most_centres
        share = candidate_centres(images, self._most) / images
        totals = features.sum(Embed(features.head, features.seed, share, self._embedding))
        held_out = collected(totals, "held_out")
        held_out &= held_out.cumsum() <= self._most // 4
        # Shuffled, so that any run of points is a fair sample, but with the validation images last.
        order = np.lexsort((np.random.default_rng(features.seed).random(len(held_out)), held_out))
        self._points, self._labels = collected(totals, "points")[order], collected(totals, "labels")[order]
        self._held_out = int(held_out.sum())
        self._bias = (np.bincount(self._labels, minlength=features.problem.classes) / len(order)).astype(np.float32)
        self._ridge: KernelRidge | None = None

    def choose(self) -> Choice:
        if not self._held_out:
            return _USUAL
        choice = self._tried_on_a_few()
        self._ridge = self._ridge_on_centres(choice)
        self._ridge.solve(self._training, _TRIAL_TOLERANCE)
        return choice.judged(self._verdict(self._ridge.outputs[self._training :], self._labels[self._training :]))

    def finish(self, choice: Choice) -> KernelClassifier:
        """Fit on all centres, those held out included."""
        ridge = self._ridge or self._ridge_on_centres(choice)
        ridge.solve(len(self._points), _FINAL_TOLERANCE)
        return self._classifier(ridge.weights, choice)

    @property
    def _training(self) -> int:
        return len(self._points) - self._held_out

    def _targets(self, count: int) -> ndarray:
        """They sum to zero over the classes, and so do their weights, so the last class need not be solved for."""
        return (self._labels[:count, None] == np.arange(len(self._bias) - 1)) - self._bias[:-1]

    def _verdict(self, outputs: ndarray, labels: ndarray) -> Verdict:
        return judge(_with_last_class(outputs) + self._bias, labels)

    def _classifier(self, weights: ndarray, choice: Choice) -> KernelClassifier:
        factor, centres = np.float32(choice.sharpness), self._points[: len(weights)]
        weights = factor * _with_last_class(weights)
        return KernelClassifier(self._embedding, centres, choice.width, weights, factor * self._bias)

    def _ridge_on_centres(self, choice: Choice) -> KernelRidge:
        if len(self._points) > self._most:
            self._drop_easy_points(choice)
        return self._ridge_on(len(self._points), choice)

    def _ridge_on(self, count: int, choice: Choice) -> KernelRidge:
        features = self._features
        matrix = KernelMatrix(
            self._points[:count], self._even, choice.width, *features.kernel_storage, features.threads
        )

        def report(products: float) -> None:  # the first also computes the matrix
            features.report(min(0.15 + 0.5 * min(products, 1) + 0.35 * products / KERNEL_ITERATIONS, 0.98))

        return KernelRidge(matrix, self._targets(count), choice.penalty, report)

    def _drop_easy_points(self, choice: Choice) -> None:
        """Those that a classifier on the fair sample already gets right by the widest margins."""
        fair = self._most // 2
        first = self._classifier(self._ridge_on(fair, choice).solve(fair, _TRIAL_TOLERANCE), choice)
        blocks = np.split(
            self._points[fair : self._training], range(SCORING_BLOCK, self._training - fair, SCORING_BLOCK)
        )
        scores = np.vstack(
            list(in_order(lambda points: first.scores_of_points(points, 16), blocks, self._features.threads))
        )
        truth = self._labels[fair : self._training, None] == np.arange(len(self._bias))
        margins = scores[truth] - np.where(truth, -np.inf, scores).max(1)
        easy = fair + np.argsort(margins, kind="stable")[self._most - fair - self._held_out :]
        self._points, self._labels = np.delete(self._points, easy, 0), np.delete(self._labels, easy)

    def _tried_on_a_few(self) -> Choice:
        """The best width, then the best penalty, for a problem small enough to solve directly."""
        count, validation = min(self._training, KERNEL_TRIAL), slice(self._training, self._training + KERNEL_TRIAL)
        points = np.vstack([self._points[:count], self._points[validation]]).astype(np.float32)
        even, odd = (part @ part[:count].T for part in np.split(points, [self._even], 1))

        def loss(matrix: ndarray, penalty: float) -> float:
            square = matrix[:count].copy()
            square.flat[:: count + 1] += penalty
            factor = linalg.cho_factor(square.T, overwrite_a=True, check_finite=False)
            weights = linalg.cho_solve(factor, self._targets(count), check_finite=False)
            return self._verdict(matrix[count:] @ weights, self._labels[validation]).loss

        def matrix_of(width: float) -> ndarray:
            return (np.exp(width * (even + odd - 1)) + np.exp(width * (even - odd - 1))) / 2

        width = least_on_log_scale(lambda width: loss(matrix_of(width), _USUAL.penalty), _USUAL.width, 1.6, 2)
        matrix = matrix_of(width)
        penalty = least_on_log_scale(lambda penalty: loss(matrix, max(penalty, _LEAST_PENALTY)), _USUAL.penalty, 4, 3)
        return Choice(max(penalty, _LEAST_PENALTY), _USUAL.sharpness, width)


def _with_last_class(values: ndarray) -> ndarray:
    return np.hstack([values, -values.sum(1, keepdims=True)])


def _embedding(features: Features) -> Embedding:
    head, classifier = features.head, features.head.architecture.classifier
    assert isinstance(classifier, Kernel)
    mean, factor = features.standardisation()
    rows = embedding_rows(features.problem.images, head.features, classifier.axes)
    sample = features.standardised_sample(rows, mean, factor)

    def projection(part: slice, count: int) -> ndarray:
        if not factor[part].size:
            return np.zeros((0, 0), np.float32)
        variances, axes = principal_axes(np.ascontiguousarray(sample[:, part]), count)
        floor = _WHITENING_FLOOR + _NOISE_MULTIPLE * len(axes) / len(sample)
        return factor[part, None] * axes / np.sqrt(variances + np.float32(floor))

    even = sum(head.widths)
    odd = _ODD_WEIGHT * projection(slice(even, None), -(-classifier.axes // 2))
    return Embedding(mean, projection(slice(even), classifier.axes), odd)

"""The kernel classifier: whiten partly, scale to unit length, and regress class indicators on a Gaussian kernel."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.execution.shard import collected
from archc.heads.classifiers import Embedding, KernelClassifier
from archc.heads.embedding import USUAL_BLOCK_WEIGHT, Embed, fit_embedding
from archc.heads.features import Choice, Features
from archc.kernels.similarity import dot_products, gaussian
from archc.language import Kernel
from archc.plan.sizes import KERNEL_ITERATIONS, KERNEL_TRIAL, SCORING_BLOCK, candidate_centres
from archc.solvers.calibration import ValidationScore
from archc.solvers.kernel_ridge import KernelMatrix, KernelRidge
from archc.solvers.search import least_on_log_scale
from archc.solvers.windows import unit_rows
from archc.support.threads import in_order

_USUAL = Choice(penalty=0.02, sharpness=8.0, width=2.0)
_FIRST_BLOCK_WEIGHT = 0.03  # to search from
_BLOCK_TRIAL = 600  # training and validation images on which the blocks' weights are tried
_LEAST_PENALTY = 0.005  # above what rounding the matrix to 16 bits can take from its eigenvalues
_TRIAL_TOLERANCE, _FINAL_TOLERANCE = 0.15, 0.08


class KernelFit:
    """Up to its limit, all images are centres. Of more, half the centres are a fair sample and half hard cases."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._embedding, self._blocks = fit_embedding(features)
        self._usual = _USUAL._replace(block_weights=(USUAL_BLOCK_WEIGHT,) * max(features.head.blocks))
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
        self._numbers = collected(totals, "numbers")[order]
        self._fair = np.ones(len(order), bool)  # whether a point is there whatever its scores are
        self._held_out = int(held_out.sum())
        self._bias = (np.bincount(self._labels, minlength=features.problem.classes) / len(order)).astype(np.float32)
        self._ridge: KernelRidge | None = None

    def choose(self) -> Choice:
        if not self._held_out:
            return self._usual
        choice = self._tried_on_a_few()
        self._ridge = self._ridge_on_centres(choice)
        self._ridge.solve(self._training, _TRIAL_TOLERANCE)
        return choice.judged(self._score(self._ridge.outputs[self._training :], self._labels[self._training :]))

    def finish(self, choice: Choice) -> KernelClassifier:
        """Fit on all centres, those held out included."""
        self._ridge = self._ridge or self._ridge_on_centres(choice)
        return self._classifier(self._ridge.solve(len(self._points), _FINAL_TOLERANCE), choice)

    def scores_without(self, mask: ndarray, choice: Choice) -> tuple[ndarray, ndarray]:
        """After `finish`: numbers under the mask, and their scores from a fit without them or their shifted copies."""
        assert self._ridge is not None
        left_out = mask[self._numbers % len(mask)]
        scores = self._features.targets.completed(self._ridge.outputs_without(left_out, _FINAL_TOLERANCE)) + self._bias
        wanted = (self._fair & (self._numbers < len(mask)))[left_out]
        return self._numbers[left_out][wanted], np.float32(choice.sharpness) * scores[wanted]

    @property
    def _training(self) -> int:
        return len(self._points) - self._held_out

    def _targets(self, count: int) -> ndarray:
        return self._features.targets.matrix(self._labels[:count]) - self._bias[:-1]

    def _score(self, outputs: ndarray, labels: ndarray) -> ValidationScore:
        return self._features.targets.judged(self._features.targets.completed(outputs) + self._bias, labels)

    def _classifier(self, weights: ndarray, choice: Choice) -> KernelClassifier:
        factor, centres = np.float32(choice.sharpness), self._points[: len(weights)]
        weights = factor * self._features.targets.completed(weights)
        return KernelClassifier(self._embedding, centres, choice.width, weights, factor * self._bias)

    def _ridge_on_centres(self, choice: Choice) -> KernelRidge:
        if choice.block_weights != self._usual.block_weights:
            self._weigh_blocks(choice)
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
        self._fair[fair : self._training] = ~np.isin(self._labels[fair : self._training], self._labels[easy])
        self._points, self._labels, self._numbers, self._fair = (
            np.delete(column, easy, 0) for column in (self._points, self._labels, self._numbers, self._fair)
        )

    def _tried_on_a_few(self) -> Choice:
        """The best weight of each block, then width, then penalty, for a problem small enough to solve directly."""
        count, validation = min(self._training, KERNEL_TRIAL), slice(self._training, self._training + KERNEL_TRIAL)
        points = np.vstack([self._points[:count], self._points[validation]]).astype(np.float32)

        def loss(matrix: ndarray, penalty: float) -> float:
            size = matrix.shape[1]
            square = matrix[:size].copy()
            square.flat[:: size + 1] += penalty
            factor = linalg.cho_factor(square.T, overwrite_a=True, check_finite=False)
            weights = linalg.cho_solve(factor, self._targets(size), check_finite=False)
            return self._score(matrix[size:] @ weights, self._labels[validation][: len(matrix) - size]).loss

        fewer = min(count, _BLOCK_TRIAL)
        few, weights = np.vstack([points[:fewer], points[count:][:_BLOCK_TRIAL]]), list(self._usual.block_weights)

        def block_loss(block: int, weight: float) -> float:
            weighed = unit_rows(few * self._factors((*weights[:block], weight, *weights[block + 1 :])))
            return loss(gaussian(_USUAL.width, *dot_products(weighed, weighed[:fewer], self._even)), _USUAL.penalty)

        for block in range(len(weights)):
            weights[block] = least_on_log_scale(partial(block_loss, block), _FIRST_BLOCK_WEIGHT, 6, 3)
        if weights:
            points = unit_rows(points * self._factors(weights))
        even, odd = dot_products(points, points[:count], self._even)
        width = least_on_log_scale(lambda w: loss(gaussian(w, even, odd), _USUAL.penalty), _USUAL.width, 1.6, 2)
        matrix = gaussian(width, even, odd)
        penalty = least_on_log_scale(lambda penalty: loss(matrix, max(penalty, _LEAST_PENALTY)), _USUAL.penalty, 4, 3)
        return Choice(max(penalty, _LEAST_PENALTY), _USUAL.sharpness, width, block_weights=tuple(weights))

    def _factors(self, block_weights: Sequence[float]) -> ndarray:
        """For each axis. The points were made with the usual weights."""
        return np.sqrt(np.r_[1, np.divide(block_weights, USUAL_BLOCK_WEIGHT)], dtype=np.float32)[self._blocks]

    def _weigh_blocks(self, choice: Choice) -> None:
        factors, embedding = self._factors(choice.block_weights), self._embedding
        even, odd = np.split(factors, [self._even])
        self._embedding = Embedding(embedding.mean, embedding.even * even, embedding.odd * odd)

        def weigh(points: ndarray) -> None:
            points[:] = unit_rows(points * factors)

        blocks = np.split(self._points, range(SCORING_BLOCK, len(self._points), SCORING_BLOCK))
        for _ in in_order(weigh, blocks, self._features.threads):
            pass

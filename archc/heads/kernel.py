"""The kernel classifier: whiten partly, scale to unit length, and regress the targets on a Gaussian kernel."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy import ndarray

from archc.execution.shard import collected
from archc.heads.classifiers import Embedding, KernelClassifier
from archc.heads.columns import Columns
from archc.heads.embedding import Embed, fit_embedding
from archc.heads.features import Choice, Features
from archc.heads.kernel_choice import KernelChooser, Points
from archc.language import Kernel
from archc.plan.sizes import KERNEL_ITERATIONS, SCORING_BLOCK, candidate_centres
from archc.solvers.direct_ridge import MOST_DIRECT_POINTS, DirectRidge, ExtendedRidge
from archc.solvers.kernel_ridge import KernelMatrix, KernelRidge
from archc.solvers.windows import unit_rows
from archc.support.threads import in_order

_TRIAL_TOLERANCE = 0.15
_LEAST_PENALTY_FOR_A_POINT = 5e-6  # with less, conjugate gradients in float32 stall short of a number's tolerance


class KernelFit:
    """Up to its limit, all images are centres. Of more, a fair sample is; for classes, half are hard cases."""

    def __init__(self, features: Features, embedded: tuple[Embedding, Points] | None = None) -> None:
        classifier = features.head.architecture.classifier
        assert isinstance(classifier, Kernel)
        self._features, self._most = features, classifier.most_centres
        self._embedding, self._points = embedded or self._embedded()
        self._chooser = self._new_chooser()
        self._blocks = _block_of_axes(self._embedding)  # before any is dropped
        self._weighed = False
        self.most_direct = MOST_DIRECT_POINTS
        self.known_root: ndarray | None = None  # the `inverse_root` of another fit, as far as its points were the same
        self._ridge: DirectRidge | KernelRidge | None = None

    @property
    def centres(self) -> ndarray:
        """After `finish`: their numbers."""
        return self._points.numbers

    @property
    def is_direct(self) -> bool:
        """Whether all points are centres, and few enough for exact solutions."""
        return len(self._points) <= min(self._most, self.most_direct)

    @property
    def inverse_root(self) -> ndarray | None:
        """After a direct `finish`."""
        return self._ridge.inverse_root if isinstance(self._ridge, DirectRidge) else None

    def part(self, mask: ndarray) -> "KernelFit":
        """A fit on the images under this mask of numbers, and their copies."""
        points = self._points if mask.all() else self._points.take(mask[self._points.numbers % len(mask)])
        part = KernelFit(replace(self._features, report=lambda _: None), (self._embedding, points))
        part._weighed = self._weighed
        return part

    def choose(self) -> Choice:
        choice = self._chooser.by_leaving_out()
        self._weigh_blocks(choice)
        if choice.validation_loss is not None or self._points.training == len(self._points):
            return choice
        choice = self._chooser.on_validation(choice)
        self._ridge = self._ridge_on_centres(choice)
        training = self._points.training
        self._ridge.solve(training, _TRIAL_TOLERANCE)
        return choice.judged(self._chooser.judged(self._ridge.later_outputs, self._points.truth[training:]))

    def finish(self, choice: Choice) -> KernelClassifier:
        """Fit on all centres, those held out included."""
        self._weigh_blocks(choice)
        self._ridge = self._ridge or self._ridge_on_centres(choice)
        return self._classifier(self._ridge.solve(len(self._points), self._features.targets.tolerance), choice)

    def scores_without(self, masks: list[ndarray], choice: Choice) -> tuple[ndarray, ndarray]:
        """After `finish`: numbers under the masks, and their scores from a fit without their mask or its copies.

        A direct solution leaves out only each one's group.
        """
        assert self._ridge is not None
        numbers, groups = self._points.numbers, self._features.groups
        originals, wanted = numbers % len(groups), self._points.fair & (numbers < len(groups))
        parts = [mask[originals] for mask in masks]
        wanted &= np.any(parts, 0)
        if isinstance(self._ridge, DirectRidge):
            outputs = self._ridge.outputs_without(groups[originals], wanted)
        else:
            outputs, targets = np.zeros_like(self._ridge.weights), self._features.targets
            for part in parts:
                outputs[part] = self._ridge.outputs_without(part, targets.tolerance, isinstance(targets, Columns))
            outputs = outputs[wanted]
        return numbers[wanted], np.float32(choice.sharpness) * self._chooser.scores(outputs)

    def scores_of_others(self, whole: "KernelFit", mask: ndarray, choice: Choice) -> tuple[ndarray, ndarray]:
        """Finishes a part of the whole, and gives numbers under the mask, which lie outside it, and their scores."""
        points = whole._points.take(np.isin(whole._points.numbers, np.flatnonzero(mask)))
        vectors = points.vectors if whole._weighed else self._weighed_vectors(points.vectors, choice)
        return points.numbers, self._scores_of(self.finish(choice), vectors)

    def _scores_of(self, classifier: KernelClassifier, vectors: ndarray) -> ndarray:
        blocks = np.split(vectors, range(SCORING_BLOCK, len(vectors), SCORING_BLOCK))
        return np.vstack(list(in_order(partial(classifier.scores_of_points, bits=16), blocks, self._features.threads)))

    def _weighed_vectors(self, vectors: ndarray, choice: Choice) -> ndarray:
        """Vectors of the embedding before any choice, as that after it would give them."""
        if not choice.block_weights:
            return vectors
        factors = np.sqrt(choice.block_weights, dtype=np.float32)[self._blocks]
        result = np.empty((len(vectors), np.count_nonzero(factors)), np.float16)

        def weigh(start: int) -> None:
            rows = slice(start, start + SCORING_BLOCK)
            result[rows] = unit_rows(vectors[rows].compress(factors > 0, 1) * factors[factors > 0])

        for _ in in_order(weigh, range(0, len(vectors), SCORING_BLOCK), self._features.threads):
            pass
        return result

    def _embedded(self) -> tuple[Embedding, Points]:
        features, embedding = self._features, fit_embedding(self._features)
        share = candidate_centres(features.problem.images, self._most) / features.problem.images
        totals = features.sum(Embed(features.head, features.seed, share, embedding))
        held_out = collected(totals, "held_out")
        held_out &= held_out.cumsum() <= self._most // 4
        order = np.lexsort((np.random.default_rng(features.seed).random(len(held_out)), held_out))
        vectors, numbers = collected(totals, "points"), collected(totals, "numbers")
        truth = features.targets.truth[numbers % len(features.groups)]
        return embedding, Points(vectors, truth, numbers, held_out, np.ones_like(held_out)).take(order)

    def _new_chooser(self) -> KernelChooser:
        return KernelChooser(self._features, self._points, self._embedding.even_axes, _block_of_axes(self._embedding))

    def _weigh_blocks(self, choice: Choice) -> None:
        if choice.block_weights and not self._weighed:
            self._weighed = True
            self._points = replace(self._points, vectors=self._weighed_vectors(self._points.vectors, choice))
            self._embedding = self._embedding.scaled(np.sqrt(choice.block_weights, dtype=np.float32))
            self._chooser = self._new_chooser()

    def _classifier(self, weights: ndarray, choice: Choice) -> KernelClassifier:
        factor, centres = np.float32(choice.sharpness), self._points.vectors[: len(weights)]
        weights = factor * self._features.targets.completed(weights)
        return KernelClassifier(self._embedding, centres, choice.width, weights, factor * self._chooser.bias)

    def _ridge_on_centres(self, choice: Choice) -> DirectRidge | KernelRidge:
        if len(self._points) > self._most:
            self._points = self._points.take(np.delete(np.arange(len(self._points)), self._spare_points(choice)))
            self._chooser.points = self._points  # so that the dropped ones are freed
        return self._ridge_on(len(self._points), choice)

    def _ridge_on(self, count: int, choice: Choice) -> DirectRidge | KernelRidge:
        features, kernel = self._features, (self._points.vectors[:count], self._embedding.even_axes, choice.width)
        targets = self._chooser.targets(self._points.truth[:count])
        is_iterative = count > self.most_direct and isinstance(features.targets, Columns)
        penalty = max(choice.penalty, is_iterative * _LEAST_PENALTY_FOR_A_POINT * count)
        penalties = self._chooser.penalties(penalty, self._points)[:count]
        if self.known_root is not None:
            return ExtendedRidge(self.known_root, *kernel, targets, penalties, features.threads)
        if count <= self.most_direct:
            return DirectRidge(*kernel, targets, penalties, features.threads)

        def report(products: float) -> None:  # the first also computes the matrix
            features.report(min(0.15 + 0.5 * min(products, 1) + 0.35 * products / KERNEL_ITERATIONS, 0.98))

        return KernelRidge(
            KernelMatrix(*kernel, *features.kernel_storage, features.threads), targets, penalties, report
        )

    def _spare_points(self, choice: Choice) -> ndarray:
        """Those that a classifier on the fair sample already gets right by the widest margins."""
        points, fair = self._points, self._most // 2
        if isinstance(self._features.targets, Columns):  # a regression on its worst residuals would learn the noise
            return np.arange(self._most - int(points.held_out.sum()), points.training)
        others = slice(fair, points.training)
        first = self._classifier(self._ridge_on(fair, choice).solve(fair, _TRIAL_TOLERANCE), choice)
        scores = self._scores_of(first, points.vectors[others])
        truth = points.truth[others, None] == np.arange(scores.shape[1])
        margins = scores[truth] - np.where(truth, -np.inf, scores).max(1)
        easy = fair + np.argsort(margins, kind="stable")[self._most - fair - int(points.held_out.sum()) :]
        points.fair[others] = ~np.isin(points.truth[others], points.truth[easy])
        return easy


def _block_of_axes(embedding: Embedding) -> ndarray:
    sides = embedding.even, embedding.odd
    return np.array([block for side in sides for block, axes in enumerate(side) for _ in range(axes.shape[1])], np.intp)

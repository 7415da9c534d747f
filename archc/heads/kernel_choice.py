"""A kernel's block weights, width and penalty, chosen on a problem small enough to solve directly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.data import stratified_sample
from archc.heads.columns import Columns
from archc.heads.features import Choice, Features
from archc.kernels.similarity import dot_products, gaussian
from archc.language import Blend
from archc.plan.sizes import KERNEL_TRIAL, weighing_rows
from archc.solvers.blending import Blending
from archc.solvers.calibration import ValidationScore
from archc.solvers.search import least_on_log_scale

_USUAL, _USUAL_BLEND = Choice(penalty=0.02, sharpness=8.0, width=2.0), Choice(penalty=0.03, sharpness=8.0, width=1.0)
_USUAL_FOR_COLUMNS = Choice(penalty=0.1, sharpness=1, width=2.0)
_LEAST_PENALTY = 0.005  # above what rounding the matrix to 16 bits can take from its eigenvalues
_PENALTY_RANGE = (1e-3, 1e9)  # of single points, so that float32 can still factor the matrix
_SUMMARY_WEIGHT = 0.1  # in a Kernel, of a block that sums up a whole map, before any step
_IMAGES_OF_A_RARE_CLASS = 12
_FEWEST_GROUPS = 6  # that leave-one-out can judge by


@dataclass(frozen=True, eq=False)
class Points:
    """Embedded images, shuffled so that any run is a fair sample, but with the validation images last."""

    vectors: ndarray  # float16
    truth: ndarray  # as the targets have it
    numbers: ndarray
    held_out: ndarray
    fair: ndarray  # whether a point is there whatever its scores are

    def take(self, rows: ndarray) -> "Points":
        return Points(*(column[rows] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def training(self) -> int:
        return len(self) - int(self.held_out.sum())


class KernelChooser:
    def __init__(self, features: Features, points: Points, even: int, blocks: ndarray) -> None:
        """`blocks` has each axis's block."""
        self._features, self.points, self._even, self._blocks = features, points, even, blocks
        self._blends = isinstance(features.head.architecture.classifier, Blend)
        self.bias = features.targets.mean(points.truth, self._weights(points))

    def penalties(self, penalty: float, points: Points) -> ndarray:
        """A point that counts twice has half the penalty."""
        return np.clip(penalty / self._weights(points), *_PENALTY_RANGE)

    def targets(self, truth: ndarray) -> ndarray:
        return self._features.targets.centred(truth, self.bias)

    def scores(self, outputs: ndarray) -> ndarray:
        return self._features.targets.completed(outputs) + self.bias

    def judged(self, outputs: ndarray, truth: ndarray) -> ValidationScore:
        return self._features.targets.judged(self.scores(outputs), truth)

    def by_leaving_out(self) -> Choice:
        """The blocks' weights; and for a Blend all else too, with its score if no image was left over."""
        head, choice = self._features.head, _USUAL_BLEND if self._blends else _USUAL
        if isinstance(self._features.targets, Columns):
            choice = _USUAL_FOR_COLUMNS
        weights = np.ones(len(head.blocks))
        if not self._blends:
            weights[np.array(head.blocks) < max(head.blocks)] = _SUMMARY_WEIGHT
        choice = choice._replace(block_weights=tuple(weights / weights.sum()) if len(weights) > 1 else ())
        few = self._few() if self._blends or choice.block_weights else None
        if few is None:
            return choice
        vectors, groups = few.vectors.astype(np.float32), self._features.groups[few.numbers]
        blending = Blending(vectors, self._even, self._blocks, len(weights), self.targets(few.truth), groups)
        if choice.block_weights:
            weights = blending.weights(
                weights, choice.width, self.penalties(choice.penalty, few),
                lambda outputs: self._features.targets.loss_gradient(self.scores(outputs), few.truth),
            )  # fmt: skip
            choice = choice._replace(block_weights=tuple(weights.tolist()))
        if not self._blends:
            return choice

        @cache
        def score(width: float, penalty: float) -> ValidationScore:
            return self.judged(blending.fit(weights, width, self.penalties(penalty, few)).outputs, few.truth)

        choice = _searched(choice, lambda width, penalty: score(width, penalty).loss, 2.5)
        return choice.judged(score(choice.width, choice.penalty)) if len(few) == len(self.points) else choice

    def on_validation(self, choice: Choice) -> Choice:
        """The width and the penalty, for points whose blocks have their weights."""
        points, training = self.points, self.points.training
        if self._blends or training == len(points):
            return choice
        count, validation = min(training, KERNEL_TRIAL), slice(training, training + KERNEL_TRIAL)
        vectors = np.vstack([points.vectors[:count], points.vectors[validation]]).astype(np.float32)
        dots, targets = dot_products(vectors, vectors[:count], self._even), self.targets(points.truth[:count])
        matrix_of = lru_cache(1)(lambda width: gaussian(width, *dots))

        def loss(width: float, penalty: float) -> float:
            square = matrix_of(width)[:count].copy()
            square.flat[:: count + 1] += self.penalties(penalty, points)[:count]
            factor = linalg.cho_factor(square.T, overwrite_a=True, check_finite=False)
            weights = linalg.cho_solve(factor, targets, check_finite=False)
            return self.judged(matrix_of(width)[count:] @ weights, points.truth[validation]).loss

        return _searched(choice, loss, 1.6)

    def _weights(self, points: Points) -> ndarray:
        return self._features.weights[points.numbers % len(self._features.weights)]

    def _few(self) -> Points | None:
        originals = np.flatnonzero(self.points.numbers < len(self._features.groups))
        classes = self._features.targets.values
        count, values = weighing_rows(len(originals), self._blends), classes[self.points.numbers[originals]]
        if count >= len(np.unique(values)):
            originals = originals[stratified_sample(values, count, self._features.seed, _IMAGES_OF_A_RARE_CLASS)]
        few = self.points.take(originals[:count])
        return few if len(np.unique(self._features.groups[few.numbers])) >= _FEWEST_GROUPS else None


def _searched(start: Choice, loss: Callable[[float, float], float], ratio: float) -> Choice:
    width = least_on_log_scale(lambda width: loss(width, start.penalty), start.width, ratio, 2)
    penalty = least_on_log_scale(lambda penalty: loss(width, max(penalty, _LEAST_PENALTY)), start.penalty, 4, 3)
    return start._replace(width=width, penalty=max(penalty, _LEAST_PENALTY))

"""Turns a preset into a string for the data at hand: a trial on few images decides whether mirrors and shifts help."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from archc.data import Images
from archc.errors import BudgetError
from archc.execution.shifting import Shifting
from archc.fitting.context import FitContext
from archc.fitting.training_set import TrainingSet
from archc.heads.classifiers import KernelClassifier
from archc.heads.columns import Columns
from archc.kernels.similarity import dot_products, gaussian
from archc.language import Architecture, Shape
from archc.model.model import Model
from archc.runtimes.local import LocalRuntime
from archc.solvers.calibration import judge
from archc.solvers.leave_out import LeaveOut
from archc.support.progress import Progress
from archc.workflows.driver import fit_together
from archc.workflows.presets import Preset

TRIAL_IMAGES, _MOST_TRIAL_IMAGES = 1200, 4000
_IMAGES_OF_A_RARE_CLASS = 12
_BENEFIT_OF_DOUBT = 1.02  # where the trial cannot tell, Flip and Shift gain more often than they lose
_PASSING_SHARE = 0.4  # of a class's own score: images that gain so much of it by a move now pass for that class
_LEAST_OWN_SCORE = 0.15  # stands in for that of a class with too few images to have one
_SIGNIFICANCE = 5  # standard errors; there are many pairs of classes
_NOTABLE_LOSS, _COLUMN_SIGNIFICANCE = 0.1, 3  # of a number's or a label's squared error; and standard errors


@dataclass(frozen=True)
class PresetChoice:
    preset: Preset
    training: TrainingSet
    context: FitContext

    def architecture(self) -> Architecture:
        problem, (runtime, settings, progress, *_) = self.training.problem(), self.context
        plain, count = self._string(False, False), max(TRIAL_IMAGES, 3 * problem.classes)
        if (
            not self.preset.may_flip
            or not problem.validation
            or not plain.branches[0].layers
            or count > _MOST_TRIAL_IMAGES
        ):
            return plain
        trial = self.training.sample(count, _IMAGES_OF_A_RARE_CLASS, settings.seed, runtime)
        fast = Preset("fast", size_is_given=self.preset.size_is_given).architecture(problem.shape, len(trial.images))
        quiet = self.context._replace(
            settings=replace(settings, cache=False), progress=Progress(), runtime=LocalRuntime(settings.threads)
        )

        def fitted(architecture: Architecture) -> Model:
            ((model,),) = fit_together([architecture], trial, quiet)
            return model

        progress.note("trying whether mirrored images keep their class")
        symmetries = (_OfColumns if isinstance(trial.targets, Columns) else _OfClasses)(fitted(fast), trial)
        flip, shift = symmetries.mirror_helps(), False
        if self.preset.may_shift and not symmetries.shift_confuses(settings.seed):
            progress.note("trying whether shifted images do")
            without, shifted = (fitted(replace(fast, flip=flip, shifts=n)).choice.validation_loss or 0 for n in (0, 1))
            shift = shifted < _BENEFIT_OF_DOUBT * without
        return self._string(flip, shift)

    @contextmanager
    def refusing_once(self, test: Images | None) -> Iterator[None]:
        """A refusal asks for enough memory for whatever the trial may choose."""
        try:
            yield
        except BudgetError as first:
            refusals = [first]
            for flip in (False, True):
                try:
                    self.context.plan_alone(self._string(flip, True), self.training.problem(test))
                except BudgetError as other:
                    refusals.append(other)
            raise max(refusals, key=lambda refusal: refusal.needed) from None

    def _string(self, flip: bool, shift: bool) -> Architecture:
        shape, images = Shape(*self.training.images.shape[1:]), len(self.training.images)
        return self.preset.architecture(shape, images, flip, shift)


class _Symmetries:
    """Judged on a Flip model's features, by classifiers that leave out each image's group in turn."""

    def __init__(self, model: Model, trial: TrainingSet, truth: ndarray) -> None:
        assert isinstance(model.classifier, KernelClassifier)
        self._model, self._embedding, self._trial = model, model.classifier.embedding, trial
        self._width, self._even = model.choice.width, self._embedding.even_axes
        self._truth = truth.astype(np.float32)
        self._shares = self._truth.mean(0)
        self._points = self._embedded(trial.images)
        self._dots = dot_products(self._points, self._points, self._even)
        self._plain = self._fit(gaussian(self._width, np.add(*self._dots)))

    def _embedded(self, images: Images) -> ndarray:
        return self._embedding(self._model.extractor(16).features(images, self._model.settings.cores), 16)

    def _fit(self, matrix: ndarray) -> LeaveOut:
        return LeaveOut(matrix, self._truth - self._shares, self._model.choice.penalty, self._trial.groups)


class _OfColumns(_Symmetries):
    def __init__(self, model: Model, trial: TrainingSet) -> None:
        super().__init__(model, trial, trial.targets.truth)

    def mirror_helps(self) -> bool:
        """Not if it harms any one column, as it does an angle. The mean loss of many would not notice."""
        fits = self._plain, self._fit(gaussian(self._width, *self._dots))
        plain, flipped = (np.square(fit.outputs + self._shares - self._truth) for fit in fits)
        losses = flipped - plain
        limits = np.maximum(_NOTABLE_LOSS * plain.mean(0), _COLUMN_SIGNIFICANCE * losses.std(0) / len(losses) ** 0.5)
        return bool(flipped.mean() < _BENEFIT_OF_DOUBT * plain.mean() and (losses.mean(0) <= limits).all())

    def shift_confuses(self, seed: int) -> bool:
        """The validation loss is left to tell."""
        return False


class _OfClasses(_Symmetries):
    def __init__(self, model: Model, trial: TrainingSet) -> None:
        super().__init__(model, trial, trial.targets.values[:, None] == np.arange(trial.targets.outputs))

    def mirror_helps(self) -> bool:
        if self._confuses(gaussian(self._width, np.subtract(*self._dots))):
            return False
        fits = self._plain, self._fit(gaussian(self._width, *self._dots))
        plain, flipped = (judge(fit.outputs + self._shares, self._trial.targets.values).loss for fit in fits)
        return flipped < _BENEFIT_OF_DOUBT * plain

    def shift_confuses(self, seed: int) -> bool:
        count = len(self._points)
        moved = Shifting(range(count, 2 * count), seed).applied(self._trial.images, count + self._trial.numbers)
        return self._confuses(gaussian(self._width, self._embedded(moved) @ self._points.T))

    def _confuses(self, moved: ndarray) -> bool:
        """Whether some class's images, once moved, pass for another's. The mean loss would not notice a rare one."""
        sizes, gains = self._truth.sum(0)[:, None], self._plain.outputs_at(moved) - self._plain.outputs
        mean_gains = self._truth.T @ gains / sizes  # from each class, to each class
        own = np.maximum((self._truth * self._plain.outputs).sum(0) / sizes[:, 0], _LEAST_OWN_SCORE)
        # The noise in a class's gains is read from the images of all third classes.
        squares = self._truth.T @ np.square(gains)
        thirds = np.maximum(len(gains) - sizes - sizes.T, 1)
        errors = np.sqrt(np.maximum(squares.sum(0) - squares - squares.diagonal(), 0) / thirds / sizes)
        np.fill_diagonal(mean_gains, 0)
        return bool(((mean_gains > _PASSING_SHARE * own) & (mean_gains > _SIGNIFICANCE * errors)).any())

"""One choice of training images and seed, and the fits that make its result."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray

from archc.data import Dataset, Preprocessing, Split, encode_labels
from archc.data.arrays import format_shape
from archc.data.grouping import GroupedSplit, RepeatShots, grouped, with_repeats_of
from archc.data.images import concatenate, resident_bytes
from archc.data.outer_folds import cross_validates, outer_folds
from archc.errors import DataError
from archc.fitting.context import FitContext
from archc.fitting.training_set import TrainingSet
from archc.heads.targets import ClassLabels, balances
from archc.language import Architecture
from archc.model.model import Predictions, predict_together
from archc.results.evaluation import Evaluation
from archc.results.result import Result
from archc.runtimes.protocol import Runtime
from archc.support.progress import progress_for
from archc.support.settings import Settings
from archc.workflows.driver import fit_together
from archc.workflows.preset_choice import PresetChoice
from archc.workflows.presets import Recipe


@dataclass(frozen=True)
class Trial:
    name: str
    dataset: Dataset  # for its test and unlabelled images
    splits: Sequence[GroupedSplit]  # the training split, and any validation split
    preprocessing: Preprocessing
    balanced: bool
    context: FitContext

    @classmethod
    def of(
        cls, name: str, dataset: Dataset, class_weight: str | None, runtime: Runtime, settings: Settings, progress: bool
    ) -> "Trial":
        """Test images have no part in the grouping of repeat shots, so they cannot change a model."""
        train, validation = dataset.train, dataset.validation
        parts = {
            "training": train.images,
            "validation": validation.images if validation else None,
            "unlabelled": dataset.unlabeled,
        }
        for part, images in parts.items():
            if images is not None and images.shape[1:] != train.images.shape[1:]:
                sizes = format_shape(images.shape[1:]), format_shape(train.images.shape[1:])
                raise DataError("the {} images are {}, but the training images are {}".format(part, *sizes))
        balanced = balances(class_weight, train.labels)
        held = sum(resident_bytes(images) for images in (*parts.values(), dataset.test_images) if images is not None)
        context = FitContext(runtime, settings, progress_for(progress), runtime.budget(settings, held))
        splits = grouped([train, validation] if validation else [train], runtime.scan, settings.cores)
        preprocessing = dataset.preprocessing or Preprocessing.like(
            concatenate([s.images for s in splits]), runtime.scan
        )
        return cls(name, dataset, splits, preprocessing, balanced, context)

    def training_set(self, has_labels: bool = True) -> TrainingSet:
        names = np.concatenate([split.labels for split in self.splits])
        labels = encode_labels(names, len(names)) if has_labels else (names, names[:1])
        more = {"preprocessing": self.preprocessing, "unlabeled": self.dataset.unlabeled}
        return TrainingSet.of(self.splits, ClassLabels(*labels, self.balanced), self.context.settings.seed, **more)

    def results(self, architectures: Sequence[Architecture], training: TrainingSet) -> Iterator[Result]:
        """As they are finished. A result's `seconds` is the time of the stages that it needed, shared or not."""
        (runtime, _, progress, _), test = self.context, self.dataset.test
        if self.name:
            progress.note(self.name)
        for models in fit_together(architectures, training, self.context, self.dataset.test_images):
            results = [Result.of(model, RepeatShots.among(self.splits), self.balanced) for model in models]
            if test:
                start = time.perf_counter()
                # Files were read as the training images were, but arrays may have any shape and scale.
                images = test.images if self.dataset.preprocessing else models[0].checked(test.images, runtime)
                predictions = predict_together(models, images, runtime, progress.update)
                evaluations = [Evaluation(self._test[0], each, "test", self._test[1]) for each in predictions]
                seconds = time.perf_counter() - start
                results = [r.scored(e).with_stage("test", seconds) for r, e in zip(results, evaluations, strict=True)]
            yield from results

    def run(self, recipe: Recipe, has_labels: bool = True) -> Result:
        """One fit, with all that a preset chooses."""
        training, start = self.training_set(has_labels), time.perf_counter()
        if isinstance(recipe, Architecture):
            (result,) = self.results([recipe], training)
            return result
        preset = PresetChoice(recipe, training, self.context, shrinks=not self.dataset.size_is_given)
        with preset.refusing_once(self.dataset.test_images):
            architecture, seconds = preset.architecture(), time.perf_counter() - start
            self.context.progress.note(f"the {recipe} preset chose {architecture}")
            (result,) = self.results([architecture], training)
        return result.with_stage("preset", seconds)

    def run_without_test(self, recipe: Recipe) -> Result:
        """A fit on all images, with the score of fits that each left some out. A preset chooses anew in each."""
        train = self.splits[0]
        result = replace(self, name=f"fitting on all {len(train):,} images").run(recipe)
        start, folds, predictions = time.perf_counter(), outer_folds(self.splits, self.context.settings.seed), []
        for number, (splits, scored) in enumerate(folds, 1):
            name = f"no test split: fit {number} of {len(folds)} leaves out {len(scored):,} images to score on"
            # The folds share one scale, which a fold of dark images must not seem to contradict.
            dataset = replace(self.dataset, test=train.take(scored), preprocessing=self.preprocessing)
            evaluation = replace(self, name=name, dataset=dataset, splits=splits).run(recipe).evaluation
            assert evaluation is not None
            predictions.append(evaluation.predictions)
        if not folds:
            return result
        split = train.take(np.concatenate([fold.scored for fold in folds]))
        scored_on = "cross-validation" if cross_validates(train) else "held-out"
        evaluation = Evaluation(split, Predictions.joined(predictions), scored_on, np.zeros(len(split), bool))
        return result.scored(evaluation).with_stage(scored_on, time.perf_counter() - start)

    @cached_property
    def _test(self) -> tuple[Split, ndarray]:
        """With its groups, and a mask of the images that repeat one of the fit."""
        test = self.dataset.test
        assert test
        if isinstance(test, GroupedSplit):  # it was split off in whole groups
            return test, np.zeros(len(test), bool)
        seen = np.concatenate([split.fingerprints["content"] for split in self.splits])
        return with_repeats_of(seen, test, self.splits, self.context.runtime.scan, self.context.settings.cores)

"""One choice of training images and seed, and the fits that make its result."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Dataset, Preprocessing, Split, encode_labels
from archc.data.arrays import format_shape
from archc.data.grouping import GroupedSplit, RepeatShots, grouped, with_repeats_of
from archc.data.images import concatenate, resident_bytes
from archc.data.masks import check_readable
from archc.data.outer_folds import OuterFold, cross_validates, outer_folds
from archc.data.stored_paths import stored_paths
from archc.errors import DataError
from archc.fitting.context import FitContext
from archc.fitting.head_fitting import Scoring
from archc.fitting.training_set import TrainingSet, digest_of
from archc.heads import COLUMNS
from archc.heads.aims import Aims, ClassWeight
from archc.heads.predictions import ByImage
from archc.heads.targets import ClassLabels, GoodParts, Targets
from archc.language import Architecture
from archc.model.applying import predict_together
from archc.plan.lowering import lower_head
from archc.pretrained.backbones import Backbones
from archc.pretrained.memo import Memo
from archc.results.evaluations import evaluated
from archc.results.result import Result
from archc.runtimes.protocol import Runtime
from archc.support import cache
from archc.support.progress import progress_for
from archc.support.settings import Settings
from archc.workflows.anomaly_strings import for_task
from archc.workflows.driver import fit_together
from archc.workflows.own_scores import OwnScores, evaluation_of
from archc.workflows.pairs import sizes_of
from archc.workflows.preset_choice import PresetChoice
from archc.workflows.presets import Recipe
from archc.workflows.recipes import settled


@dataclass(frozen=True)
class Trial:
    name: str
    dataset: Dataset  # for its test and unlabelled images
    splits: Sequence[GroupedSplit]  # the training split, and any validation split
    preprocessing: Preprocessing
    balanced: bool
    context: FitContext
    aims: Aims
    out_of_fold: bool  # whether results are to have the training images' own scores, and a learning curve
    weights: ndarray | None  # of the training split's images

    @classmethod
    def of(
        cls,
        name: str,
        dataset: Dataset,
        class_weight: ClassWeight,
        runtime: Runtime,
        settings: Settings,
        progress: bool,
        *,
        recall: Mapping[Any, float] | None = None,
        false_alarm_rate: float | None = None,
        out_of_fold: bool = False,
        weights: ndarray | None = None,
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
        for split in filter(None, (*dataset.splits.values(), dataset.defects)):
            check_readable(split.masks)
        aims = Aims.for_task(dataset.task, class_weight, recall, false_alarm_rate, train.labels)
        held = sum(resident_bytes(images) for images in (*parts.values(), dataset.test_images) if images is not None)
        budget = runtime.budget(settings, held)
        splits = grouped([train, validation] if validation else [train], runtime.scan, settings.cores)
        preprocessing = dataset.preprocessing or Preprocessing.like(
            concatenate([s.images for s in splits]), runtime.scan
        )
        key = cache.key_of(digest_of(train.images, splits[0].fingerprints)) if settings.cache else None
        context = FitContext(runtime, settings, progress_for(progress), budget, Backbones(memo=Memo(key)))
        return cls(
            name,
            dataset,
            splits,
            preprocessing,
            aims.balances(train.labels),
            context,
            aims,
            out_of_fold,
            weights,
        )

    def close(self) -> None:
        self.context.backbones.close()

    def training_set(self, has_labels: bool = True) -> TrainingSet:
        targets = self._targets(has_labels)
        more: dict[str, Any] = {"preprocessing": self.preprocessing, "unlabeled": self.dataset.unlabeled}
        more |= {"aims": self.aims, "paths": stored_paths(self.dataset, *self.splits)}
        if self.weights is not None:  # validation images count as much as the mean training image
            more["weights"] = np.pad(self.weights, (0, len(targets.values) - len(self.weights)), "mean")
        return TrainingSet.of(self.splits, targets, self.context.settings.seed, **more)

    def results(
        self, architectures: Sequence[Architecture], training: TrainingSet, scoring: Scoring | None = None
    ) -> Iterator[Result]:
        """As they are finished. A result's `seconds` is the time of the stages that it needed, shared or not."""
        (runtime, _, progress, *_), test = self.context, self.dataset.test
        if self.name:
            progress.note(self.name)
        repeats = RepeatShots.among(self.splits)
        for models in fit_together(architectures, training, self.context, self.dataset.test_images, scoring=scoring):
            results = [Result.of(model, repeats, self.balanced) for model in models]
            if test:
                start = time.perf_counter()
                # Files were read as the training images were, but arrays may have any shape and scale.
                images = test.images if self.dataset.preprocessing else models[0].checked(test.images, runtime)
                predictions = predict_together(models, images, runtime, progress.update, self.out_of_fold)
                (split, repeated), resize = self._test, self.preprocessing.resize
                evaluations = [evaluated(split, each, "test", repeated, resize=resize) for each in predictions]
                seconds = time.perf_counter() - start
                results = [r.scored(e).with_stage("test", seconds) for r, e in zip(results, evaluations, strict=True)]
            yield from results

    def run(self, recipe: Recipe, has_labels: bool = True, outer: Sequence[OuterFold] = ()) -> Result:
        """One fit, with all that a preset chooses. Where it can, it scores the `outer` folds on the same features."""
        training, start = self.training_set(has_labels), time.perf_counter()
        recipe = settled(recipe, sizes_of(self.dataset), self.context.settings)
        if isinstance(recipe, Architecture):
            return self._fitted(for_task(recipe, self.dataset.task), training, outer)
        preset = PresetChoice(recipe, training, self.context)
        with preset.refusing_once(self.dataset.test_images):
            architecture, seconds = preset.architecture(), time.perf_counter() - start
            self.context.progress.note(f"the {recipe.name} preset chose {architecture}")
            return self._fitted(architecture, training, outer).with_stage("preset", seconds)

    def run_without_test(self, recipe: Recipe) -> Result:
        """A fit on all images, with the score of fits that each left some out."""
        if self.dataset.task == "anomaly":
            return self._scored_with_defects(recipe)
        train, folds = self.splits[0], outer_folds(self.splits, self.context.settings.seed)
        result = self.run(recipe, outer=folds)
        if folds and not result.evaluation:
            result = self._scored_by_whole_fits(result, folds)
        if self.out_of_fold and result.evaluation and cross_validates(len(train)):  # those scores chose nothing
            return replace(result, out_of_fold=replace(result.evaluation, scored_on="out-of-fold"))
        return result

    def _targets(self, has_labels: bool) -> Targets:
        whole, task = Split.joined(self.splits), self.dataset.task
        if task in COLUMNS:
            assert whole.targets is not None
            classes, values = np.unique(whole.labels, return_inverse=True)
            return COLUMNS[task](values, classes, table=whole.targets, names=np.array(self.dataset.target_names))
        if task == "classes" and has_labels:
            return ClassLabels(*encode_labels(whole.labels, len(whole)), self.balanced)
        return (GoodParts if task == "anomaly" else ClassLabels)(np.zeros(len(whole), np.int64), whole.labels[:1])

    def _scored_with_defects(self, recipe: Recipe) -> Result:
        """No fit sees a defect, so the one model scores those, beside the good images' left-out scores."""
        result, defects = replace(self, out_of_fold=True).run(recipe), self.dataset.defects
        own, start = result.out_of_fold, time.perf_counter()
        if result.model is None or own is None:
            return result
        splits, parts = [own.split], [own.predictions]
        if defects:
            runtime, _, progress, *_ = self.context
            images = defects.images if self.dataset.preprocessing else result.model.checked(defects.images, runtime)
            splits, parts = (
                [*splits, defects],
                parts + predict_together([result.model], images, runtime, progress.update),
            )
        scored = Split.joined(splits), ByImage.joined(parts), "cross-validation"
        evaluation = evaluated(*scored, resize=self.preprocessing.resize)
        result = replace(result, out_of_fold=evaluation if self.out_of_fold else None).scored(evaluation)
        return result.with_stage("cross-validation", time.perf_counter() - start)

    def _fitted(self, architecture: Architecture, training: TrainingSet, outer: Sequence[OuterFold]) -> Result:
        problem, masks = training.problem().with_copies(architecture.shifts), []
        if Scoring.serves_outer_folds(lower_head(architecture, problem.shape), problem):
            masks = [np.isin(training.groups_by_number, training.groups[fold.scored]) for fold in outer]
        by_whole_fits = bool(outer) and not masks and cross_validates(len(self.splits[0]))
        scoring = Scoring(masks, self.out_of_fold and not by_whole_fits)
        (result,) = self.results([architecture], training, scoring)
        assert result.model is not None
        own = OwnScores(self.splits, training, scoring)
        if scoring.out_of_fold:
            result = replace(result, out_of_fold=own.out_of_fold(result.model.readout), learning_curve=scoring.curve)
        return result.scored(own.of_outer_folds(self._scored_on)) if masks else result

    def _scored_by_whole_fits(self, result: Result, folds: Sequence[OuterFold]) -> Result:
        assert result.model is not None
        start, parts = time.perf_counter(), []
        for number, (splits, scored) in enumerate(folds, 1):
            name = f"no test split: fit {number} of {len(folds)} leaves out {len(scored):,} images to score on"
            # The folds share one scale, which a fold of dark images must not seem to contradict.
            dataset = replace(self.dataset, test=self.splits[0].take(scored), preprocessing=self.preprocessing)
            trial = replace(self, name=name, dataset=dataset, splits=splits)
            (fitted,) = trial.results([result.model.architecture], trial.training_set())
            assert fitted.evaluation is not None
            parts.append(fitted.evaluation.predictions.among(result.model.classes))
        rows = np.concatenate([fold.scored for fold in folds])
        evaluation = evaluation_of(self.splits[:1], rows, ByImage.joined(parts), self._scored_on)
        return result.scored(evaluation).with_stage(self._scored_on, time.perf_counter() - start)

    @property
    def _scored_on(self) -> str:
        """Without a test split."""
        return "cross-validation" if cross_validates(len(self.splits[0])) else "held-out"

    @cached_property
    def _test(self) -> tuple[Split, ndarray]:
        """With its groups, and a mask of the images that repeat one of the fit."""
        test = self.dataset.test
        assert test
        if isinstance(test, GroupedSplit):  # it was split off in whole groups
            return test, np.zeros(len(test), bool)
        seen = np.concatenate([split.fingerprints["content"] for split in self.splits])
        return with_repeats_of(seen, test, self.splits, self.context.runtime.scan, self.context.settings.cores)

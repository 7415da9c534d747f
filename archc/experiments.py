"""Fit on a data set's training images, and score on its test images."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
from numpy import ndarray

from archc import machine
from archc.api import architecture_for
from archc.data import Dataset, Images, Preprocessing, Split, stratified_sample
from archc.errors import SettingsError
from archc.estimating import cross_validates, rehearsals
from archc.fitting import fit_together
from archc.grouping import GroupedSplit, RepeatShots, grouped, with_repeats_of
from archc.language import Architecture
from archc.metrics import Evaluation, Predictions
from archc.model import Model, predict_together
from archc.progress import Progress, progress_for
from archc.recipes import Recipe, as_recipe
from archc.results import Result
from archc.settings import Settings
from archc.sites import site_for
from archc.training import TrainingSet, balances

Data = Dataset | str | PathLike[str]


@dataclass(frozen=True)
class Trial:
    """One choice of training images and seed."""

    name: str
    dataset: Dataset
    train: GroupedSplit
    validation: GroupedSplit | None
    balanced: bool
    settings: Settings

    def training_set(self) -> TrainingSet:
        return TrainingSet.of(self.train, self.settings.seed, self.validation, self.dataset.unlabeled, self.balanced)

    def results(
        self, architectures: Sequence[Architecture], training: TrainingSet, progress: Progress
    ) -> Iterator[Result]:
        """As they are finished. A result's `seconds` is the time of the stages that it needed, shared or not."""
        test, preprocessing = self.dataset.test, self._preprocessing(training.images)
        repeats = None
        for models in fit_together(architectures, training, self.settings, progress, test.images if test else None):
            start = time.perf_counter()
            predictions = predict_together(models, self._test_images(models[0]), progress.update) if test else []
            if test and repeats is None:
                test, repeats = self._with_repeats(test, training)
            seconds = time.perf_counter() - start
            for index, model in enumerate(models):
                model.preprocessing = preprocessing
                result = Result.of(model, RepeatShots.among(self.train, self.validation), self.balanced)
                if test:
                    evaluation = Evaluation(test, predictions[index], "test", repeats)
                    result = result.scored(evaluation).with_stage("test", seconds)
                yield result

    def announce(self, progress: Progress) -> None:
        if self.name:
            progress.note(self.name)

    def run(self, recipe: Recipe, progress: Progress) -> Result:
        """One fit, with all that a preset chooses."""
        self.announce(progress)
        training, start = self.training_set(), time.perf_counter()
        architecture = architecture_for(recipe, training, self.settings, progress, not self.dataset.size_is_given)
        seconds = time.perf_counter() - start
        (result,) = self.results([architecture], training, progress)
        return result if architecture is recipe else result.with_stage("preset", seconds)

    def run_without_test(self, recipe: Recipe, progress: Progress) -> Result:
        """A fit on all images, with the score of fits that each left some out. A preset chooses anew in each."""
        result = replace(self, name=f"fitting on all {len(self.train):,} images").run(recipe, progress)
        start, parts = time.perf_counter(), rehearsals(self.train, self.validation, self.settings.seed)
        # The parts share one scale, which a part of dark images must not seem to contradict.
        whole = replace(self.dataset, preprocessing=self._preprocessing(self.train.images))
        predictions = []
        for number, (train, validation, scored) in enumerate(parts, 1):
            name = f"no test split: fit {number} of {len(parts)} leaves out {len(scored):,} images to score on"
            dataset = replace(whole, test=self.train.take(scored))
            evaluation = (
                Trial(name, dataset, train, validation, self.balanced, self.settings).run(recipe, progress).evaluation
            )
            assert evaluation is not None
            predictions.append(evaluation.predictions)
        if not parts:
            return result
        split = self.train.take(np.concatenate([part.scored for part in parts]))
        scored_on = "cross-validation" if cross_validates(self.train) else "held-out"
        evaluation = Evaluation(split, Predictions.joined(predictions), scored_on, np.zeros(len(split), bool))
        return result.scored(evaluation).with_stage(scored_on, time.perf_counter() - start)

    def _with_repeats(self, test: Split, training: TrainingSet) -> tuple[Split, ndarray]:
        if isinstance(test, GroupedSplit):  # it was split off in whole groups
            return test, np.zeros(len(test), bool)
        others = [split for split in (self.train, self.validation) if split]
        return with_repeats_of(training.fingerprints["content"], test, others, _threads(self.settings))

    def _preprocessing(self, images: Images) -> Preprocessing:
        return self.dataset.preprocessing or Preprocessing.like(images)

    def _test_images(self, model: Model) -> Images:
        """Files were read as the training images were, but arrays may have any shape and scale."""
        assert self.dataset.test is not None
        return self.dataset.test.images if self.dataset.preprocessing else model.checked(self.dataset.test.images)


def experiment(
    architecture: str | Architecture | None,
    data: Data,
    *,
    train_limit: int | None = None,
    fold: int | None = None,
    class_weight: str | None = "auto",
    progress: bool = False,
    cluster: Any = None,
    **settings: Any,
) -> Result:
    """What `archc fit` does. `data` is a name, a path or what `load_data` gave; the rest is as for `fit`.

    A data set with folds is fitted on each, unless `fold` names one. One without a test split is scored on a part
    that is left out, or cross-validated if it is small, and then fitted whole.
    """
    recipe, options, runs = as_recipe(architecture), Settings(**settings), []
    with site_for(cluster, options.threads) as site:
        dataset, start = site.dataset(data, threads=options.threads, memory=options.memory), time.perf_counter()
        for trial in trials(dataset, options, train_limit, fold, class_weight):
            result = (trial.run if dataset.test else trial.run_without_test)(recipe, progress_for(progress))
            runs.append(replace(result, seconds=time.perf_counter() - start))
            start = time.perf_counter()
    return Result.mean_of(runs)


def trials(
    dataset: Dataset,
    settings: Settings,
    train_limit: int | None,
    fold: int | None,
    class_weight: str | None,
    seeds: int = 1,
) -> Iterator[Trial]:
    folds = {f"fold {number}": dataset.train.take(rows) for number, rows in enumerate(dataset.folds)}
    if fold is not None:
        if not 0 <= fold < len(folds):
            known = f"folds 0 to {len(folds) - 1}" if folds else "no folds"
            raise SettingsError(f"there is no fold {fold}: {dataset.name} has {known}")
        folds = {"": folds[f"fold {fold}"]}
    for seed in range(settings.seed, settings.seed + seeds):
        for name, train in (folds or {"": dataset.train}).items():
            sample = train if train_limit is None else train.take(stratified_sample(train.labels, train_limit, seed))
            title = ", ".join(filter(None, (name, f"seed {seed}" if seeds > 1 else "")))
            balanced, splits = (
                balances(class_weight, sample.labels),
                grouped(sample, dataset.validation, _threads(settings)),
            )
            yield Trial(title, dataset, *splits, balanced, replace(settings, seed=seed))


def _threads(settings: Settings) -> int:
    return settings.threads or machine.usable_cores()

"""Fit on a data set's training images, and score on its test images."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from statistics import fmean, stdev
from typing import Any

import numpy as np

from archc.api import architecture_for
from archc.data import Dataset, Images, Preprocessing, Split, stratified_sample
from archc.errors import SettingsError
from archc.estimating import cross_validates, rehearsals
from archc.fitting import fit_together
from archc.language import Architecture
from archc.metrics import Evaluation, Predictions
from archc.model import Model, predict_together
from archc.progress import Progress, progress_for
from archc.recipes import Recipe, as_recipe
from archc.settings import Settings
from archc.sites import site_for
from archc.training import TrainingSet

Data = Dataset | str | PathLike[str]


@dataclass(frozen=True)
class Result:
    """Of several runs (folds or seeds), the means, and the standard deviations as `…_spread`."""

    architecture: str
    accuracy: float | None = None  # from 0 to 1, on the test images or on those that stood in for them
    validation_accuracy: float | None = None
    seconds: float | None = None  # from loaded arrays to the accuracy
    stages: dict[str, float] = field(default_factory=dict)
    runs: int = 1
    balanced_accuracy: float | None = None
    accuracy_spread: float | None = None
    balanced_accuracy_spread: float | None = None
    validation_accuracy_spread: float | None = None
    tflop: float | None = None  # in a sweep: the arithmetic that this network would take alone
    error: str | None = None  # in a sweep: why it cannot be fitted
    model: Model | None = field(default=None, compare=False, repr=False)  # of a single run
    evaluation: Evaluation | None = field(default=None, compare=False, repr=False)  # of a single run

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        always, objects = ("accuracy", "seconds"), ("model", "evaluation")
        facts = {k: v for k, v in vars(self).items() if k not in objects and (v is not None or k in always)}
        if self.model:
            facts["input"] = list(self.model.input_shape)
        return facts | (self.evaluation.to_dict() if self.evaluation else {})

    def scored(self, evaluation: Evaluation) -> "Result":
        return replace(
            self, accuracy=evaluation.accuracy, balanced_accuracy=evaluation.balanced_accuracy, evaluation=evaluation
        )

    def with_stage(self, name: str, seconds: float) -> "Result":
        return replace(self, stages=self.stages | {name: seconds}, seconds=(self.seconds or 0) + seconds)

    @classmethod
    def mean_of(cls, runs: Sequence["Result"]) -> "Result":
        if len(runs) == 1:
            return runs[0]
        means: dict[str, Any] = {"seconds": fmean(run.seconds or 0 for run in runs)}
        for name in ("accuracy", "balanced_accuracy", "validation_accuracy"):
            if None not in (values := [getattr(run, name) for run in runs]):
                means |= {name: fmean(values), f"{name}_spread": stdev(values)}
        stages = {name: fmean(run.stages.get(name, 0) for run in runs) for name in runs[0].stages}
        return replace(runs[0], stages=stages, runs=len(runs), model=None, evaluation=None, **means)


@dataclass(frozen=True)
class Trial:
    """One choice of training images and seed."""

    name: str
    dataset: Dataset
    train: Split
    settings: Settings

    def training_set(self) -> TrainingSet:
        return TrainingSet.of(self.train, self.settings.seed, self.dataset.validation, self.dataset.unlabeled)

    def results(
        self, architectures: Sequence[Architecture], training: TrainingSet, progress: Progress
    ) -> Iterator[Result]:
        """As they are finished. A result's `seconds` is the time of the stages that it needed, shared or not."""
        test, preprocessing = self.dataset.test, self._preprocessing(training.images)
        for models in fit_together(architectures, training, self.settings, progress, test.images if test else None):
            start = time.perf_counter()
            predictions = predict_together(models, self._test_images(models[0]), progress.update) if test else []
            seconds = time.perf_counter() - start
            for index, model in enumerate(models):
                model.preprocessing = preprocessing
                validation, stages = model.choice.validation_accuracy, model.stages
                result = Result(str(model.architecture), None, validation, sum(stages.values()), stages, model=model)
                if test:
                    result = result.scored(Evaluation(test, predictions[index], "test")).with_stage("test", seconds)
                yield result

    def announce(self, progress: Progress) -> None:
        if self.name:
            progress.note(self.name)

    def run(self, recipe: Recipe, progress: Progress) -> Result:
        """One fit, with all that a preset chooses."""
        self.announce(progress)
        training, start = self.training_set(), time.perf_counter()
        architecture = architecture_for(recipe, training, self.settings, progress)
        seconds = time.perf_counter() - start
        (result,) = self.results([architecture], training, progress)
        return result if architecture is recipe else result.with_stage("preset", seconds)

    def run_without_test(self, recipe: Recipe, progress: Progress) -> Result:
        """A fit on all images, with the score of fits that each left some out. A preset chooses anew in each."""
        start, parts = time.perf_counter(), rehearsals(self.train, self.dataset.validation, self.settings.seed)
        # The parts share one scale, which a part of dark images must not seem to contradict.
        whole = replace(self.dataset, preprocessing=self._preprocessing(self.train.images))
        predictions = []
        for number, (train, validation, scored) in enumerate(parts, 1):
            name = f"no test split: fit {number} of {len(parts)} leaves out {len(scored):,} images to score on"
            dataset = replace(whole, validation=validation, test=self.train.take(scored))
            evaluation = Trial(name, dataset, train, self.settings).run(recipe, progress).evaluation
            assert evaluation is not None
            predictions.append(evaluation.predictions)
        seconds = time.perf_counter() - start
        result = replace(self, name=f"fitting on all {len(self.train):,} images").run(recipe, progress)
        if not parts:
            return result
        split = self.train.take(np.concatenate([part.scored for part in parts]))
        scored_on = "cross-validation" if cross_validates(self.train) else "held-out"
        evaluation = Evaluation(split, Predictions.joined(predictions), scored_on)
        return result.scored(evaluation).with_stage(scored_on, seconds)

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
        for trial in trials(site.dataset(data), options, train_limit, fold):
            start, run = time.perf_counter(), trial.run if trial.dataset.test else trial.run_without_test
            result = run(recipe, progress_for(progress))
            runs.append(replace(result, seconds=time.perf_counter() - start))
    return Result.mean_of(runs)


def trials(
    dataset: Dataset, settings: Settings, train_limit: int | None, fold: int | None, seeds: int = 1
) -> list[Trial]:
    folds = {f"fold {number}": dataset.train.take(rows) for number, rows in enumerate(dataset.folds)}
    if fold is not None:
        if not 0 <= fold < len(folds):
            known = f"folds 0 to {len(folds) - 1}" if folds else "no folds"
            raise SettingsError(f"there is no fold {fold}: {dataset.name} has {known}")
        folds = {"": folds[f"fold {fold}"]}
    return [
        Trial(
            ", ".join(filter(None, (name, f"seed {seed}" * (seeds > 1)))),
            dataset,
            train if train_limit is None else train.take(stratified_sample(train.labels, train_limit, seed)),
            replace(settings, seed=seed),
        )
        for seed in range(settings.seed, settings.seed + seeds)
        for name, train in (folds or {"": dataset.train}).items()
    ]

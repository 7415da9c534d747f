"""Fit on a data set's training images, and score on its test images."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from statistics import fmean, stdev
from typing import Any

from archc.data import Dataset, Split, load, stratified_sample
from archc.errors import SettingsError
from archc.fitting import fit_together
from archc.language import Architecture, parse
from archc.model import Model, accuracy, predict_together
from archc.progress import Progress, progress_for
from archc.settings import Settings
from archc.training import TrainingSet

Data = Dataset | str | PathLike[str]


@dataclass(frozen=True)
class Result:
    """Of several runs (folds or seeds), the means, and the standard deviations as `…_spread`."""

    architecture: str
    accuracy: float | None = None  # on the test images, from 0 to 1
    validation_accuracy: float | None = None
    seconds: float | None = None  # from loaded arrays to the accuracy
    stages: dict[str, float] = field(default_factory=dict)
    runs: int = 1
    accuracy_spread: float | None = None
    validation_accuracy_spread: float | None = None
    tflop: float | None = None  # in a sweep: the arithmetic that this network would take alone
    error: str | None = None  # in a sweep: why it cannot be fitted
    model: Model | None = field(default=None, compare=False, repr=False)  # of a single run

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        always = ("accuracy", "seconds")
        return {k: v for k, v in vars(self).items() if k != "model" and (v is not None or k in always)}

    @classmethod
    def mean_of(cls, runs: Sequence["Result"]) -> "Result":
        if len(runs) == 1:
            return runs[0]
        means: dict[str, Any] = {"seconds": fmean(run.seconds or 0 for run in runs)}
        for name in ("accuracy", "validation_accuracy"):
            if None not in (values := [getattr(run, name) for run in runs]):
                means |= {name: fmean(values), f"{name}_spread": stdev(values)}
        stages = {name: fmean(run.stages.get(name, 0) for run in runs) for name in runs[0].stages}
        return replace(runs[0], stages=stages, runs=len(runs), model=None, **means)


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
        test = self.dataset.test
        if self.name:
            progress.note(self.name)
        for models in fit_together(architectures, training, self.settings, progress, test.images if test else None):
            start = time.perf_counter()
            predictions = predict_together(models, test.images, progress.update) if test else []
            tested = {"test": time.perf_counter() - start} if test else {}
            for index, model in enumerate(models):
                stages = model.stages | tested
                score = accuracy(predictions[index], test.labels) if test else None
                validation = model.choice.validation_accuracy
                yield Result(str(model.architecture), score, validation, sum(stages.values()), stages, model=model)


def experiment(
    architecture: str | Architecture,
    data: Data,
    *,
    train_limit: int | None = None,
    fold: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Result:
    """What `archc fit` does. `data` is a name, a path or what `load_data` gave; `settings` are as for `fit`.

    A data set with folds is fitted on each, unless `fold` names one.
    """
    architecture = architecture if isinstance(architecture, Architecture) else parse(architecture)
    runs = []
    for trial in trials(data, Settings(**settings), train_limit, fold):
        start = time.perf_counter()
        (result,) = trial.results([architecture], trial.training_set(), progress_for(progress))
        runs.append(replace(result, seconds=time.perf_counter() - start))
    return Result.mean_of(runs)


def trials(data: Data, settings: Settings, train_limit: int | None, fold: int | None, seeds: int = 1) -> list[Trial]:
    dataset = data if isinstance(data, Dataset) else load(data)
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

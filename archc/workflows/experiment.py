"""Fit on a data set's training images, and score on its test images."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from archc.data import Dataset, Split, stratified_sample
from archc.data.files.listing import normal_label
from archc.display import notebook  # noqa: F401
from archc.errors import SettingsError
from archc.heads.aims import ClassWeight
from archc.language import Architecture, shapes
from archc.results.result import Result
from archc.runtimes import runtime_for
from archc.runtimes.local import LocalRuntime
from archc.runtimes.protocol import Runtime
from archc.support.arguments import public
from archc.support.settings import Settings
from archc.workflows.closer_look import fitted_closely_enough
from archc.workflows.inputs import DataOptions, Inputs
from archc.workflows.presets import Recipe, as_recipe
from archc.workflows.shrink import suited, within
from archc.workflows.trial import Trial


@public(Settings, DataOptions)
def experiment(
    architecture: str | Architecture | None,
    data: Any,
    labels: Any = None,
    *,
    train_limit: int | None = None,
    fold: int | None = None,
    class_weight: ClassWeight = "auto",
    recall: Mapping[Any, float] | None = None,
    false_alarm_rate: float | None = None,
    out_of_fold: bool = False,
    pretrained: bool = True,
    time: str | float | None = None,
    max_size: str | float | None = None,
    one_model: bool = False,
    progress: bool = False,
    cluster: Any = None,
    **options: Any,
) -> Result:
    """What `archc fit` does. The `options` are those of `load_data` and of `fit`.

    `data` is a name, a path, what `load_data` gave, (images, labels), or a training and a test pair of those.
    A data set with folds is fitted on each, unless `fold` names one; `one_model` insists on that. One without a test
    split is scored on a part that is left out, or cross-validated if it is small, and then fitted whole.
    With `out_of_fold`, the result also has the training images' scores from fits without them, and a learning curve.
    """
    request, inputs = as_recipe(architecture, pretrained, time), Inputs.of(data, labels, options)
    request = suited(request, max_size, inputs)

    def run(runtime: Runtime, recipe: Recipe, side: int) -> Result:
        if isinstance(recipe, Architecture) and isinstance(runtime, LocalRuntime):
            shapes(recipe, inputs.sizes(side).shape)  # an impossible network need not wait for the data
        dataset, start, runs = inputs.loaded(runtime, progress, side), perf_counter(), []
        if (one_model or max_size) and len(dataset.folds) > 1 and fold is None:
            raise SettingsError(f"{dataset.name} gives a model for each of its folds; choose one to keep with --fold")
        aims: dict[str, Any] = {"recall": recall, "false_alarm_rate": false_alarm_rate, "out_of_fold": out_of_fold}
        if recall and dataset.root:  # as the names of its classes were
            aims["recall"] = {normal_label(str(label)): share for label, share in recall.items()}
        for name, part in training_samples(dataset, train_limit, fold, inputs.settings.seed):
            with closing(Trial.of(name, part, class_weight, runtime, inputs.settings, progress, **aims)) as trial:
                result = trial.run(recipe) if dataset.test else trial.run_without_test(recipe)
            evaluation = result.evaluation and result.evaluation.with_data(part.inventory)
            runs.append(replace(result, seconds=perf_counter() - start, evaluation=evaluation))
            start = perf_counter()
        return Result.mean_of(runs)

    with runtime_for(cluster, inputs.settings.threads) as runtime:
        result = fitted_closely_enough(request, inputs, train_limit, progress, partial(run, runtime))
    return within(result, max_size, progress)


def training_samples(dataset: Dataset, limit: int | None, fold: int | None, seed: int) -> Iterator[tuple[str, Dataset]]:
    """The data set with each of the publisher's folds in turn, by name, cut to the limit."""
    folds = {f"fold {number}": dataset.train.take(rows) for number, rows in enumerate(dataset.folds)}
    if fold is not None:
        if not 0 <= fold < len(folds):
            known = f"folds 0 to {len(folds) - 1}" if folds else "no folds"
            raise SettingsError(f"there is no fold {fold}: {dataset.name} has {known}")
        folds = {"": folds[f"fold {fold}"]}
    for name, train in (folds or {"": dataset.train}).items():
        yield name, replace(dataset, train=train if limit is None else _sample(train, limit, seed))


def _sample(train: Split, limit: int, seed: int) -> Split:
    """Classes that are only derived need not all be in it."""
    is_too_small = train.targets is not None and limit < len(np.unique(train.labels))
    return train.take(stratified_sample(np.zeros(len(train), int) if is_too_small else train.labels, limit, seed))

"""Fit on a data set's training images, and score on its test images."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from os import PathLike
from time import perf_counter
from typing import Any

from archc.data import Dataset, stratified_sample
from archc.errors import SettingsError
from archc.results.result import Result
from archc.runtimes import runtime_for
from archc.support.settings import Settings
from archc.workflows.presets import Recipe, as_recipe
from archc.workflows.recipes import settled_with_side
from archc.workflows.trial import Trial

Data = Dataset | str | PathLike[str]


def experiment(
    architecture: Recipe | str | None,
    data: Data,
    *,
    train_limit: int | None = None,
    fold: int | None = None,
    class_weight: str | None = "auto",
    pretrained: bool = True,
    time: str | float | None = None,
    progress: bool = False,
    cluster: Any = None,
    **settings: Any,
) -> Result:
    """What `archc fit` does. `data` is a name, a path or what `load_data` gave; the rest is as for `fit`.

    A data set with folds is fitted on each, unless `fold` names one. One without a test split is scored on a part
    that is left out, or cross-validated if it is small, and then fitted whole.
    """
    recipe, options, runs = as_recipe(architecture, pretrained, time), Settings(**settings), []
    with runtime_for(cluster, options.threads) as runtime:
        side = 0
        if not isinstance(data, Dataset):
            recipe, side = settled_with_side(recipe, data, train_limit, options)
        dataset, start = runtime.load(data, memory=options.memory, least_side=side), perf_counter()
        for name, part in training_samples(dataset, train_limit, fold, options.seed):
            with closing(Trial.of(name, part, class_weight, runtime, options, progress)) as trial:
                result = trial.run(recipe) if dataset.test else trial.run_without_test(recipe)
            runs.append(replace(result, seconds=perf_counter() - start))
            start = perf_counter()
    return Result.mean_of(runs)


def training_samples(dataset: Dataset, limit: int | None, fold: int | None, seed: int) -> Iterator[tuple[str, Dataset]]:
    """The data set with each of the publisher's folds in turn, by name, cut to the limit."""
    folds = {f"fold {number}": dataset.train.take(rows) for number, rows in enumerate(dataset.folds)}
    if fold is not None:
        if not 0 <= fold < len(folds):
            known = f"folds 0 to {len(folds) - 1}" if folds else "no folds"
            raise SettingsError(f"there is no fold {fold}: {dataset.name} has {known}")
        folds = {"": folds[f"fold {fold}"]}
    for name, train in (folds or {"": dataset.train}).items():
        yield (
            name,
            replace(
                dataset, train=train if limit is None else train.take(stratified_sample(train.labels, limit, seed))
            ),
        )

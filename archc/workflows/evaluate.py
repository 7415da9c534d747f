"""Applies a fitted model to files and data sets."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from archc.data import Dataset, Preprocessing, Split, read_images
from archc.data.files.listing import normal_label
from archc.data.files.readers import PathName
from archc.data.grouping import with_repeats_of
from archc.display import notebook  # noqa: F401
from archc.errors import DataError, SettingsError
from archc.model.applying import predict_together, predictions_of
from archc.model.model import Model
from archc.results.evaluations import evaluated
from archc.results.file_predictions import about_files
from archc.runtimes import runtime_for
from archc.runtimes.protocol import Runtime
from archc.support.arguments import public, shown
from archc.workflows.inputs import FOR_FITS_ONLY, DataOptions, Inputs


@public()
def predict_files(
    model: Model,
    paths: PathName | Iterable[PathName],
    *,
    top: int = 1,
    bit_depth: int | None = None,
    skip_unreadable: bool = False,
    cluster: Any = None,
) -> Any:
    """What `archc predict` does, for image files and all images below folders."""
    check_top(model, top)
    paths, threads = [paths] if isinstance(paths, str | PathLike) else list(paths), model.settings.threads
    for other in (path for path in paths if not isinstance(path, str | PathLike)):
        raise DataError(f"predict_files takes paths, not {shown(other)}; the model's own methods take other images")
    with runtime_for(cluster, threads) as runtime:
        images, names, skipped = read_images(
            paths, model.file_preprocessing, skip_unreadable, threads, runtime.open_batch, bit_depth=bit_depth
        )
        predictions = predictions_of(model, images, runtime)
    return about_files(names, predictions, skipped, top)


def check_top(model: Model, top: int) -> None:
    if top < 1:
        raise SettingsError(f"top must be at least 1, not {top}")
    if top > 1:
        model.require("top")


def data_options_of(model: Model, task: str | None = None) -> dict[str, Any]:
    """Those that read data as the model's own. A `task` that is given must be the model's."""
    if task not in (None, model.task):
        raise SettingsError(f"this model was fitted for the task {model.task}, and not for {task}")
    has_targets = model.task in ("number", "labels")
    return {"task": model.task, "target_names": tuple(model.target_names) if has_targets else None}


@public(DataOptions, without=(*FOR_FITS_ONLY, "target_names"))
def evaluate(
    model: Model, data: Any, labels: Any = None, *, progress: bool = False, cluster: Any = None, **options: Any
) -> Any:
    """What `archc eval` does: scores the test split, or else the validation split, or else all images.

    `data` and the `options` are as for `experiment`, but the model sets the task, the targets and the images' size.
    """
    inputs = Inputs.of(data, labels, options | data_options_of(model, options.get("task")))
    with runtime_for(cluster, model.settings.threads) as runtime:
        dataset = inputs.loaded(runtime, progress, preprocessing=model.file_preprocessing)
        (name, split), repeats = dataset.scored, None
        check_like_fit(model, dataset, split, runtime)
        others = [] if name == "all" else [other for part, other in dataset.splits.items() if other and part != name]
        (predictions,) = predict_together([model], split.images, runtime)
        if model.task == "classes":
            split = in_spelling_of(model, split) if dataset.preprocessing else split
            model.known(split.labels)
        if model.seen is not None:
            split, repeats = with_repeats_of(model.seen, split, others, runtime.scan, model.settings.cores)
        return evaluated(split, predictions, name, repeats, data=dataset.inventory, resize=model.preprocessing.resize)


def check_like_fit(model: Model, dataset: Dataset, split: Split, runtime: Runtime) -> None:
    """Data that was not read with the model's own preprocessing may have any shape and scale."""
    if dataset.preprocessing not in (model.file_preprocessing, model.preprocessing):
        model.checked(split.images, runtime)
        _check_same_depth(dataset, model.file_preprocessing)


def _check_same_depth(dataset: Dataset, fitted: Preprocessing) -> None:
    loaded = dataset.preprocessing
    if loaded and fitted.white and (loaded.white, loaded.white_is_assumed) != (fitted.white, fitted.white_is_assumed):
        raise DataError(
            f"{dataset.name} may not have been loaded at the depth of the training images; "
            "pass its path, so that it is read as they were"
        )


def in_spelling_of(model: Model, split: Split) -> Split:
    """Labels from folders and tables have plain spaces, which the model's classes may not."""
    classes = model.classes.astype(str).tolist()
    spellings = {normal_label(name): name for name in classes} | {name: name for name in classes}
    return replace(split, labels=np.array([spellings.get(label, label) for label in split.labels.tolist()]))

"""Applies a fitted model to files and data sets."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy import ndarray

from archc import machine
from archc.data import Dataset, Preprocessing, Split, Unreadable, read_images
from archc.data.files.listing import normal_label
from archc.data.files.readers import PathName
from archc.data.levels import usual_levels
from archc.errors import DataError, SettingsError
from archc.grouping import with_repeats_of
from archc.metrics import Evaluation
from archc.model import Model, evaluation_of, probabilities_of
from archc.sites import site_for


@dataclass(frozen=True, eq=False)
class FilePredictions:
    """A row for each image, with its most probable classes first."""

    paths: list[str]
    labels: ndarray
    probabilities: ndarray
    skipped: tuple[Unreadable, ...]

    def to_list(self) -> list[dict[str, Any]]:
        """Ready for JSON. With several classes an image, `top` lists them all."""
        records = []
        for path, labels, shares in zip(self.paths, self.labels.tolist(), self.probabilities.tolist(), strict=True):
            top = [{"label": label, "probability": share} for label, share in zip(labels, shares, strict=True)]
            records.append({"path": path, **top[0]} | ({"top": top} if len(top) > 1 else {}))
        return records


def predict_files(
    model: Model,
    paths: PathName | Iterable[PathName],
    *,
    top: int = 1,
    bit_depth: int | None = None,
    skip_unreadable: bool = False,
    cluster: Any = None,
) -> FilePredictions:
    """What `archc predict` does, for image files and all images below folders."""
    if top < 1:
        raise SettingsError(f"top must be at least 1, not {top}")
    threads = model.settings.threads
    with site_for(cluster, threads) as site:
        images, names, skipped = read_images(
            paths, preprocessing_of(model), skip_unreadable, threads, site.open_batch, bit_depth=bit_depth
        )
        probabilities = probabilities_of(model, site.attach(images))
    best = np.argsort(-probabilities, axis=1, kind="stable")[:, :top]
    return FilePredictions(names, model.classes[best], np.take_along_axis(probabilities, best, 1), skipped)


def evaluate(
    model: Model,
    data: Dataset | PathName,
    *,
    bit_depth: int | None = None,
    encoding: str | None = None,
    cluster: Any = None,
) -> Evaluation:
    """What `archc eval` does: scores the test split, or else the validation split, or else all images."""
    threads, fitted = model.settings.threads, preprocessing_of(model)
    with site_for(cluster, threads) as site:
        dataset = site.dataset(data, preprocessing=fitted, bit_depth=bit_depth, encoding=encoding, threads=threads)
        splits = {"test": dataset.test, "validation": dataset.validation, "all": dataset.train}
        name, split = next((name, split) for name, split in splits.items() if split)
        if dataset.preprocessing not in (fitted, model.preprocessing):
            model.checked(split.images)
            _check_same_depth(dataset, fitted)
        evaluation = evaluation_of(model, _in_spelling_of(model, split) if dataset.preprocessing else split, name)
        if model.seen is None:
            return evaluation
        others = [other for other in splits.values() if other and other is not split]
        split, repeats = with_repeats_of(model.seen, evaluation.split, others, threads or machine.usable_cores())
        return replace(evaluation, split=split, repeats=repeats)


def preprocessing_of(model: Model) -> Preprocessing:
    """How files become the model's input. A deep model with no record of levels has its brightest pixel to go by."""
    fitted = model.preprocessing
    assert fitted is not None
    if fitted.levels or fitted.dtype != np.uint16:
        return fitted
    return replace(fitted, levels=usual_levels(min(model.scale.peak, fitted.white or 1) / np.array([4, 2, 1])))


def _check_same_depth(dataset: Dataset, fitted: Preprocessing) -> None:
    loaded = dataset.preprocessing
    if loaded and fitted.white and (loaded.white, loaded.white_is_assumed) != (fitted.white, fitted.white_is_assumed):
        raise DataError(
            f"{dataset.name} may not have been loaded at the depth of the training images; "
            "pass its path, so that it is read as they were"
        )


def _in_spelling_of(model: Model, split: Split) -> Split:
    """Labels from folders and tables have plain spaces, which the model's classes may not."""
    classes = model.classes.astype(str).tolist()
    spellings = {normal_label(name): name for name in classes} | {name: name for name in classes}
    return replace(split, labels=np.array([spellings.get(label, label) for label in split.labels.tolist()]))

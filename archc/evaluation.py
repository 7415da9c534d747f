"""Applies a fitted model to files and data sets."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Dataset, Unreadable, read_images
from archc.data.files.readers import PathName
from archc.errors import SettingsError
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
    skip_unreadable: bool = False,
    cluster: Any = None,
) -> FilePredictions:
    """What `archc predict` does, for image files and all images below folders."""
    if top < 1:
        raise SettingsError(f"top must be at least 1, not {top}")
    assert model.preprocessing is not None
    threads = model.settings.threads
    with site_for(cluster, threads) as site:
        images, names, skipped = read_images(paths, model.preprocessing, skip_unreadable, threads, site.open_batch)
        probabilities = probabilities_of(model, site.attach(images))
    best = np.argsort(-probabilities, axis=1, kind="stable")[:, :top]
    return FilePredictions(names, model.classes[best], np.take_along_axis(probabilities, best, 1), skipped)


def evaluate(model: Model, data: Dataset | PathName, *, cluster: Any = None) -> Evaluation:
    """What `archc eval` does: scores the test split, or else the validation split, or else all images."""
    with site_for(cluster, model.settings.threads) as site:
        dataset = site.dataset(data, preprocessing=model.preprocessing)
        splits = {"test": dataset.test, "validation": dataset.validation, "all": dataset.train}
        name, split = next((name, split) for name, split in splits.items() if split)
        if dataset.preprocessing is None or dataset.preprocessing != model.preprocessing:
            model.checked(split.images)
        return evaluation_of(model, split, name)

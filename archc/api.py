"""Fitting on arrays."""

from typing import Any

import numpy as np

from archc.data import Split, as_images, as_labels
from archc.fitting import fit_together
from archc.language import Architecture, parse
from archc.model import Model
from archc.progress import progress_for
from archc.settings import Settings
from archc.training import TrainingSet


def fit(
    architecture: str | Architecture,
    images: Any,
    labels: Any,
    *,
    validation: tuple[Any, Any] | None = None,
    groups: Any = None,
    unlabeled: Any = None,
    progress: bool = False,
    **settings: Any,
) -> Model:
    """Fit a network on N×H×W or N×H×W×C images and their labels.

    Choices are made on `validation` (images, labels), or else on a part of the images that is set aside, with the
    rows of each of `groups` on one side. `unlabeled` images also feed the layers that need no labels.
    `settings` are `seed`, `threads`, `memory`, `optimize` and `cache`.
    """
    architecture = architecture if isinstance(architecture, Architecture) else parse(architecture)
    options = Settings(**settings)
    training = TrainingSet.of(
        _split(images, labels, groups),
        options.seed,
        None if validation is None else _split(*validation),
        None if unlabeled is None else as_images(unlabeled),
    )
    ((model,),) = fit_together([architecture], training, options, progress_for(progress))
    return model


def _split(images: Any, labels: Any, groups: Any = None) -> Split:
    images = as_images(images)
    return Split(images, as_labels(labels, len(images)), groups=None if groups is None else np.asarray(groups))

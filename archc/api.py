"""Fitting on arrays."""

from typing import Any

import numpy as np

from archc import machine
from archc.choosing import choose_architecture
from archc.data import Preprocessing, Split, as_images, as_labels
from archc.fitting import fit_together
from archc.grouping import grouped
from archc.language import Architecture
from archc.model import Model
from archc.progress import Progress, progress_for
from archc.recipes import Recipe, as_recipe
from archc.settings import Settings
from archc.sites import Site, site_for
from archc.training import TrainingSet, balances


def fit(
    architecture: str | Architecture | None,
    images: Any,
    labels: Any,
    *,
    validation: tuple[Any, Any] | None = None,
    groups: Any = None,
    unlabeled: Any = None,
    class_weight: str | None = "auto",
    progress: bool = False,
    cluster: Any = None,
    **settings: Any,
) -> Model:
    """Fit a network on N×H×W or N×H×W×C images and their labels.

    `architecture` is a string, a syntax tree, the name of a preset, or None for the default preset.
    Choices are made on `validation` (images, labels), or else on a part of the images that is set aside, with the
    rows of each of `groups` on one side. `unlabeled` images also feed the layers that need no labels.
    With `class_weight` "balanced", all classes count as equally frequent; "auto" does that past 3:1, "none" never.
    `cluster` is a Dask `Client`, a scheduler's address, or "local:N"; images may be Dask or Zarr arrays.
    `settings` are `seed`, `threads`, `memory`, `optimize` and `cache`.
    """
    recipe, options, shown = as_recipe(architecture), Settings(**settings), progress_for(progress)
    with site_for(cluster, options.threads) as site:
        given = _split(site, images, labels, groups), None if validation is None else _split(site, *validation)
        train, validation_split = grouped(*given, options.threads or machine.usable_cores())
        others = None if unlabeled is None else site.attach(as_images(unlabeled))
        training = TrainingSet.of(train, options.seed, validation_split, others, balances(class_weight, train.labels))
        ((model,),) = fit_together([architecture_for(recipe, training, options, shown)], training, options, shown)
        model.preprocessing = Preprocessing.like(training.images)
    return model


def architecture_for(
    recipe: Recipe, training: TrainingSet, settings: Settings, progress: Progress, shrinks: bool = True
) -> Architecture:
    if isinstance(recipe, Architecture):
        return recipe
    architecture = choose_architecture(recipe, training, settings, progress, shrinks)
    progress.note(f"the {recipe} preset chose {architecture}")
    return architecture


def _split(site: Site, images: Any, labels: Any, groups: Any = None) -> Split:
    images = site.attach(as_images(images))
    return Split(images, as_labels(labels, len(images)), groups=None if groups is None else np.asarray(groups))

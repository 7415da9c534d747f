"""Fitting on images that a program holds."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from archc.data.sample_weights import favour_a_class, weighted
from archc.errors import DataError, SettingsError
from archc.heads.aims import ClassWeight
from archc.language import Architecture, Conv
from archc.model.model import Model
from archc.results.result import Result
from archc.runtimes import runtime_for
from archc.runtimes.protocol import Runtime
from archc.support.arguments import public
from archc.support.settings import Settings
from archc.workflows.closer_look import fitted_closely_enough
from archc.workflows.inputs import FOR_PATHS_ONLY, DataOptions, Inputs
from archc.workflows.presets import Recipe, as_recipe, layers_of
from archc.workflows.shrink import suited, within
from archc.workflows.trial import Trial

_OMITTED: Any = ...  # unlike None, which asks for features alone


@public(Settings, DataOptions, without=FOR_PATHS_ONLY)
def fit(
    architecture: str | Architecture | None,
    images: Any,
    labels: Any = _OMITTED,
    *,
    class_weight: ClassWeight = "auto",
    sample_weight: Any = None,
    recall: Mapping[Any, float] | None = None,
    false_alarm_rate: float | None = None,
    pretrained: bool = True,
    time: str | float | None = None,
    max_size: str | float | None = None,
    progress: bool = False,
    cluster: Any = None,
    **options: Any,
) -> Model:
    """Fit a network on images and their labels. With None for those, it gives only features.

    The `task` is "classes", "number" (N or N × k numbers), "labels" (N × k of 0 and 1, or a list of labels for each
    image), or "anomaly" (good images alone, with a `false_alarm_rate`). Plain cases are recognised without it.
    `images` is an N×H×W or N×H×W×C array, or a list of paths, Pillow images, bytes, open files or arrays. Those are
    read as a folder's files are, with the options `size`, `resize` and `bit_depth`.
    `architecture` is a string, a syntax tree, the name of a preset, or None for the default preset.
    Choices are made on `validation` (images, labels), or else on a part of the images that is set aside, with the
    rows of each of `groups` on one side. `unlabeled` images also feed the layers that need no labels.
    With `class_weight` "balanced", all classes count as equally frequent; "auto" does that past 3:1, "none" never.
    A dict multiplies the odds of the classes that it names. An image counts as often as its `sample_weight` says.
    `recall`, such as {"defect": 0.95}, sets the decision so that this share of a class is found.
    A preset may use a pretrained network, unless `pretrained` is false; with a `time`, such as "2m", and no
    architecture, the most accurate preset that should finish in it is taken. A model whose file would be over
    `max_size`, such as "10MB", is shrunk to that.
    `cluster` is a Dask `Client`, a scheduler's address, or "local:N"; images may be Dask or Zarr arrays.
    The other options are `seed`, `threads`, `memory`, `optimize` and `cache`.
    """
    if labels is _OMITTED and options.get("task") != "anomaly":
        raise SettingsError('fit needs the images\' labels; pass None for features alone, or task="anomaly"')
    labels = None if labels is _OMITTED else labels
    request, inputs = as_recipe(architecture, pretrained, time), Inputs.of_pair(images, labels, options)
    request = suited(request, max_size, inputs)
    if labels is None and options.get("task") != "anomaly" and needs_labels(request):
        raise DataError("a preset, or a network with a Fisher C, needs labels")

    def run(runtime: Runtime, recipe: Recipe, side: int) -> Result:
        dataset = inputs.loaded(runtime, progress, side)
        train, weights = weighted(dataset.train, sample_weight)
        would_undo_them = class_weight == "auto" and favour_a_class(dataset.train.labels, sample_weight)
        given = replace(dataset, train=train), "none" if would_undo_them else class_weight, runtime, inputs.settings
        with closing(
            Trial.of("", *given, progress, recall=recall, false_alarm_rate=false_alarm_rate, weights=weights)
        ) as trial:
            return trial.run(recipe, labels is not None)

    with runtime_for(cluster, inputs.settings.threads) as runtime:
        result = fitted_closely_enough(request, inputs, None, progress, partial(run, runtime))
    model = within(result, max_size, progress).model
    assert model is not None
    return model


def needs_labels(recipe: Recipe) -> bool:
    return not isinstance(recipe, Architecture) or any(layer.method == "FWM" for layer in layers_of(recipe, Conv))

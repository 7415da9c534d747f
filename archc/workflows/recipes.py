"""Settles which preset answers a request, and loads files at the size that a recipe reads."""

import math
import sys
from dataclasses import replace
from typing import Any

import numpy as np

from archc import data
from archc.data import Dataset, Description
from archc.data.arrays import image_shape
from archc.data.files.readers import PathName
from archc.errors import WeightsError
from archc.language import Architecture, Net, Shape
from archc.pretrained.catalogue import BACKBONES
from archc.pretrained.download import announce_download, fetch
from archc.support import machine
from archc.support.settings import Settings
from archc.workflows.explain import explain
from archc.workflows.preset_choice import TRIAL_IMAGES
from archc.workflows.presets import Preset, Recipe, Request, file_side, ladder, layers_of

_SECONDS_TO_START = 2  # of Python, the kernels and the data's listing
_TRIAL_SHARE = 2.5  # of the time of `fast` on the trial's images
_SIDE_TO_JUDGE_BY = 160  # at which no long picture's short side is shrunk below what a network needs
_WORK_PER_FILE_PIXEL = 900  # to decode and shrink it


def settled(recipe: Recipe, sizes: Description, settings: Settings, fetches: bool = True) -> Architecture | Preset:
    """A preset goes on without a network whose weights cannot be had, if it `fetches` them."""
    if not isinstance(recipe, Request):
        return recipe
    rungs = ladder(recipe, sizes)
    if recipe.seconds is not None:
        rungs = rungs[:1] + [rung for rung in rungs if predicted_seconds(rung, sizes, settings) <= recipe.seconds]
    try:
        networks = layers_of(rungs[-1].architecture(Shape(*sizes.shape), sizes.train), Net) if fetches else []
        for name in dict.fromkeys(layer.backbone for layer in networks):
            fetch(BACKBONES[name], announce_download)
    except WeightsError as error:
        print(f"going on without a pretrained network: {error}", file=sys.stderr, flush=True)
        return settled(recipe._replace(pretrained=False), sizes, settings)
    return rungs[-1]


def predicted_seconds(preset: Preset, sizes: Description, settings: Settings) -> float:
    """Of the whole command. Infinite if the budget would refuse it."""
    options: dict[str, Any] = {"threads": settings.threads, "memory": settings.memory}
    shape, classes = Shape(*sizes.shape), max(sizes.classes, 2)
    images = max(sizes.train, classes)
    whole = explain(
        preset.architecture(shape, images), shape, classes, images=images, test_images=sizes.test, **options
    )
    seconds = _SECONDS_TO_START + whole.seconds
    if preset.may_flip:
        few = max(min(images, TRIAL_IMAGES), classes)
        trial = explain(Preset("fast").architecture(shape, few), shape, classes, images=few, test_images=few, **options)
        seconds += trial.seconds * (_TRIAL_SHARE + (3 if preset.may_shift else 0))
    decoding = _WORK_PER_FILE_PIXEL * sizes.file_pixels / machine.core_flops() / settings.cores
    return math.inf if whole.refusal else seconds + decoding


def sizes_of(dataset: Dataset) -> Description:
    train, shape = dataset.train, image_shape(dataset.train.images.shape)
    return Description(shape, len(np.unique(train.labels)), len(train), len(dataset.test or ()), dataset.size_is_given)


def settled_with_side(
    recipe: Recipe, source: PathName, limit: int | None, settings: Settings, fetches: bool = True, **describing: Any
) -> tuple[Architecture | Preset, int]:
    """From the headers alone; with the `least_side` to load the data at."""
    if isinstance(recipe, Architecture):
        return recipe, file_side(recipe)
    sizes = data.describe(source, least_side=_SIDE_TO_JUDGE_BY, **describing)
    sizes = replace(sizes, train=min(limit or sizes.train, sizes.train))
    chosen = settled(recipe, sizes, settings, fetches)
    assert isinstance(chosen, Preset)
    return chosen, file_side(chosen.architecture(Shape(*sizes.shape), sizes.train))

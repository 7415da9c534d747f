"""Settles which preset answers a request, and loads files at the size that a recipe reads."""

import math
import sys
from dataclasses import replace

from archc.data import Description
from archc.errors import WeightsError
from archc.language import Architecture, Net, Shape
from archc.pretrained.catalogue import BACKBONES
from archc.pretrained.download import announce_download, fetch
from archc.support import machine
from archc.support.settings import Settings
from archc.support.units import format_seconds
from archc.workflows.explanation import explained
from archc.workflows.inputs import Inputs
from archc.workflows.presets import Preset, Recipe, Request, file_side, ladder, layers_of

_SECONDS_TO_START = 2  # of Python, the kernels and the data's listing
_TRIAL_SHARE = 2.5  # of the time of `fast` on the trial's images
_SIDE_TO_JUDGE_BY = 160  # at which no long picture's short side is shrunk below what a network needs
_WORK_PER_FILE_PIXEL = 900  # to decode and shrink it


def settled(recipe: Recipe, sizes: Description, settings: Settings, fetches: bool = True) -> Architecture | Preset:
    """A preset goes on without a network whose weights cannot be had, if it `fetches` them."""
    if not isinstance(recipe, Request):
        return recipe
    preset, seconds = _chosen(recipe, sizes, settings)
    try:
        networks = layers_of(preset.architecture(Shape(*sizes.shape), sizes.train), Net) if fetches else []
        for name in dict.fromkeys(layer.backbone for layer in networks):
            fetch(BACKBONES[name], announce_download)
    except WeightsError as error:
        print(f"going on without a pretrained network: {error}", file=sys.stderr, flush=True)
        return settled(recipe._replace(pretrained=False), sizes, settings)
    if recipe.seconds is not None and recipe.seconds < seconds < math.inf:
        wanted, likely = map(format_seconds, (recipe.seconds, seconds))
        print(f"the time of {wanted} will be passed: the quickest recipe takes about {likely}", file=sys.stderr)
    return preset


def _chosen(request: Request, sizes: Description, settings: Settings) -> tuple[Preset, float]:
    """The most accurate that should finish in time, or else the quickest; with its seconds, if they matter."""
    rungs = ladder(request, sizes)
    if request.seconds is None:
        return rungs[-1], 0
    timed = [(rung, predicted_seconds(rung, sizes, settings)) for rung in rungs]
    in_time = [(rung, seconds) for rung, seconds in timed if seconds <= request.seconds]
    return in_time[-1] if in_time else min(timed, key=lambda pair: pair[1])


def predicted_seconds(preset: Preset, sizes: Description, settings: Settings) -> float:
    """Of the whole command. Infinite if the budget would refuse it."""
    limits = Settings(threads=settings.threads, memory=settings.memory)
    shape, classes = Shape(*sizes.shape), max(sizes.classes, 1 if sizes.task == "anomaly" else 2)
    images = max(sizes.train, classes, 2)
    whole = explained(preset.architecture(shape, images), replace(sizes, classes=classes, train=images), limits)
    seconds = _SECONDS_TO_START + whole.seconds
    if preset.may_flip:
        from archc.workflows.preset_choice import TRIAL_IMAGES  # with it come the kernels, which explain does without

        few = max(min(images, TRIAL_IMAGES), classes)
        trial = explained(
            Preset("fast").architecture(shape, few), replace(sizes, classes=classes, train=few, test=few), limits
        )
        seconds += trial.seconds * (_TRIAL_SHARE + (3 if preset.may_shift else 0))
    decoding = _WORK_PER_FILE_PIXEL * sizes.file_pixels / machine.core_flops() / settings.cores
    return math.inf if whole.refusal else seconds + decoding


def settled_with_side(
    recipe: Recipe, inputs: Inputs, limit: int | None, fetches: bool = True
) -> tuple[Architecture | Preset, int]:
    """From the headers alone; with the `least_side` to load the data at."""
    if isinstance(recipe, Architecture):
        return recipe, file_side(recipe)
    sizes = inputs.sizes(_SIDE_TO_JUDGE_BY, limit)
    chosen = settled(recipe, sizes, inputs.settings, fetches)
    assert isinstance(chosen, Preset)
    return chosen, file_side(chosen.architecture(Shape(*sizes.shape), sizes.train))

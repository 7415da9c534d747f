"""The default preset's second fit, for pictures whose class lies in a spot that is too small for the first."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace

from archc.language import Architecture, Peak
from archc.model.model import Model
from archc.results.result import Result
from archc.workflows.blend_strings import MOST_IMAGES_FOR_ALL_AXES, close_string
from archc.workflows.inputs import Inputs
from archc.workflows.presets import Preset, Recipe, Request, file_side
from archc.workflows.recipes import settled_with_side

_LEAST_SIDE, _MOST_SIDE = 182, 266
_LEAST_WEIGHT = 0.1  # of the oddest cells' branch: 0.15 to 0.6 on surface defects, and up to 0.06 on photographs
_GOOD_ENOUGH = 0.99


def fitted_closely_enough(
    recipe: Recipe, inputs: Inputs, limit: int | None, progress: bool, fit: Callable[[Recipe, int], Result]
) -> Result:
    """`fit` takes a settled recipe, and the least side to load the data at. Only training images decide."""
    chosen, side = settled_with_side(recipe, inputs, limit)
    first = fit(chosen, side)
    is_default = isinstance(recipe, Request) and recipe.name == "default"
    if not (is_default and isinstance(chosen, Preset) and first.model and _leans_on_odd_cells(first.model)):
        return first
    closer = _closer_string(inputs, limit)
    if closer is None:
        return first
    if progress:
        print(f"small spots decide the class, so the default preset looks closer: {closer}", file=sys.stderr)
    kept, dropped = first, fit(closer, file_side(closer))
    if dropped.model and _sees_better(dropped.model, first.model):
        kept, dropped = dropped, kept
    elif progress:
        print("that was no better on the training images, so the first fit stands", file=sys.stderr)
    spent = dropped.seconds or 0
    return replace(kept, seconds=spent + (kept.seconds or 0), stages=kept.stages | {"preset": spent})


def _sees_better(second: Model, first: Model) -> bool:
    return (second.choice.validation_loss or 0) < (first.choice.validation_loss or 0)


def _leans_on_odd_cells(model: Model) -> bool:
    weights, accuracy = model.choice.block_weights, model.choice.validation_balanced_accuracy
    branches = zip(model.architecture.branches, weights, strict=False)
    odd = sum(weight for branch, weight in branches if isinstance(branch.layers[-1], Peak))
    return odd >= _LEAST_WEIGHT and accuracy is not None and accuracy < _GOOD_ENOUGH


def _closer_string(inputs: Inputs, limit: int | None) -> Architecture | None:
    """None if the pictures hold no more detail, or the user has set their size."""
    sizes = inputs.sizes(_MOST_SIDE, limit)
    side = min(math.isqrt(sizes.shape[0] * sizes.shape[1]), _MOST_SIDE)
    if side < _LEAST_SIDE or sizes.size_is_given or sizes.train > MOST_IMAGES_FOR_ALL_AXES:
        return None
    return close_string(side)

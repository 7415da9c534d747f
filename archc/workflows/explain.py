"""What a fit would read, compute and cost, without fitting."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from numpy import ndarray

from archc.data import Dataset, Description, Inventory, Source, survey
from archc.data.targets import MOST_TARGETS
from archc.data.tasks import check_task
from archc.errors import SettingsError
from archc.language import Architecture, Shape, shapes
from archc.support.arguments import public, shown
from archc.support.settings import Settings
from archc.workflows.explanation import Explanation, explained
from archc.workflows.inputs import DataOptions, Inputs, options_apart, refuse
from archc.workflows.presets import Preset, as_recipe
from archc.workflows.recipes import settled, settled_with_side

_USUAL_IMAGES, _USUAL_TEST_IMAGES = 50_000, 10_000
_USUAL_DERIVED_CLASSES = 16


@public(Settings, DataOptions)
def explain(
    architecture: str | Architecture | None,
    input_shape: Any = None,
    classes: Any = None,
    *,
    data: Any = None,
    images: int | None = None,
    test_images: int | None = None,
    pretrained: bool = True,
    time: str | float | None = None,
    **options: Any,
) -> Explanation:
    """What `archc explain` does, for 8-bit images of shape (H, W, C) or (H, W) in so many classes.

    There are 50,000 `images` and 10,000 `test_images`, unless they are given. Data, as for `experiment`, can take the
    place of the shape and the classes; `images` is then a limit. With the `task` number or labels,
    `classes` counts those. The rest is as for `experiment`.
    """
    recipe = as_recipe(architecture, pretrained, time)
    if (data is None) == (input_shape is None):
        raise SettingsError("explain needs either a shape and a number of classes, or data")
    if data is None and (_is_a_shape(input_shape) or isinstance(classes, Real)):
        if not _is_a_shape(input_shape):
            raise SettingsError(f"explain: the shape must be like (96, 96, 3), not {shown(input_shape)}")
        reading, settings = options_apart(options)
        task = reading.pop("task", "classes")
        refuse(reading, reading, "is for data, and not for a shape")
        shapes(recipe if isinstance(recipe, Architecture) else "Logit", input_shape)
        sizes = _sizes(input_shape, classes, _USUAL_IMAGES if images is None else images, task)
    else:
        inputs = Inputs.of(input_shape if data is None else data, classes, options)
        recipe, side = settled_with_side(recipe, inputs, images, fetches=False)
        sizes, settings = inputs.sizes(side, images), inputs.settings
    sizes = sizes if test_images is None else replace(sizes, test=test_images)
    recipe = settled(recipe, sizes, settings, fetches=False)
    if isinstance(recipe, Preset):
        return replace(explained(recipe.architecture(Shape(*sizes.shape), sizes.train), sizes, settings), preset=recipe)
    return explained(recipe, sizes, settings)


@public(DataOptions)
def describe_data(data: Any, labels: Any = None, **options: Any) -> Inventory:
    """What `archc data` does: says what a default fit would read and pass over. No image file is decoded."""
    inputs = Inputs.of(data, labels, options)
    _, side = settled_with_side(as_recipe(None), inputs, None, fetches=False)
    if not isinstance(source := inputs.source, Source):
        return (source if isinstance(source, Dataset) else source.dataset(inputs.settings, side)).inventory
    return survey(source, least_side=side, data_dir=options.get("data_dir"), size=options.get("size"))


def _is_a_shape(given: Any) -> bool:
    is_a_list = isinstance(given, tuple | list) or (isinstance(given, ndarray) and given.ndim == 1)
    return is_a_list and all(isinstance(side, Real) for side in given)


def _sizes(shape: Sequence[int], classes: Any, images: int, task: str) -> Description:
    check_task(task)
    classes = 1 if task == "anomaly" or (task == "number" and classes is None) else classes
    if not isinstance(classes, Integral):
        raise SettingsError(f"explain: classes must be a whole number, not {shown(classes)}")
    sizes = Description(Shape(*map(int, (*shape, 1)[:3])), int(classes), images, _USUAL_TEST_IMAGES, task=task)
    if task not in ("number", "labels"):
        return sizes
    if not 1 <= sizes.classes <= MOST_TARGETS:
        raise SettingsError(f"a model has from 1 to {MOST_TARGETS:,} numbers or labels, not {classes}")
    return replace(
        sizes, classes=min(_USUAL_DERIVED_CLASSES, images), target_names=tuple(map(str, range(sizes.classes)))
    )

"""Pictures of what a model's layers learnt, and of what they make of an image."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.errors import DataError, SettingsError
from archc.language import Bank, Net
from archc.model.parts import ModelParts
from archc.solvers.filters import Filters
from archc.support.markup import figure, tag
from archc.support.pictures import mosaic
from archc.support.views import View

_MOST_FILTERS, _FILTER_PIXELS = 64, 42
_MOST_MAPS, _MAP_PIXELS = 32, 96


def filters_view(model: ModelParts) -> View:
    if not (figures := list(first_filters(model))):
        raise SettingsError(f"{model.architecture} has no fitted filters on the pixels")
    return View(f"the first filters of {model.architecture}", tag("div", figures, style="display:flex;flex-wrap:wrap"))


def first_filters(model: ModelParts) -> Iterator[Markup]:
    """Of each bank that no other precedes."""
    for prefix, filters in model.banks.items():
        if not any(isinstance(layer, Bank | Net) for layer in prefix.layers[:-1]):
            shades = _shades(_patterns(filters)[:_MOST_FILTERS])
            shown = mosaic(shades, f"filters of {prefix.bank}", _FILTER_PIXELS)
            yield figure(shown, f"{prefix}: {len(shades)} of {prefix.bank.filters} filters")


def maps_view(model: ModelParts, transform: Callable[..., ndarray], image: Any, layer: int | str | None) -> View:
    """The channels that vary most, each at full contrast. The `layer` is by default the first with wide filters."""
    if layer is None:
        wide = (prefix for prefix, filters in model.banks.items() if len(filters.weights) > 1)
        layer = next(("-".join(map(str, prefix.layers)) for prefix in wide), 0)
    is_bare = getattr(image, "shape", None) in (model.input_shape, model.input_shape[:2])
    maps, *others = transform(image[None] if is_bare else image, layer)
    if others:
        raise DataError(f"maps are shown for one image, but these are {1 + len(others):,}")
    channels = np.sort(np.argsort(-maps.std((0, 1)), kind="stable")[:_MOST_MAPS])
    tiles = np.moveaxis(maps[..., channels], 2, 0)[..., None]
    tiles = tiles - tiles.min((1, 2), keepdims=True)
    name = f"maps after {layer}" if isinstance(layer, str) else f"maps after layer {layer}"
    shown = mosaic(tiles / (tiles.max((1, 2), keepdims=True) + 1e-30), name, _MAP_PIXELS)
    return View(f"the {name}", figure(shown, f"{len(channels)} of the {maps.shape[2]} {name}"))


def _patterns(filters: Filters) -> ndarray:
    """Filters × size × size × channels. A Km's are its centroids."""
    if filters.centroids is None:
        return np.moveaxis(filters.weights, 3, 0)
    return filters.centroids.reshape(-1, *filters.weights.shape[:3])


def _shades(patterns: ndarray) -> ndarray:
    """Each at full contrast about mid-grey."""
    if patterns.shape[3] != 3:  # the mean of a filter's channels may well be zero, so show its strongest
        strongest = np.square(patterns).sum((1, 2)).argmax(1)
        patterns = np.take_along_axis(patterns, strongest[:, None, None, None], 3)
    return 0.5 + patterns / (2 * np.abs(patterns).max((1, 2, 3), keepdims=True) + 1e-30)

"""Strings for people who just want a classifier, made by rule from the shape and size of the data."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from archc.errors import SettingsError
from archc.language import Architecture, Averaging, Blend, Net, Shape, Size, parse
from archc.language.layers import walk
from archc.language.limits import MAX_NET_SIDE
from archc.support.settings import parse_seconds
from archc.workflows.anomaly_strings import anomaly_string
from archc.workflows.blend_strings import MOST_IMAGES_FOR_ALL_AXES, OUTLINES, blend_string
from archc.workflows.grid_strings import grid_string

if TYPE_CHECKING:  # the command line starts without NumPy
    from archc.data import Description

PRESETS = ("fast", "default", "best")
_LARGEST_GRID_SIDE = 48  # of the short side: smaller pictures show a pretrained network too little
_DEFAULT_SIDE, _SIDE_FOR_MANY, _BEST_SIDE = 126, 112, 224
_ANOMALY_SIDE, _BEST_ANOMALY_SIDE = 196, 336  # a defect may be far smaller than what decides a class
_COLUMNS_SIDE = 154  # numbers and labels hang on finer detail than a class does
_MANY_IMAGES = 5000
_LEAST_SIDE_FOR_OUTLINES = 20
_SIDES_BY_TIME = (84, 112, 126, 168, 224)


class Request(NamedTuple):
    """A preset, as the user asks for it."""

    name: str | None  # None leaves it to `seconds`
    pretrained: bool = True
    seconds: float | None = None


class Preset(NamedTuple):
    """A preset, once the data's sizes and the weights at hand are known. A trial still decides its symmetries."""

    name: str
    blends: bool = False
    network_side: int = 0  # 0 for none
    size_is_given: bool = False
    task: str = "classes"

    @property
    def may_flip(self) -> bool:
        return not self.network_side and self.task != "anomaly"  # a pretrained network would have to run twice

    @property
    def may_shift(self) -> bool:
        return self.name == "best" and not self.blends

    def architecture(self, shape: Shape, images: int, flip: bool = True, shift: bool = True) -> Architecture:
        """For so many labelled images of this shape. `flip` and `shift` say what keeps an image's class."""
        if self.task == "anomaly":
            return anomaly_string(self.name, shape, self.network_side, self.size_is_given)
        if self.blends:
            plain = blend_string(self.network_side, self.name == "best", images, self.size_is_given)
        else:
            plain = grid_string(self.name, shape, images, shift, shrinks=not self.size_is_given)
            # Where a mirror changes the class, pictures are aligned and told apart by their shapes, as signs are.
            if self.name != "fast" and not flip and images <= MOST_IMAGES_FOR_ALL_AXES and _is_compact(shape):
                plain = replace(
                    plain, branches=plain.branches + parse(OUTLINES).branches, classifier=Blend(), source=""
                )
        return replace(plain, flip=flip and self.may_flip)


Recipe = Architecture | Request | Preset


def as_recipe(given: Recipe | str | None, pretrained: bool = True, time: str | float | None = None) -> Recipe:
    """Parses a string unless it names a preset. None is the default preset, or the best that `time` allows."""
    if time is not None and given is not None:
        raise SettingsError("a time picks the recipe, so give no architecture or preset with it")
    if given is None:
        return Request("default", pretrained) if time is None else Request(None, pretrained, parse_seconds(time))
    if isinstance(given, str) and given in PRESETS:
        return Request(given, pretrained)
    recipe = parse(given) if isinstance(given, str) else given
    if not pretrained and isinstance(recipe, Architecture) and layers_of(recipe, Net):
        raise SettingsError(f"{layers_of(recipe, Net)[0]} is a pretrained network, which --no-pretrained forbids")
    return recipe


def ladder(request: Request, sizes: "Description") -> list[Preset]:
    """The presets that could answer the request, from the least accurate to the most."""
    shape, given = Shape(*sizes.shape), sizes.size_is_given
    rungs = [
        Preset(name, name != "fast" and min(shape[:2]) > _LARGEST_GRID_SIDE, 0, given, sizes.task) for name in PRESETS
    ]
    fast, default, best = rungs
    if default.blends and request.pretrained and shape.channels in (1, 3):
        usual, most = _DEFAULT_SIDE if sizes.train <= _MANY_IMAGES else _SIDE_FOR_MANY, _BEST_SIDE
        if sizes.target_names and sizes.train <= _MANY_IMAGES:
            usual = _COLUMNS_SIDE
        if sizes.task == "anomaly":
            usual, most = _ANOMALY_SIDE, _BEST_ANOMALY_SIDE
        own = min(round(math.sqrt(shape.height * shape.width)), MAX_NET_SIDE) if given else 0
        sides = (usual,) if request.name else _SIDES_BY_TIME
        defaults = [default._replace(network_side=max(own, side)) for side in sides]
        rungs = [fast, default, *defaults, best._replace(network_side=max(own, most))]
    return [rung for rung in rungs if rung.name == request.name][-1:] if request.name else rungs


def file_side(architecture: Architecture) -> int:
    """Files are decoded to at least so many pixels a side, if they have them: the most that a branch starts with."""
    starts = (
        next((x for x in branch.layers if not isinstance(x, Averaging)), None) for branch in architecture.branches
    )
    return max(
        x.side if isinstance(x, Net) else math.isqrt(math.prod(x.sides)) if isinstance(x, Size) else 0 for x in starts
    )


def _is_compact(shape: Shape) -> bool:
    return min(shape[:2]) >= _LEAST_SIDE_FOR_OUTLINES and max(shape[:2]) <= 2 * min(shape[:2])


def layers_of(architecture: Architecture, kind: type) -> list[Any]:
    return [layer for branch in architecture.branches for layer in walk(branch.layers) if isinstance(layer, kind)]

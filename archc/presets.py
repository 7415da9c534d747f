"""Strings for people who just want a classifier, made by rule from the shape and size of the data."""

from dataclasses import replace
from typing import NamedTuple

from archc.errors import SettingsError
from archc.language import Architecture, Shape, parse


class Preset(NamedTuple):
    filters: int  # for colour; grey patches have less to tell apart, and get half as many
    axes: int
    largest_side: int  # larger images are averaged down first


PRESETS = {"fast": Preset(64, 192, 48), "default": Preset(256, 768, 64), "best": Preset(768, 2048, 96)}

_FEW_IMAGES = 20_000  # the kernel then costs so little that there is time for twice the filters
_SMALLEST_PICTURE = 4  # below this side, an input is a list of features


def preset_architecture(name: str, shape: Shape, images: int, flip: bool) -> Architecture:
    """For so many labelled images of this shape."""
    if name not in PRESETS:
        raise SettingsError(f"there is no preset {name!r}; choose one of {', '.join(PRESETS)}")
    preset = PRESETS[name]
    words = [*_layers(preset, shape, images), f"Kernel({preset.axes})"]
    return replace(parse("-".join(words)), flip=flip)


def _layers(preset: Preset, shape: Shape, images: int) -> list[str]:
    side, grey = min(shape.height, shape.width), shape.channels == 1
    if side < _SMALLEST_PICTURE:
        return []
    factor = -(-side // preset.largest_side)
    side = -(-side // factor)
    patch = min(max(round(side / 8), 3) + grey, 7, side // 2)
    cells = min(3 + grey + (preset is PRESETS["best"]), side - patch + 1)
    filters = preset.filters // (1 + grey) * (1 + (images <= _FEW_IMAGES and preset is PRESETS["default"]))
    shrink = [f"AP({factor},{factor})"] * (factor > 1)
    return [*shrink, f"Wk({patch},{filters})", "R2(0.5)", f"GP{cells}", "Pow(0.5)"]

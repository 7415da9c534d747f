"""Strings for people who just want a classifier, made by rule from the shape and size of the data."""

from dataclasses import replace
from typing import NamedTuple

from archc.errors import SettingsError
from archc.language import Architecture, Shape, parse


class Preset(NamedTuple):
    filters: int
    cells: int
    axes: int
    largest_side: int  # larger images are averaged down first
    most_centres: int | None = None  # if fewer than a Kernel has anyway


PRESETS = {
    "fast": Preset(64, 3, 128, 48, 25_000),
    "default": Preset(384, 3, 1024, 64),
    "best": Preset(512, 4, 2048, 96),
}

_SMALLEST_PICTURE = 4  # below this side, an input is a list of features


def preset_architecture(name: str, shape: Shape, images: int, flip: bool) -> Architecture:
    """For so many labelled images of this shape."""
    if name not in PRESETS:
        raise SettingsError(f"there is no preset {name!r}; choose one of {', '.join(PRESETS)}")
    preset = PRESETS[name]
    if shape.channels == 1:  # grey patches have less to tell apart
        preset = preset._replace(filters=preset.filters // 2, axes=preset.axes // 2, cells=preset.cells + 1)
    cap = f",{preset.most_centres}" if preset.most_centres and images > preset.most_centres else ""
    return replace(parse("-".join([*_layers(preset, shape), f"Kernel({preset.axes}{cap})"])), flip=flip)


def _layers(preset: Preset, shape: Shape) -> list[str]:
    side = min(shape.height, shape.width)
    if side < _SMALLEST_PICTURE:
        return []
    factor = -(-side // preset.largest_side)
    side = -(-side // factor)
    patch = min(max(round(side / 8), 3) + (shape.channels == 1), 7, side // 2)
    shrink = [f"AP({factor},{factor})"] * (factor > 1)
    cells = min(preset.cells, side - patch + 1)
    return [*shrink, f"Wk({patch},{preset.filters})", "R2(0.5)", f"GP{cells}", "Pow(0.5)"]

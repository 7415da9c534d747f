"""Strings for people who just want a classifier, made by rule from the shape and size of the data."""

from dataclasses import replace
from typing import NamedTuple

from archc.errors import SettingsError
from archc.language import Architecture, Shape, parse
from archc.language.limits import MAX_COPIES
from archc.language.syntax import DEFAULT_KERNEL_CENTRES


class SecondLayer(NamedTuple):
    axes: int  # that the first layer's maps are reduced to
    exemplars: int


class Preset(NamedTuple):
    filters: int
    axes: int
    largest_side: int  # larger images are averaged down first
    most_centres: int = DEFAULT_KERNEL_CENTRES
    second: SecondLayer | None = None
    shifts: bool = False  # whether shifted copies may fill the centres that the images leave


PRESETS = {
    "fast": Preset(64, 128, 48, 25_000),
    "default": Preset(128, 768, 64, second=SecondLayer(64, 768)),
    "best": Preset(384, 2048, 96, 120_000, SecondLayer(192, 6144), shifts=True),
}
# Grey patches have less to tell apart.
_GREY_PRESETS = {
    "fast": PRESETS["fast"]._replace(filters=32, axes=64),
    "default": PRESETS["default"]._replace(filters=192, axes=512, second=None),
    "best": PRESETS["best"]._replace(filters=192, axes=1024, second=SecondLayer(96, 3072)),
}

_CELLS, _FINE_CELLS = 3, 10  # a side, of the first layer's features and of the map that the second layer reads
_SMALLEST_PICTURE = 4  # below this side, an input is a list of features


def preset_architecture(name: str, shape: Shape, images: int, flip: bool, shift: bool = False) -> Architecture:
    """For so many labelled images of this shape. `flip` and `shift` say what keeps an image's class."""
    if name not in PRESETS:
        raise SettingsError(f"there is no preset {name!r}; choose one of {', '.join(PRESETS)}")
    grey = shape.channels == 1
    preset = (_GREY_PRESETS if grey else PRESETS)[name]
    copies = min(max(preset.most_centres // images - 1, 0), MAX_COPIES) * (shift and preset.shifts)
    default_would_do = images * (1 + copies) <= min(preset.most_centres, DEFAULT_KERNEL_CENTRES)
    cap = "" if default_would_do or preset.most_centres == DEFAULT_KERNEL_CENTRES else f",{preset.most_centres}"
    words = [*_layers(preset, shape, grey), f"Kernel({preset.axes}{cap})"]
    return replace(parse("-".join(words)), flip=flip, shifts=copies)


def _layers(preset: Preset, shape: Shape, grey: bool) -> list[str]:
    side = min(shape.height, shape.width)
    if side < _SMALLEST_PICTURE:
        return []
    factor = -(-side // preset.largest_side)
    side = -(-side // factor)
    patch = min(max(round(side / 8), 3) + grey, 7, side // 2)
    first = [*[f"AP({factor},{factor})"] * (factor > 1), f"Wk({patch},{preset.filters})"]
    features = f"GP{min(_CELLS + grey, side - patch + 1)}-Pow(0.5)"
    if not preset.second or side - patch + 1 < _FINE_CELLS:
        return [*first, "R2(0.5)", features]
    second = f"Pow(0.5)-Wh(1,{preset.second.axes})-Ex(2,{preset.second.exemplars})-R(0.5)-GP2-Pow(0.5)"
    return [*first, "R2(0.25)", f"GP{_FINE_CELLS}", f"Tap({features})", second]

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
    "default": Preset(192, 768, 64, second=SecondLayer(64, 1024)),
    "best": Preset(384, 2048, 96, 120_000, SecondLayer(192, 6144), shifts=True),
}

_CELLS, _FINE_CELLS = 3, 10  # a side, of the first layer's features and of the map that the second layer reads
_SMALLEST_PICTURE = 4  # below this side, an input is a list of features


def preset_architecture(name: str, shape: Shape, images: int, flip: bool, shift: bool = False) -> Architecture:
    """For so many labelled images of this shape. `flip` and `shift` say what keeps an image's class."""
    if name not in PRESETS:
        raise SettingsError(f"there is no preset {name!r}; choose one of {', '.join(PRESETS)}")
    preset = PRESETS[name]
    grey = shape.channels == 1  # such patches have less to tell apart
    copies = min(max(preset.most_centres // images - 1, 0), MAX_COPIES) * (shift and preset.shifts)
    capped = min(preset.most_centres, DEFAULT_KERNEL_CENTRES) < images * (1 + copies)
    cap = f",{preset.most_centres}" * (capped and preset.most_centres != DEFAULT_KERNEL_CENTRES)
    words = [*_layers(preset, shape, grey), f"Kernel({preset.axes // (1 + grey)}{cap})"]
    return replace(parse("-".join(words)), flip=flip, shifts=copies)


def _layers(preset: Preset, shape: Shape, grey: bool) -> list[str]:
    side = min(shape.height, shape.width)
    if side < _SMALLEST_PICTURE:
        return []
    factor = -(-side // preset.largest_side)
    side = -(-side // factor)
    patch = min(max(round(side / 8), 3) + grey, 7, side // 2)
    first = [*[f"AP({factor},{factor})"] * (factor > 1), f"Wk({patch},{preset.filters // (1 + grey)})"]
    features = f"GP{min(_CELLS + grey, side - patch + 1)}-Pow(0.5)"
    if not preset.second or side - patch + 1 < _FINE_CELLS:
        return [*first, "R2(0.5)", features]
    axes, exemplars = (count // (1 + grey) for count in preset.second)
    second = f"Pow(0.5)-Wh(1,{axes})-Ex(2,{exemplars})-R(0.5)-GP2-Pow(0.5)"
    return [*first, "R2(0.25)", f"GP{_FINE_CELLS}", f"Tap({features})", second]

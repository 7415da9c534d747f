"""The presets' strings for small pictures: filters of their own, pooled on a grid."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from archc.language import Architecture, Shape, parse
from archc.language.limits import MAX_COPIES
from archc.language.syntax import DEFAULT_KERNEL_CENTRES


class Widths(NamedTuple):
    """Of a branch. Without exemplars, it has one layer."""

    filters: int
    axes: int = 0  # that the first layer's maps are reduced to
    exemplars: int = 0


class _Sizes(NamedTuple):
    main: Widths
    detail: Widths | None  # a finer branch that sees no colour, which would otherwise take most of the filters
    axes: int
    largest_side: int  # larger images are averaged down first
    most_centres: int = DEFAULT_KERNEL_CENTRES
    shifts: bool = False  # whether shifted copies may fill the centres that the images leave


_PRESETS = {
    "fast": _Sizes(Widths(64), None, 128, 48, 25_000),
    "default": _Sizes(Widths(128), Widths(32, 16, 384), 768, 64),
    "best": _Sizes(Widths(256, 128, 3072), Widths(64, 32, 4096), 3072, 96, 120_000, shifts=True),
}
# Grey patches have less to tell apart.
_GREY_PRESETS = {
    "fast": _PRESETS["fast"]._replace(main=Widths(32), axes=64),
    "default": _PRESETS["default"]._replace(main=Widths(192), detail=None, axes=512),
    "best": _PRESETS["best"]._replace(main=Widths(192, 64, 1024), detail=Widths(64, 32, 1024), axes=2048),
}

_CELLS = 3  # a side, of the first layer's features
_MAIN_CELLS, _DETAIL_CELLS = 10, 15  # a side, of the maps that the second layers read
_TONE_CELLS, _TONE_CUTS = 12, 32
_STRIPS = 4, 24  # ratios of the sides at which cells stay square, so that one end is not blurred with the rest
_TEXTURE_FLOOR = 10  # with no colour to leave out, the detail branch sees faint texture instead
_SMALLEST_PICTURE = 4  # below this side, an input is a list of features


def grid_string(name: str, shape: Shape, images: int, shift: bool, shrinks: bool) -> Architecture:
    """For so many labelled images of this shape. Large ones are averaged down first, if it `shrinks`."""
    preset = (_GREY_PRESETS if shape.channels == 1 else _PRESETS)[name]
    copies = min(max(preset.most_centres // images - 1, 0), MAX_COPIES) if shift and preset.shifts else 0
    default_would_do = images * (1 + copies) <= min(preset.most_centres, DEFAULT_KERNEL_CENTRES)
    cap = "" if default_would_do or preset.most_centres == DEFAULT_KERNEL_CENTRES else f",{preset.most_centres}"
    words = " + ".join(_branches(preset, shape, shrinks)), f"Kernel({preset.axes}{cap})"
    return replace(parse("-".join(filter(None, words))), shifts=copies)


def _branches(preset: _Sizes, shape: Shape, shrinks: bool) -> Iterator[str]:
    side, grey = min(shape.height, shape.width), shape.channels == 1
    wider = 1 if grey else 0  # patches and grids, where there is no colour to tell them apart
    if side < _SMALLEST_PICTURE:
        return
    factor = -(-side // preset.largest_side) if shrinks else 1
    side, shrink = -(-side // factor), _averaging(factor)
    patch = min(max(round(side / 8), 3) + wider, 7, side // 2)
    first, cells = f"{shrink}Wk({patch},{preset.main.filters})", side - patch + 1
    pitch, aspect = cells // (_CELLS + wider), max(shape[:2]) / min(shape[:2])
    is_strip = pitch > 0 and _STRIPS[0] <= aspect <= _STRIPS[1]
    grid = f"GP{min(_CELLS + wider, cells)}"
    if preset.main.exemplars and cells >= _MAIN_CELLS:
        yield f"{first}-R2(0.25)-GP{_MAIN_CELLS}-Tap({grid}-Pow(0.5))-{_second_layer(preset.main, 2, grey)}"
    else:
        yield f"{first}-R2(0.5)-{f'GP({2 * pitch},{pitch})' if is_strip else grid}-Pow(0.5)"
    if preset.detail and cells >= _DETAIL_CELLS:
        bank = f"{max(patch - 1 - wider, 3)},{preset.detail.filters}"
        first = shrink + (f"Wk({bank},{_TEXTURE_FLOOR})" if grey else f"Grey-Wk({bank})")
        yield f"{first}-R2(0.25)-GP{_DETAIL_CELLS}-{_second_layer(preset.detail, 3, grey)}"
    # Patches lose their mean, so only this branch sees how bright an image is, and its share of each colour.
    yield _averaging(side * factor // _TONE_CELLS) + f"Cut(1,{_TONE_CUTS})-R2-AP1-Pow(0.5)"


def _averaging(side: int) -> str:
    return f"AP({side},{side})-" if side > 1 else ""


def _second_layer(widths: Widths, window: int, grey: bool) -> str:
    ending = "R(0.5)-GP4" if grey else "R(1)-GP2"
    return f"Pow(0.5)-Wh(1,{widths.axes})-Ex({window},{widths.exemplars})-{ending}-Pow(0.5)"

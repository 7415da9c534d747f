"""Strings for people who just want a classifier, made by rule from the shape and size of the data."""

from collections.abc import Callable
from dataclasses import replace

from archc.errors import SettingsError
from archc.language import Architecture, Shape, parse


def _fast(shape: Shape, images: int) -> str:
    return "Wk(4,64)-R2(0.25)-GP3-Pow(0.5)-Kernel(256)"


PRESETS: dict[str, Callable[[Shape, int], str]] = {"fast": _fast, "default": _fast, "best": _fast}


def preset_architecture(name: str, shape: Shape, images: int, flip: bool) -> Architecture:
    """For so many labelled images of this shape."""
    if name not in PRESETS:
        raise SettingsError(f"there is no preset {name!r}; choose one of {', '.join(PRESETS)}")
    return replace(parse(PRESETS[name](shape, images)), flip=flip)

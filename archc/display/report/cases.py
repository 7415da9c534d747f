"""Scored images, as cards."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import Any, TypeVar

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.model.model import Model
from archc.results.scored import Scored
from archc.runtimes.protocol import Runtime
from archc.support.markup import figure, tag
from archc.support.pictures import picture

AnyScored = TypeVar("AnyScored", bound=Scored[Any])
MOST_SHOWN = 12


def first(evaluation: AnyScored, rows: ndarray, runtime: Runtime) -> tuple[AnyScored, ndarray]:
    """As many of these rows as are shown, with their pixels."""
    return evaluation.take(rows[:MOST_SHOWN]), runtime.fetch(evaluation.split.images, rows[:MOST_SHOWN])


def cases(
    shown: Scored[Any],
    images: ndarray,
    model: Model,
    caption: Callable[[int], Iterable[str]],
    heat: Callable[..., Markup] | None = None,
) -> Iterator[Markup]:
    """`caption` takes a row. `heat` takes a row and its shades, and then what `picture` takes."""
    names = shown.paths if shown.split.names is not None else [f"image {row}" for row in shown.paths]
    scale, aspect = model.scale, np.clip(images.shape[2] / images.shape[1], 0.5, 2)
    black, white = (
        (scale.black, scale.white) if model.preprocessing.measured else (min(float(images.min()), 0), scale.peak)
    )
    for row, name in enumerate(names):
        shades = (images[row].astype(np.float32) - black) / (white - black or 1)
        beside = heat(row, shades, f"heat map of {name}", lossy=True) if heat else ""
        pictures = tag("div", picture(shades, name, lossy=True, title=name), beside, style=f"--aspect: {aspect:.2f}")
        yield figure(pictures, *caption(row), tag("small", "/".join(PurePath(name).parts[-2:])))

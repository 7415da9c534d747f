"""The images that were labelled wrongly, by the model or by people."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.display.report.parts import cards
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.runtimes.protocol import Runtime
from archc.support.markup import figure, tag
from archc.support.pictures import picture

_MOST_MISTAKES = 24


def mistakes(evaluation: Evaluation, model: Model, runtime: Runtime) -> Iterator[Markup]:
    if not len(rows := evaluation.mistakes):
        yield tag("p", "There are none.")
        return
    shown = evaluation.take(rows[:_MOST_MISTAKES])
    images = runtime.fetch(evaluation.split.images, rows[:_MOST_MISTAKES])
    yield tag("p", f"The {len(images)} most confident of {len(rows):,}, as the model saw them.")
    yield cards(_cards(shown, _shades(images, model), " taken for "))


def _shades(images: ndarray, model: Model) -> ndarray:
    black = min(float(images.min()), 0)
    return (images.astype(np.float32) - black) / (model.scale.peak - black or 1)


def _cards(shown: Evaluation, shades: Sequence[ndarray] | ndarray, verb: str) -> Iterator[Markup]:
    names = shown.paths if shown.split.names is not None else [f"image {row}" for row in shown.paths]
    for row, name in enumerate(names):
        yield figure(
            tag("div", picture(shades[row], name, title=name)),
            tag("b", str(shown.split.labels[row])),
            verb,
            tag("b", str(shown.predictions.labels[row])),
            f" ({shown.predictions.probabilities[row]:.0%})",
            tag("small", PurePath(name).name),
        )

"""The images that were labelled wrongly, by the model or by people."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.display.heat import LEGEND, heat_picture
from archc.display.report.parts import cards
from archc.model.heat_maps import heat_maps
from archc.model.model import Model
from archc.model.predictions import Predictions
from archc.results.audit import suspects
from archc.results.evaluation import Evaluation
from archc.runtimes.protocol import Runtime
from archc.support.markup import figure, tag
from archc.support.pictures import picture

_MOST_SHOWN = 12


def mistakes(evaluation: Evaluation, model: Model, runtime: Runtime) -> Iterator[Markup]:
    if not len(rows := evaluation.mistakes):
        yield tag("p", "There are none.")
        return
    shown, images = _first(evaluation, rows, runtime)
    heats = heat_maps(model, images, shown.predictions.labels)
    which = f"These are the {len(images)} most confident of {len(rows):,}. " if len(rows) > len(images) else ""
    is_own = evaluation.scored_on not in ("cross-validation", "held-out")
    whose = "" if is_own else " The maps are those of the final model, which was fitted on these images too."
    yield tag("p", f"{which}Each is shown as the model saw it, beside a map of the evidence. {LEGEND}{whose}")
    yield cards(_cards(shown, images, model, "taken for", heats), 250)


def suspected(evaluation: Evaluation) -> Evaluation | None:
    """The images whose labels are likely wrong, the likeliest first, with the suggested ones as their predictions."""
    shares, classes = evaluation.predictions.class_probabilities, evaluation.predictions.classes
    if shares is None or classes is None:
        return None
    numbers = {name: number for number, name in enumerate(classes.astype(str).tolist())}
    labels = np.array([numbers.get(label, -1) for label in evaluation.split.labels.astype(str).tolist()])
    # An image of the fit, or a repeat of one, only confirms its own label.
    rows = np.flatnonzero((labels >= 0) & (True if evaluation.repeats is None else ~evaluation.repeats))
    if not len(rows):
        return None
    found, suggested, _ = suspects(labels[rows], shares[rows], np.arange(len(classes)))
    predictions = Predictions(classes[suggested], shares[rows[found], suggested])
    return replace(evaluation.take(rows[found]), predictions=predictions)


def suspect_labels(doubted: Evaluation | None, model: Model, runtime: Runtime) -> Iterator[Markup]:
    if doubted and (count := len(doubted.split)):
        shown, images = _first(doubted, np.arange(count), runtime)
        among = "training" if doubted.scored_on == "out-of-fold" else "scored"
        yield tag("p", f"The {len(images)} likeliest of {count:,}, among the {among} images. Some will be right.")
        yield cards(_cards(shown, images, model, "looks like"))


def _first(evaluation: Evaluation, rows: ndarray, runtime: Runtime) -> tuple[Evaluation, ndarray]:
    return evaluation.take(rows[:_MOST_SHOWN]), runtime.fetch(evaluation.split.images, rows[:_MOST_SHOWN])


def _cards(
    shown: Evaluation, images: ndarray, model: Model, verb: str, heats: ndarray | None = None
) -> Iterator[Markup]:
    names = shown.paths if shown.split.names is not None else [f"image {row}" for row in shown.paths]
    scale, aspect = model.scale, np.clip(images.shape[2] / images.shape[1], 0.5, 2)
    black, white = (
        (scale.black, scale.white) if model.preprocessing.measured else (min(float(images.min()), 0), scale.peak)
    )
    for row, name in enumerate(names):
        shades = (images[row].astype(np.float32) - black) / (white - black or 1)
        heat = "" if heats is None else heat_picture(shades, heats[row], f"heat map of {name}", lossy=True)
        yield figure(
            tag("div", picture(shades, name, lossy=True, title=name), heat, style=f"--aspect: {aspect:.2f}"),
            tag("b", str(shown.split.labels[row])),
            f" {verb} ",
            tag("b", str(shown.predictions.labels[row])),
            f" ({shown.predictions.probabilities[row]:.0%})",
            tag("small", "/".join(PurePath(name).parts[-2:])),
        )

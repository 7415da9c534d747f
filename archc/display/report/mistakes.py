"""The images that were labelled wrongly, by the model or by people."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.display.heat import LEGEND, heat_picture
from archc.display.report.cases import cases, first
from archc.display.report.parts import cards
from archc.heads.predictions import Predictions
from archc.model.heat_maps import heat_maps
from archc.model.model import Model
from archc.results.audit import suspects
from archc.results.evaluation import Evaluation
from archc.runtimes.protocol import Runtime
from archc.support.markup import tag


def mistakes(evaluation: Evaluation, model: Model, runtime: Runtime) -> Iterator[Markup]:
    if not len(rows := evaluation.mistakes):
        yield tag("p", "There are none.")
        return
    shown, images = first(evaluation, rows, runtime)
    heats = heat_maps(model, images, shown.predictions.labels)
    which = f"These are the {len(images)} most confident of {len(rows):,}. " if len(rows) > len(images) else ""
    is_own = evaluation.scored_on not in ("cross-validation", "held-out")
    whose = "" if is_own else " The maps are those of the final model, which was fitted on these images too."
    yield tag("p", f"{which}Each is shown as the model saw it, beside a map of the evidence. {LEGEND}{whose}")

    def heat(row: int, shades: ndarray, *description: str, **look: Any) -> Markup:
        return heat_picture(shades, heats[row], *description, **look)

    yield cards(cases(shown, images, model, partial(_caption, shown, "taken for"), heat), 250)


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
        shown, images = first(doubted, np.arange(count), runtime)
        among = "training" if doubted.scored_on == "out-of-fold" else "scored"
        yield tag("p", f"The {len(images)} likeliest of {count:,}, among the {among} images. Some will be right.")
        yield cards(cases(shown, images, model, partial(_caption, shown, "looks like")))


def _caption(shown: Evaluation, verb: str, row: int) -> tuple[str, ...]:
    label, answer = (tag("b", str(labels[row])) for labels in (shown.split.labels, shown.predictions.labels))
    return label, f" {verb} ", answer, f" ({shown.predictions.probabilities[row]:.0%})"

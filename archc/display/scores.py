"""An evaluation, in words and tables."""

from collections.abc import Iterable, Sequence

import numpy as np

from archc.model.model import Model
from archc.results.evaluation import ClassFigures, Evaluation
from archc.support.tables import percent, table

NOTABLE = 0.01  # a difference in accuracy
_MOST_CLASSES = 20
_NAMES = {"all": "accuracy", "cross-validation": "cross-validated accuracy"}


def evaluation_text(evaluation: Evaluation, model: Model) -> str:
    return f"{table([*score_rows(evaluation), *model_rows(model)], left=2)}\n\n{class_table(evaluation)}"


def score_rows(evaluation: Evaluation) -> list[tuple[str, str]]:
    """Where repeats of the fit's images move the accuracy, that without them comes first."""
    name = _NAMES.get(evaluation.scored_on, f"{evaluation.scored_on} accuracy")
    rows, repeats = [(name, _accuracy(evaluation))], evaluation.repeats
    if repeats is not None and repeats.all():
        remark = f"all {len(repeats):,} images are from the fit, so this says nothing about new ones"
        rows.insert(0, ("repeats", remark))
    elif repeats is not None and repeats.any():
        new = evaluation.take(~repeats)
        if abs(new.accuracy - evaluation.accuracy) > NOTABLE:
            rows, evaluation = [(f"{name} without repeats", _accuracy(new)), ("with repeats", rows[0][1])], new
        else:
            rows.append(("without repeats", _accuracy(new)))
        remark = f"{repeats.sum():,} of the {len(repeats):,} images are from the fit, or repeat one that is"
        rows.append(("repeats", remark))
    baseline = f"{percent(evaluation.baseline_accuracy)} by always answering {evaluation.commonest.label}"
    return [*rows, ("balanced accuracy", percent(evaluation.balanced_accuracy)), ("commonest class", baseline)]


def model_rows(model: Model) -> list[tuple[str, str]]:
    sizes = " and ".join(dict.fromkeys(f"{shape.height}×{shape.width}" for shape in model.sizes_seen))
    images = f"{model.input_shape}, which the filters see at {sizes}" if sizes else str(model.input_shape)
    return [("images", images), ("probabilities", f"assume {assumed_frequencies(model)}")]


def assumed_frequencies(model: Model) -> str:
    shares = model.class_frequencies
    if shares is None:
        return "that classes are as frequent as in the training images"
    if np.allclose(shares, shares[0]):
        return "that all classes are equally frequent"
    common, rare = (f"{100 * shares[i]:.3g}% for {model.classes[i]}" for i in (shares.argmax(), shares.argmin()))
    return f"class frequencies from {rare} to {common}"


def _accuracy(evaluation: Evaluation) -> str:
    count = len(evaluation.split)
    return f"{percent(evaluation.accuracy)} (95% interval {interval_text(evaluation.interval)}, on {count:,} images)"


def interval_text(ends: Sequence[float] | None) -> str:
    return " to ".join(f"{100 * end:.1f}" for end in ends) if ends else "–"


def class_table(evaluation: Evaluation) -> str:
    classes, remark = listed_classes(evaluation)
    return f"{table(class_rows(classes))}\n{remark}".rstrip()


def listed_classes(evaluation: Evaluation) -> tuple[list[ClassFigures], str]:
    """Of many classes, the weakest, with a remark that says so."""
    classes = evaluation.per_class
    if len(classes) <= _MOST_CLASSES:
        return classes, ""
    weakest = sorted(classes, key=lambda figures: figures.f1)[:_MOST_CLASSES]
    return weakest, f"the weakest of {len(classes):,} classes; --json and --report list all"


def class_rows(classes: Iterable[ClassFigures]) -> list[tuple[str, ...]]:
    rows = ((label, f"{images:,}", *map(percent, shares)) for label, images, *shares in classes)
    return [("class", "images", "recall", "precision", "F1"), *rows]

"""An evaluation, in words and tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np

from archc.errors import SettingsError
from archc.model.model import Model
from archc.results.evaluation import ClassFigures, Evaluation
from archc.results.result import Result
from archc.support.arguments import public
from archc.support.output_files import write_whole
from archc.support.tables import csv_text, percent, table
from archc.support.units import counted

NOTABLE = 0.01  # a difference in accuracy
_MOST_CLASSES = 20
_NAMES = {"all": "accuracy", "cross-validation": "cross-validated accuracy"}


def evaluation_text(evaluation: Evaluation, model: Model) -> str:
    rows = [*score_rows(evaluation), *threshold_rows(model, evaluation), *model_rows(model)]
    return f"{table(rows, left=2)}\n\n{class_table(evaluation)}"


def leading(evaluation: Evaluation) -> Evaluation:
    """Without the repeats of the fit's images, where they move the accuracy."""
    repeats, without = evaluation.repeats, evaluation.accuracy_without_repeats
    misleads = without is not None and abs(without - evaluation.accuracy) > NOTABLE
    return evaluation.take(~repeats) if misleads and repeats is not None else evaluation


def score_rows(evaluation: Evaluation) -> list[tuple[str, str]]:
    name = _NAMES.get(evaluation.scored_on, f"{evaluation.scored_on} accuracy")
    rows, repeats = [(name, _accuracy(evaluation))], evaluation.repeats
    if repeats is not None and repeats.all():
        remark = f"all {len(repeats):,} images are from the fit, so this says nothing about new ones"
        rows.insert(0, ("repeats", remark))
    elif repeats is not None and repeats.any():
        if (new := leading(evaluation)) is not evaluation:
            rows, evaluation = [(f"{name} without repeats", _accuracy(new)), ("with repeats", rows[0][1])], new
        else:
            rows.append(("without repeats", _accuracy(evaluation.take(~repeats))))
        remark = f"{repeats.sum():,} of the {len(repeats):,} images are from the fit, or repeat one that is"
        rows.append(("repeats", remark))
    baseline = f"{percent(evaluation.baseline_accuracy)} by always answering {evaluation.commonest.label}"
    rows += [("balanced accuracy", percent(evaluation.balanced_accuracy)), ("commonest class", baseline)]
    rows += separation_rows(evaluation.auc, evaluation.average_precision, evaluation.positive_class)
    if count := evaluation.unfamiliar_images:
        rows.append(("unfamiliar", f"{count:,} of the {len(evaluation.split):,} images are unlike those of the fit"))
    return rows


def separation_rows(auc: float | None, precision: float | None, positive: str | None) -> list[tuple[str, str]]:
    of = "" if positive is None else f" for {positive}"
    return [] if auc is None else [("AUC", f"{auc:.4f}"), ("average precision", f"{precision:.4f}{of}")]


def threshold_rows(model: Model, evaluation: Evaluation | None) -> Iterator[tuple[str, str]]:
    """What each did to the left-out training images that set it, and what it does to the scored ones."""
    for each in model.thresholds:
        rule = f"{each.label} from a probability of {each.probability:.3g} up, for a recall of {100 * each.wanted:g}%"
        yield "threshold", rule
        cost = _recall_and_cost(each.recall, each.recall_interval, each.false_alarms, each.other_images)
        yield "  where it was set", cost
        yield (
            "  there without it",
            _recall_and_cost(each.plain_recall, None, each.plain_false_alarms, each.other_images),
        )
        for label, images, recall, *_ in evaluation.per_class if evaluation else ():
            if evaluation and label == each.label:
                errors = evaluation.false_alarms(label), len(evaluation.split) - images
                yield "  on the scored images", _recall_and_cost(recall, evaluation.recall_interval(label), *errors)


def _recall_and_cost(recall: float | None, interval: Sequence[float] | None, false_alarms: int, others: int) -> str:
    ends = f" (95% interval {interval_text(interval)})" if interval else ""
    return f"recall {percent(recall)}{ends}, {counted(false_alarms, 'false alarm')} in {counted(others, 'other image')}"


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


@public()
def write_scores(path: str | PathLike[str], scored: Result | Evaluation) -> None:
    """What `--scores` writes, as CSV: each image's label, the answer, and the probability of every class.

    Of a result, those are the training images' out-of-fold probabilities.
    """
    evaluation = scored.out_of_fold if isinstance(scored, Result) else scored
    if evaluation is None:
        raise SettingsError(
            "there are no out-of-fold scores: they need one fit with out_of_fold, and enough images to leave some out"
        )
    labels, predictions = evaluation.split.labels, evaluation.predictions
    assert predictions.classes is not None and predictions.class_probabilities is not None
    header = ["path", "label", "predicted", *(f"probability_{name}" for name in predictions.classes.tolist())]
    starts = zip(evaluation.paths, labels.tolist(), predictions.labels.tolist(), strict=True)
    rows = ((*start, *shares.tolist()) for start, shares in zip(starts, predictions.class_probabilities, strict=True))
    write_whole(Path(path), csv_text(chain([header], rows)))

"""One class for each image."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from archc.display.figures import Figure, interval_text, ratio
from archc.display.tasks.words import VALIDATION, Columns, Row, Table, Words
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.results.file_predictions import FilePredictions
from archc.results.result import Result
from archc.support.tables import percent
from archc.support.units import counted


class ClassWords(Words):
    measure = Figure("accuracy", "accuracy", percent)
    validation = Figure("validation_accuracy", "accuracy", percent)
    beside = (
        Figure("balanced_accuracy", "balanced", percent),
        Figure("auc", "AUC", ratio),
        Figure("average_precision", "AP", ratio),
    )
    most_parts = 20

    def score_rows(self, evaluation: Evaluation) -> Iterator[Row]:
        yield "balanced accuracy", percent(evaluation.balanced_accuracy)
        yield (
            "commonest class",
            f"{percent(evaluation.baseline_accuracy)} by always answering {evaluation.commonest.label}",
        )
        yield from _separation_rows(evaluation, evaluation.positive_class)

    def mean_rows(self, result: Result) -> Iterator[Row]:
        yield "balanced accuracy", percent(result.balanced_accuracy, result.balanced_accuracy_spread)
        yield "commonest class", percent(result.baseline_accuracy)
        yield from _separation_rows(result, None)

    def baseline_rows(self, scores: Any) -> Iterator[Row]:
        yield "commonest class", f"{percent(scores.baseline_accuracy)} by always answering it"

    def decision_rows(self, model: Model, evaluation: Evaluation | None) -> Iterator[Row]:
        """What each threshold did to the left-out training images that set it, and what it does to the scored ones."""
        for each in model.thresholds:
            yield (
                "threshold",
                f"{each.label} from a probability of {each.probability:.3g} up, for a recall of {100 * each.wanted:g}%",
            )
            cost = _recall_and_cost(each.recall, each.recall_interval, each.false_alarms, each.other_images)
            yield "  where it was set", cost
            cost = _recall_and_cost(each.plain_recall, None, each.plain_false_alarms, each.other_images)
            yield "  there without it", cost
            for label, images, recall, *_ in evaluation.per_class if evaluation else ():
                if evaluation and label == each.label:
                    errors = evaluation.false_alarms(label), len(evaluation.split) - images
                    yield "  on the scored images", _recall_and_cost(recall, evaluation.recall_interval(label), *errors)

    def model_rows(self, model: Model) -> Iterator[Row]:
        yield "probabilities", f"assume {_assumed_frequencies(model)}"

    def validation_rows(self, result: Result) -> Iterator[Row]:
        yield "validation", "–" if result.validation_accuracy is None else f"{self.validation.of(result)}, {VALIDATION}"

    def ranked_by(self, result: Result) -> tuple[Figure, str]:
        if result.class_weight != "balanced":
            return super().ranked_by(result)
        return Figure("validation_balanced_accuracy", "balanced accuracy", percent), f"balanced accuracy {VALIDATION}"

    def parts(self, evaluation: Evaluation, whole: bool = False) -> tuple[Table, str]:
        classes, remark = self.weakest(evaluation.per_class, lambda figures: figures.f1, "classes", whole)
        rows = ((label, f"{images:,}", *map(percent, shares)) for label, images, *shares in classes)
        return [("class", "images", "recall", "precision", "F1"), *rows], remark

    def outputs(self, model: Model) -> str:
        return counted(len(model.classes), "class", "classes")

    def ports(self, model: Model) -> str:
        return f"probabilities (N×{len(model.classes)})"

    def answers(self, files: FilePredictions) -> Iterator[list[str]]:
        for labels, shares in zip(files.labels.tolist(), files.probabilities.tolist(), strict=True):
            yield [cell for label, share in zip(labels, shares, strict=True) for cell in (str(label), f"{share:.4f}")]

    def header(self, files: FilePredictions) -> list[str]:
        return [name for name, _ in self.columns(files)]

    def columns(self, files: FilePredictions) -> Columns:
        return [
            (name + f"_{rank + 1}" * bool(rank), values[:, rank].tolist())
            for rank in range(files.labels.shape[1])
            for name, values in (("label", files.labels), ("probability", files.probabilities))
        ]

    def scored_columns(self, evaluation: Evaluation) -> Columns:
        said = evaluation.predictions
        assert said.classes is not None and said.class_probabilities is not None
        shares = zip((f"probability_{name}" for name in said.classes.tolist()), said.class_probabilities.T, strict=True)
        return [("label", evaluation.split.labels.tolist()), ("predicted", said.labels.tolist()), *shares]


def _assumed_frequencies(model: Model) -> str:
    shares = model.class_frequencies
    if shares is None:
        return "that classes are as frequent as in the training images"
    if np.allclose(shares, shares[0]):
        return "that all classes are equally frequent"
    common, rare = (f"{100 * shares[i]:.3g}% for {model.classes[i]}" for i in (shares.argmax(), shares.argmin()))
    return f"class frequencies from {rare} to {common}"


def _separation_rows(scores: Evaluation | Result, positive: str | None) -> Iterator[Row]:
    if scores.auc is not None:
        yield "AUC", ratio(scores.auc)
        yield "average precision", ratio(scores.average_precision) + ("" if positive is None else f" for {positive}")


def _recall_and_cost(recall: float | None, interval: Sequence[float] | None, false_alarms: int, others: int) -> str:
    ends = f" (95% interval {interval_text(interval)})" if interval else ""
    return f"recall {percent(recall)}{ends}, {counted(false_alarms, 'false alarm')} in {counted(others, 'other image')}"

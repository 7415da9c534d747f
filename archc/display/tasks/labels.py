"""Any number of labels for each image."""

from collections.abc import Iterator
from typing import Any

from numpy import ndarray

from archc.display.figures import Figure, ratio
from archc.display.tasks.words import Columns, Row, Table, Words
from archc.heads.predictions import LabelPredictions
from archc.model.model import Model
from archc.results.file_predictions import FileAnswers
from archc.results.label_evaluation import LabelEvaluation
from archc.support.tables import percent
from archc.support.units import counted

NO_LABEL = "(no label)"


class LabelWords(Words):
    measure = Figure("mean_average_precision", "mean average precision", ratio)
    validation = measure._replace(key="validation_score")
    beside = Figure("f1", "F1", percent), Figure("auc", "AUC", ratio), Figure("exact_match", "all right", percent)

    def score_rows(self, evaluation: LabelEvaluation) -> Iterator[Row]:
        if evaluation.score is not None:
            yield (
                "F1",
                f"{percent(evaluation.f1)} on average over the labels, and {percent(evaluation.micro_f1)} pooled",
            )
            yield "AUC", ratio(evaluation.auc)
            yield from self.baseline_rows(evaluation)
        yield "all right", f"{percent(evaluation.exact_match)} of the images have no label too many or too few"

    def baseline_rows(self, scores: Any) -> Iterator[Row]:
        precision, f1 = ratio(scores.baseline_mean_average_precision), percent(scores.baseline_f1)
        yield "every label", f"mean average precision {precision} and F1 {f1} by always answering them all"

    def why_unmeasured(self, evaluation: LabelEvaluation) -> str:
        return "none of the images has one of the model's labels"

    def parts(self, evaluation: LabelEvaluation, whole: bool = False) -> tuple[Table, str]:
        labels, remark = self.weakest(
            evaluation.per_label, lambda each: 2 if each.f1 is None else each.f1, "labels", whole
        )
        rows = (
            (
                each.label, f"{each.images:,}", f"{each.threshold:.3f}",
                *map(percent, (each.recall, each.precision, each.f1)),
                *map(ratio, (each.average_precision, each.baseline_average_precision)),
            )
            for each in labels
        )  # fmt: skip
        return [("label", "images", "threshold", "recall", "precision", "F1", "AP", "by chance"), *rows], remark

    def outputs(self, model: Model) -> str:
        return counted(len(model.classes), "label")

    def ports(self, model: Model) -> str:
        return f"probabilities, present (each N×{len(model.classes)})"

    def answers(self, files: FileAnswers) -> Iterator[list[str]]:
        return ([labels_text(files.predictions, row)] for row in range(len(files.paths)))

    def header(self, files: FileAnswers) -> list[str]:
        return ["labels"]

    def columns(self, files: FileAnswers) -> Columns:
        return [("labels", _lists(files.predictions, files.predictions.present)), *_probabilities(files.predictions)]

    def scored_columns(self, evaluation: LabelEvaluation) -> Columns:
        said = evaluation.predictions
        lists = ("labels", _lists(said, evaluation.truth)), ("predicted", _lists(said, said.present))
        return [*lists, *_probabilities(said)]


def labels_text(said: LabelPredictions, row: int) -> str:
    """Those that reach their thresholds, the likeliest first."""
    pairs = zip(said.names[said.present[row]], said.probabilities[row, said.present[row]], strict=True)
    return ", ".join(f"{name} {share:.4f}" for name, share in sorted(pairs, key=lambda pair: -pair[1])) or NO_LABEL


def _lists(said: LabelPredictions, marks: ndarray) -> list[str]:
    return [";".join(said.names[row].tolist()) for row in marks]


def _probabilities(said: LabelPredictions) -> Columns:
    return [(f"probability_{name}", shares) for name, shares in zip(said.names, said.probabilities.T, strict=True)]

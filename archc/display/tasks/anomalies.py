"""How unlike the good images each image is."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from archc.display.figures import Figure, amount, interval_text, ratio, rounded
from archc.display.tasks.words import Columns, Row, Table, Words, truth_values
from archc.model.model import Model
from archc.results.anomaly_evaluation import AnomalyEvaluation, KindFigures
from archc.results.file_predictions import FileAnswers
from archc.results.result import Result
from archc.support.tables import percent
from archc.support.units import counted

_NONE = "not measured: no image is of {}"


class AnomalyWords(Words):
    measure = Figure("auroc", "AUROC", ratio)
    validation = measure._replace(key="validation_score")
    beside = (
        Figure("pixel_auroc", "pixel AUROC", ratio),
        Figure("recall", "defects found", percent),
        Figure("false_alarm_share", "false alarms", percent),
    )
    unmeasured = "it needs images of defects beside good ones, which the fit has not seen"

    def score_rows(self, evaluation: AnomalyEvaluation) -> Iterator[Row]:
        if evaluation.pixel_auroc is not None:
            yield "pixel AUROC", f"{ratio(evaluation.pixel_auroc)}, with {counted(evaluation.masked_images, 'mask')}"
        elif evaluation.defects:
            yield "pixel AUROC", "not measured: no mask marks a defect"
        yield "defects found", _flagged(evaluation.defects, "image") if evaluation.defects else _NONE.format("a defect")
        alarms = _flagged(evaluation.good, "good image") if evaluation.good else _NONE.format("a good part")
        yield "false alarms", alarms + ", which also set the threshold" * (evaluation.scored_on == "cross-validation")

    def why_unmeasured(self, evaluation: AnomalyEvaluation) -> str:
        return f"it needs {'good images' if evaluation.defects else 'images of defects'} too"

    def decision_rows(self, model: Model, evaluation: Any) -> Iterator[Row]:
        readout: Any = model.readout
        rate = f"{100 * readout.false_alarm_rate:.3g}%"
        yield "threshold", f"a score above {amount(readout.threshold)}, which at most {rate} of good images should have"
        if remark := too_few_good_images(model):
            yield "too few images", remark

    def ranked_by(self, result: Result) -> tuple[Figure, str]:
        if result.merit is None:
            return self.validation, "none without defects outside a test split, so the rows are in the order given"
        return self.validation, "AUROC of the defects against left-out good images, so the best row may flatter"

    def validation_rows(self, result: Result) -> Iterable[Row]:
        return ()

    def parts(self, evaluation: AnomalyEvaluation, whole: bool = False) -> tuple[Table, str]:
        if len(evaluation.per_defect) < 2:
            return [], ""
        kinds, remark = self.weakest(evaluation.per_defect, lambda each: each.share, "kinds of defect", whole)
        rows = ((k.label, f"{k.images:,}", f"{k.flagged:,}", percent(k.share), ratio(k.auroc)) for k in kinds)
        return [("defect", "images", "found", "recall", "AUROC"), *rows], remark

    def outputs(self, model: Model) -> str:
        return "a score and a heat map"

    def ports(self, model: Model) -> str:
        return "score (N), anomalous (N), heat_map (N×h×w)"

    def answers(self, files: FileAnswers) -> Iterator[list[str]]:
        said = files.predictions
        for score, flag in zip(said.scores.tolist(), said.anomalous.tolist(), strict=True):
            yield ["anomalous" if flag else "good", rounded(score, said.threshold / 10)]

    def header(self, files: FileAnswers) -> list[str]:
        return ["answer", "score"]

    def columns(self, files: FileAnswers | AnomalyEvaluation) -> Columns:
        said = files.predictions
        return [("score", said.scores), ("anomalous", truth_values(said.anomalous.tolist()))]

    def scored_columns(self, evaluation: AnomalyEvaluation) -> Columns:
        return [("label", evaluation.split.labels.tolist()), *self.columns(evaluation)]


def too_few_good_images(model: Model) -> str:
    """Empty unless they cannot vouch for the false-alarm rate that was wanted."""
    readout: Any = model.readout
    if readout.false_alarm_rate <= (wanted := readout.wanted_false_alarm_rate):
        return ""
    needed = f"{100 * wanted:.3g}% of false alarms takes {math.ceil(1 / wanted) - 1:,} distinct good images"
    return f"{needed}, and the fit had {readout.independent_images:,}"


def _flagged(kind: KindFigures, noun: str) -> str:
    counts = f"{kind.flagged:,} of {counted(kind.images, noun)}"
    return f"{percent(kind.share)} (95% interval {interval_text(kind.interval)}): {counts}"

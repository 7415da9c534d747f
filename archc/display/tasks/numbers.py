"""One or more numbers for each image."""

from collections.abc import Iterator
from typing import Any

from archc.display.figures import Figure, amount, ratio, rounded
from archc.display.tasks.words import Columns, Row, Table, Words
from archc.heads.numbers import COVERAGE
from archc.heads.predictions import NumberPredictions
from archc.model.model import Model
from archc.results.file_predictions import FileAnswers
from archc.results.number_evaluation import NumberEvaluation
from archc.support.tables import percent
from archc.support.units import counted

INTERVALS = f"{COVERAGE:.0%} intervals"


class NumberWords(Words):
    measure = Figure("mae", "MAE", amount)
    validation = Figure("validation_score", "R²", ratio)
    beside = Figure("rmse", "RMSE", amount), Figure("r2", "R²", ratio), Figure("coverage", "coverage", percent)

    def score_rows(self, evaluation: NumberEvaluation) -> Iterator[Row]:
        yield "RMSE", amount(evaluation.rmse)
        yield "R²", ratio(evaluation.r2)
        yield from self.baseline_rows(evaluation)
        width = amount(evaluation.interval_width)
        yield INTERVALS, f"hold {percent(evaluation.coverage)} of the true values, and are {width} wide on average"

    def baseline_rows(self, scores: Any) -> Iterator[Row]:
        errors = f"MAE {amount(scores.baseline_mae)} and RMSE {amount(scores.baseline_rmse)}"
        yield "training mean", f"{errors} by always answering it"

    def parts(self, evaluation: NumberEvaluation, whole: bool = False) -> tuple[Table, str]:
        if len(evaluation.per_target) == 1:
            return [], ""
        targets, remark = self.weakest(evaluation.per_target, lambda each: each.r2 or 0, "targets", whole)
        rows = (
            (t.target, amount(t.mae), amount(t.baseline_mae), amount(t.rmse), ratio(t.r2), percent(t.coverage))
            for t in targets
        )
        return [("target", "MAE", "of the mean", "RMSE", "R²", "coverage"), *rows], remark

    def outputs(self, model: Model) -> str:
        return counted(len(model.classes), "number")

    def ports(self, model: Model) -> str:
        return f"value, low, high (each N×{len(model.classes)})"

    def answers(self, files: FileAnswers) -> Iterator[list[str]]:
        said = files.predictions
        names = [f"{name}: " for name in said.names] if len(said.names) > 1 else [""]
        for row in range(len(said.values)):
            yield [name + value_text(said, row, column) for column, name in enumerate(names)]

    def header(self, files: FileAnswers) -> list[str]:
        return files.predictions.names.tolist()

    def columns(self, files: FileAnswers | NumberEvaluation) -> Columns:
        said = files.predictions
        return _by_target(said, value=said.values, low=said.low, high=said.high)

    def scored_columns(self, evaluation: NumberEvaluation) -> Columns:
        return [*_by_target(evaluation.predictions, true=evaluation.truth), *self.columns(evaluation)]


def value_text(said: NumberPredictions, row: int, column: int) -> str:
    value, low, high = (float(each[row, column]) for each in (said.values, said.low, said.high))
    return "{} ({} to {})".format(*(rounded(each, high - low) for each in (value, low, high)))


def _by_target(said: NumberPredictions, **tables: Any) -> Columns:
    suffixes = [f"_{name}" for name in said.names] if len(said.names) > 1 else [""]
    return [(name + suffix, table[:, n]) for n, suffix in enumerate(suffixes) for name, table in tables.items()]

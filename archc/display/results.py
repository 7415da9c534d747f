"""The results of fits and sweeps, as text, CSV and a plot."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from archc.display.scores import (
    NOTABLE,
    class_table,
    interval_text,
    model_rows,
    score_rows,
    separation_rows,
    threshold_rows,
)
from archc.errors import SettingsError
from archc.results.result import Result
from archc.support.extras import require
from archc.support.tables import csv_text, percent, table
from archc.support.units import counted, format_seconds

_CSV_COLUMNS = (
    "architecture", "validation_accuracy", "validation_accuracy_spread", "accuracy", "accuracy_spread",
    "tflop", "seconds", "runs", "error", "balanced_accuracy", "validation_balanced_accuracy",
    "accuracy_without_repeats", "baseline_accuracy", "accuracy_low", "accuracy_high", "auc", "average_precision",
)  # fmt: skip
_MOST_LABELS = 15
_VALIDATION = "on training images that were set aside to choose the settings, so it may flatter"


def result_text(result: Result) -> str:
    classes = f"\n\n{class_table(result.evaluation)}" if result.evaluation else ""
    return f"{result.architecture}\n{table(result_rows(result), left=2)}{classes}"


def result_rows(result: Result) -> list[tuple[str, str]]:
    stages = ", ".join(f"{name} {seconds:.1f}" for name, seconds in result.stages.items())
    validation = percent(result.validation_accuracy, result.validation_accuracy_spread)
    return [
        *(score_rows(result.evaluation) if result.evaluation else _mean_score_rows(result)),
        *(threshold_rows(result.model, result.evaluation) if result.model else []),
        ("validation", validation if result.validation_accuracy is None else f"{validation}, {_VALIDATION}"),
        *_repeat_shot_rows(result),
        *(model_rows(result.model) if result.model else []),
        ("time", f"{format_seconds(result.seconds or 0)} ({stages})"),
    ]


def _mean_score_rows(result: Result) -> list[tuple[str, str]]:
    if result.accuracy is None:
        return [("accuracy", "unknown: there are too few distinct images to leave any out")]
    rows = [("test accuracy", f"{percent(result.accuracy, result.accuracy_spread)} over {counted(result.runs, 'run')}")]
    if result.repeats_of_training_images:
        rows.insert(0 if _misleads(result) else 1, ("without repeats", percent(result.accuracy_without_repeats)))
    balanced = percent(result.balanced_accuracy, result.balanced_accuracy_spread)
    rows += [("balanced accuracy", balanced), ("commonest class", percent(result.baseline_accuracy))]
    return rows + separation_rows(result.auc, result.average_precision, None)


def _repeat_shot_rows(result: Result) -> list[tuple[str, str]]:
    if not result.repeat_shots or not result.repeat_shots["images"]:
        return []
    text = "{images:,} images are shots of {groups:,} pictures; each picture's stay on one side of every split"
    return [("repeat shots", text.format(**result.repeat_shots))]


def _misleads(result: Result) -> bool:
    return abs((result.accuracy_without_repeats or 0) - (result.accuracy or 0)) > NOTABLE


def ranking_text(results: Sequence[Result]) -> str:
    rows, refused, notes = ranking_parts(results)
    return "\n".join([table(rows), *refused, "", table(notes, left=2)] if rows else refused)


def ranking_parts(results: Sequence[Result]) -> tuple[list[tuple[str, ...]], list[str], list[tuple[str, str]]]:
    """The table, a line for each candidate that was refused, and notes."""
    fitted = [result for result in results if not result.error]
    refused = [f"not fitted: {result.architecture}: {result.error}" for result in results if result.error]
    if not fitted:
        return [], refused, []
    first, balanced = fitted[0], fitted[0].class_weight == "balanced"
    columns = [
        ("architecture", [result.architecture for result in fitted]),
        ("validation", [_validation_cell(result, balanced) for result in fitted]),
        ("test", [percent(result.accuracy, result.accuracy_spread) for result in fitted]),
        ("95% interval", [interval_text(result.accuracy_interval) for result in fitted]),
        ("balanced", [percent(result.balanced_accuracy, result.balanced_accuracy_spread) for result in fitted]),
        ("AUC", [_ratio(result.auc) for result in fitted]),
        ("AP", [_ratio(result.average_precision) for result in fitted]),
        ("TFLOP", [f"{result.tflop:.3g}" for result in fitted]),
        ("time", [format_seconds(result.seconds or 0) for result in fitted]),
    ]
    measure = "balanced accuracy" if balanced else "accuracy"
    notes = [("validation", f"{measure} {_VALIDATION}"), *_repeat_shot_rows(first)]
    if first.repeats_of_training_images:
        column = "without repeats", [percent(result.accuracy_without_repeats) for result in fitted]
        columns.insert(2 if any(map(_misleads, fitted)) else 5, column)
        notes.append(("repeats", f"{first.repeats_of_training_images:,} test images repeat a training image"))
    if first.baseline_accuracy is not None:
        notes.append(("commonest class", f"{percent(first.baseline_accuracy)} by always answering it"))
    return list(zip(*((title, *cells) for title, cells in columns), strict=True)), refused, notes


def _ratio(share: float | None) -> str:
    return "–" if share is None else f"{share:.4f}"


def _validation_cell(result: Result, balanced: bool) -> str:
    return percent(result.merit) if balanced else percent(result.validation_accuracy, result.validation_accuracy_spread)


def ranking_csv(results: Sequence[Result]) -> str:
    def cells(result: Result) -> list[object]:
        low, high = result.accuracy_interval or (None, None)
        figures = vars(result) | {"accuracy_low": low, "accuracy_high": high}
        return [figures[column] for column in _CSV_COLUMNS]

    return csv_text([_CSV_COLUMNS, *map(cells, results)])


def check_plot(path: Path) -> None:
    formats = _figure().canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise SettingsError(f"cannot tell a plot's format from the name {path}; end it in .png, .svg or .pdf")


def ranking_plot(results: Sequence[Result], path: Path) -> bytes:
    """Accuracy against arithmetic, in the format that the path names. The best are numbered by rank."""
    fitted = [result for result in results if not result.error]
    figure = _figure()
    axes = figure.subplots()
    costs = [result.tflop or 0 for result in fitted]
    for name, key, marker in (("validation", "validation_accuracy", "o"), ("test", "accuracy", "x")):
        percents = [math.nan if (share := getattr(result, key)) is None else 100 * share for result in fitted]
        (line,) = axes.plot(costs, percents, marker, label=name)
        style = {"xytext": (5, -3), "textcoords": "offset points", "fontsize": 8, "color": line.get_color()}
        for rank, place in enumerate(zip(costs[:_MOST_LABELS], percents, strict=False), 1):
            axes.annotate(str(rank), place, **style)
    for rank, result in enumerate(fitted[:_MOST_LABELS], 1):
        axes.plot([], [], " ", label=f"{rank}  {result.architecture}")
    scale = "log" if max(costs) > 10 * min(costs) else "linear"  # less than a decade would have hardly a tick
    axes.set(xscale=scale, xlabel="arithmetic to fit alone (TFLOP)", ylabel="accuracy (%)")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize=8, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    return picture.getvalue()


def _figure() -> Any:
    return require("matplotlib.figure", extra="plot", purpose="A plot").Figure((10, 5), layout="constrained")

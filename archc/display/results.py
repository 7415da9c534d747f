"""The results of fits and sweeps, as text, CSV and a plot."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from archc.display.scores import class_table, score_rows
from archc.display.tables import csv_text, percent, table
from archc.errors import SettingsError
from archc.experiments import Result
from archc.extras import require
from archc.units import format_seconds

_CSV_COLUMNS = (
    "architecture", "validation_accuracy", "validation_accuracy_spread", "accuracy", "accuracy_spread",
    "tflop", "seconds", "runs", "error",
)  # fmt: skip
_MOST_LABELS = 15


def result_text(result: Result) -> str:
    stages = ", ".join(f"{name} {seconds:.1f}" for name, seconds in result.stages.items())
    rows = [
        *([("images", str(result.model.input_shape))] if result.model else []),
        *(score_rows(result.evaluation) if result.evaluation else _mean_score_rows(result)),
        ("validation", percent(result.validation_accuracy, result.validation_accuracy_spread)),
        ("time", f"{format_seconds(result.seconds or 0)} ({stages})"),
    ]
    classes = f"\n\n{class_table(result.evaluation)}" if result.evaluation else ""
    return f"{result.architecture}\n{table(rows, left=2)}{classes}"


def _mean_score_rows(result: Result) -> list[tuple[str, str]]:
    if result.accuracy is None:
        return [("accuracy", "unknown: there are too few distinct images to leave any out")]
    return [
        ("test accuracy", f"{percent(result.accuracy, result.accuracy_spread)} over {result.runs} runs"),
        ("balanced accuracy", percent(result.balanced_accuracy, result.balanced_accuracy_spread)),
    ]


def ranking_text(results: Sequence[Result]) -> str:
    rows = [
        (
            result.architecture,
            percent(result.validation_accuracy, result.validation_accuracy_spread),
            percent(result.accuracy, result.accuracy_spread),
            f"{result.tflop:.3g}",
            format_seconds(result.seconds or 0),
        )
        for result in results
        if not result.error
    ]
    refused = [f"not fitted: {result.architecture}: {result.error}" for result in results if result.error]
    return "\n".join([table([("architecture", "validation", "test", "TFLOP", "time"), *rows])] * bool(rows) + refused)


def ranking_csv(results: Sequence[Result]) -> str:
    return csv_text([_CSV_COLUMNS, *([getattr(result, column) for column in _CSV_COLUMNS] for result in results)])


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

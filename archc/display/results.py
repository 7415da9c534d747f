"""The results of fits and sweeps, as text, CSV and a plot."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from archc.display.tables import percent, table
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
        (
            "test accuracy",
            percent(result.accuracy, result.accuracy_spread) + f" over {result.runs} runs" * (result.runs > 1),
        ),
        ("validation", percent(result.validation_accuracy, result.validation_accuracy_spread)),
        ("time", f"{format_seconds(result.seconds or 0)} ({stages})"),
    ]
    return f"{result.architecture}\n{table(rows, left=2)}"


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


def csv_text(rows: Sequence[Sequence[object]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def check_plot(path: Path) -> None:
    formats = _figure().canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise SettingsError(f"cannot tell a plot's format from the name {path}; end it in .png, .svg or .pdf")


def ranking_plot(results: Sequence[Result], path: Path) -> bytes:
    """Accuracy against arithmetic, in the format that the path names. The best are numbered by rank."""
    fitted = [result for result in results if not result.error]
    figure = _figure()
    axes = figure.subplots()
    costs = [result.tflop for result in fitted]
    for name, key, marker in (("validation", "validation_accuracy", "o"), ("test", "accuracy", "x")):
        axes.plot(costs, [100 * (getattr(result, key) or float("nan")) for result in fitted], marker, label=name)
    for rank, result in enumerate(fitted[:_MOST_LABELS], 1):
        place = (result.tflop, 100 * (result.validation_accuracy or 0))
        axes.annotate(str(rank), place, xytext=(5, -3), textcoords="offset points", fontsize=8)
        axes.plot([], [], " ", label=f"{rank}  {result.architecture}")
    axes.set(xscale="log", xlabel="arithmetic to fit alone (TFLOP)", ylabel="accuracy (%)")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize=8, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    return picture.getvalue()


def _figure() -> Any:
    return require("matplotlib.figure", extra="plot", purpose="A plot").Figure((10, 5), layout="constrained")

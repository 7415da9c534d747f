"""What `archc predict` prints and writes."""

from collections.abc import Callable
from typing import Any

from archc.results.file_predictions import FilePredictions
from archc.support.tables import csv_text, table


def predictions_text(predictions: FilePredictions) -> str:
    rows = prediction_rows(predictions)
    return table(rows, left=len(rows[0]))


def predictions_csv(predictions: FilePredictions) -> str:
    rows = _rows(predictions, lambda *cells: cells, {True: "true", False: "false"})
    return csv_text([prediction_header(predictions), *rows])


def prediction_header(predictions: FilePredictions) -> list[str]:
    suffixes = ["", *(f"_{rank}" for rank in range(2, predictions.labels.shape[1] + 1))]
    return ["path", *(name + suffix for suffix in suffixes for name in ("label", "probability")), "unfamiliar"]


def prediction_rows(predictions: FilePredictions) -> list[list[str]]:
    return _rows(predictions, lambda label, probability: (str(label), f"{probability:.4f}"), {True: "unfamiliar"})


def _rows(
    predictions: FilePredictions, cells: Callable[[Any, float], tuple[Any, ...]], marks: dict[bool | None, str]
) -> list[list[Any]]:
    columns = predictions.paths, predictions.labels.tolist(), predictions.probabilities.tolist(), predictions.flags
    return [
        [path, *(cell for pair in map(cells, labels, shares) for cell in pair), marks.get(flag, "")]
        for path, labels, shares, flag in zip(*columns, strict=True)
    ]

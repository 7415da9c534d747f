"""What `archc predict` prints and writes."""

from collections.abc import Callable
from typing import Any

from archc.results.file_predictions import FilePredictions
from archc.support.tables import csv_text, table


def predictions_text(predictions: FilePredictions) -> str:
    rows = _rows(predictions, lambda label, probability: (str(label), f"{probability:.4f}"))
    return table(rows, left=len(rows[0]))


def predictions_csv(predictions: FilePredictions) -> str:
    suffixes = ["", *(f"_{rank}" for rank in range(2, predictions.labels.shape[1] + 1))]
    header = ["path", *(name + suffix for suffix in suffixes for name in ("label", "probability"))]
    return csv_text([header, *_rows(predictions, lambda *cells: cells)])


def _rows(predictions: FilePredictions, cells: Callable[[Any, float], tuple[Any, ...]]) -> list[list[Any]]:
    images = zip(predictions.paths, predictions.labels.tolist(), predictions.probabilities.tolist(), strict=True)
    return [[path, *(cell for pair in map(cells, labels, shares) for cell in pair)] for path, labels, shares in images]

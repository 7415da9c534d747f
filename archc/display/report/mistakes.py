"""Where the predictions went wrong."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import PurePath

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.data import Images
from archc.display.report.parts import BLUE
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.support.markup import figure, html_table, tag
from archc.support.pictures import picture

_MOST_NAMED_CLASSES, _MOST_DRAWN_CLASSES, _MOST_PAIRS, _MOST_MISTAKES = 30, 2000, 20, 24
_MATRIX_PIXELS = 600


def confusion(evaluation: Evaluation) -> Iterator[Markup]:
    """A table; or, of many classes, a picture and the commonest confusions."""
    yield tag("p", "Rows are true classes, and columns are predictions.")
    if len(evaluation.classes) <= _MOST_NAMED_CLASSES:
        yield _matrix(evaluation.confusion, evaluation.classes)
        return
    if len(evaluation.classes) <= _MOST_DRAWN_CLASSES:
        darkness = np.sqrt(_row_shares(evaluation.confusion))[..., None]
        yield picture(1 - darkness * (1 - np.array(BLUE) / 255), "confusion matrix", width=_MATRIX_PIXELS)
    rows = evaluation.mistakes
    pairs = Counter(zip(evaluation.split.labels[rows], evaluation.predictions.labels[rows], strict=True))
    commonest = ((str(label), str(guess), f"{count:,}") for (label, guess), count in pairs.most_common(_MOST_PAIRS))
    yield html_table([("class", "taken for", "images"), *commonest])


def thumbnails(evaluation: Evaluation, model: Model, fetch: Callable[[Images, ndarray], ndarray]) -> Iterator[Markup]:
    split, predictions, rows = evaluation.split, evaluation.predictions, evaluation.mistakes[:_MOST_MISTAKES]
    if not len(rows):
        yield tag("p", "There are none.")
        return
    images = fetch(split.images, rows).astype(np.float32)
    black = min(float(images.min()), 0)
    for row, shades in zip(rows, (images - black) / (model.scale.peak - black or 1), strict=True):
        name = f"image {row}" if split.names is None else str(split.names[row])
        yield figure(
            picture(shades, name, title=name),
            tag("b", str(split.labels[row])),
            " taken for ",
            tag("b", str(predictions.labels[row])),
            f" ({predictions.probabilities[row]:.0%})",
            tag("small", PurePath(name).name),
            class_="mistake",
        )


def _row_shares(counts: ndarray) -> ndarray:
    return counts / np.maximum(counts.sum(1, keepdims=True), 1)


def _matrix(counts: ndarray, classes: list[str]) -> Markup:
    def cell(count: int, share: float) -> Markup:
        colours = f"background: rgba{(*BLUE, round(share**0.5, 2))}" + ("; color: white" if share > 0.5 else "")
        return tag("td", f"{count:,}", style=colours) if count else tag("td")

    rows = (
        tag("tr", tag("th", name, scope="row"), map(cell, row, shares))
        for name, row, shares in zip(classes, counts.tolist(), _row_shares(counts).tolist(), strict=True)
    )
    header = tag("tr", tag("th"), (tag("th", name, scope="col") for name in classes))
    return tag("table", header, rows, class_="matrix")

"""How each class did, and what it was taken for."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.display.report.parts import BLUE, folded, scrolling
from archc.display.tasks import WORDS
from archc.results.evaluation import Evaluation
from archc.support.markup import figure, html_table, tag
from archc.support.pictures import picture

_MOST_NAMED_CLASSES, _MOST_DRAWN_CLASSES, _MOST_PAIRS = 30, 2000, 20
_MATRIX_PIXELS = 400
_HOW_TO_READ = "Confusion matrix: rows are true classes, and columns are answers."


def classes(evaluation: Evaluation) -> Iterator[Markup]:
    """Of many classes, the matrix is a picture, beside the commonest confusions."""
    listed, remark = WORDS["classes"].parts(evaluation)
    table, count = scrolling(html_table(listed)), len(evaluation.classes)
    yield figure(table, f"The weakest of {count:,} classes.") if remark else table
    if count <= _MOST_NAMED_CLASSES:
        yield figure(scrolling(_matrix(evaluation.confusion, evaluation.classes)), _HOW_TO_READ)
    else:
        pairs = ((*pair, f"{images:,}") for pair, images in evaluation.confusions.most_common(_MOST_PAIRS))
        yield figure(scrolling(html_table([("class", "taken for", "images"), *pairs])), "The commonest confusions.")
    if _MOST_NAMED_CLASSES < count <= _MOST_DRAWN_CLASSES:
        darkness = np.sqrt(_row_shares(evaluation.confusion))[..., None]
        shades = 1 - darkness * (1 - np.array(BLUE) / 255)
        yield figure(picture(shades, "confusion matrix", width=_MATRIX_PIXELS), _HOW_TO_READ)
    if remark:
        yield folded("All classes", scrolling(html_table(WORDS["classes"].parts(evaluation, whole=True)[0])))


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

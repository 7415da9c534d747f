"""An evaluation, in words and tables."""

from collections.abc import Iterable

from archc.display.tables import percent, table
from archc.metrics import ClassFigures, Evaluation

_MOST_CLASSES = 20
_NAMES = {"all": "accuracy", "cross-validation": "cross-validated accuracy"}


def evaluation_text(evaluation: Evaluation) -> str:
    return f"{table(score_rows(evaluation), left=2)}\n\n{class_table(evaluation)}"


def score_rows(evaluation: Evaluation) -> list[tuple[str, str]]:
    low, high = (f"{100 * end:.1f}" for end in evaluation.interval)
    return [
        (
            _NAMES.get(evaluation.scored_on, f"{evaluation.scored_on} accuracy"),
            f"{percent(evaluation.accuracy)} (95% interval {low} to {high}, on {len(evaluation.split):,} images)",
        ),
        ("balanced accuracy", percent(evaluation.balanced_accuracy)),
    ]


def class_table(evaluation: Evaluation) -> str:
    """Of many classes, the weakest."""
    classes = evaluation.per_class
    if len(classes) <= _MOST_CLASSES:
        return table(class_rows(classes))
    weakest = sorted(classes, key=lambda figures: figures.f1)[:_MOST_CLASSES]
    return f"{table(class_rows(weakest))}\nthe weakest of {len(classes):,} classes; --json and --report list all"


def class_rows(classes: Iterable[ClassFigures]) -> list[tuple[str, ...]]:
    rows = ((label, f"{images:,}", *map(percent, shares)) for label, images, *shares in classes)
    return [("class", "images", "recall", "precision", "F1"), *rows]

"""What other thresholds, and more labels, would do."""

from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.display.report.charts import Axis, Line, chart
from archc.display.tasks import WORDS
from archc.results.result import Result
from archc.solvers.separation import Separation

_DOTS = "A dot is what the model does now."


def roc_line(name: str, each: Separation, false_alarms: float, recall: float) -> Line:
    """Each image that is sought is a step up, and the other images between two of them a step to the right."""
    last = np.diff(each.found, append=0) != 0
    alarms = np.column_stack([each.ahead, each.false_alarms])[last].ravel() / each.others
    found = np.append(0, each.recall[last]).repeat(2)
    return Line(f"{name}: AUC {each.auc:.3f}", np.r_[0, alarms, 1], found, [(false_alarms, recall)])


def precision_line(name: str, each: Separation, recall: float, precision: float | None) -> Line:
    last, title = np.diff(each.found, append=0) != 0, f"{name}: average precision {each.average_precision:.3f}"
    found, steps = np.append(0, each.recall[last]).repeat(2)[1:-1], each.precision[last].repeat(2)
    return Line(title, found, steps, [] if precision is None else [(recall, precision)])


def roc_chart(lines: Sequence[Line], sought: str, others: str) -> Markup:
    return chart("ROC curve", Axis.of_shares(f"false alarms among {others} images"), _found(sought), lines, _DOTS)


def precision_chart(lines: Sequence[Line], sought: str) -> Markup:
    return chart("Precision and recall", _found(sought), Axis.of_shares("precision"), lines, _DOTS)


def curve_scores(result: Result) -> tuple[ndarray, dict[str, ndarray]]:
    """The numbers of images on the learning curve, and each score there by its title."""
    images, *scores = np.array(result.learning_curve).T
    return images, dict(zip((WORDS[result.task].validation.title, "balanced accuracy"), scores, strict=False))


def learning_curve(result: Result | None) -> Iterator[Markup]:
    if not result or len(result.learning_curve or ()) < 2:
        return
    images, scores = curve_scores(result)
    logs, (plain, *balanced), every = np.log(images), scores.values(), np.concatenate(list(scores.values()))
    lines = [Line(name, logs, shares, np.column_stack([logs, shares])) for name, shares in scores.items()]
    lines = lines[:1] if balanced and np.allclose(plain, balanced[0], atol=0.005) else lines
    apart = np.diff(logs, append=np.inf) > (logs[-1] - logs[0]) / 7
    ticks = {log: f"{count:,.0f}" for log, count in zip(logs[apart], images[apart], strict=True)}
    up = Axis.of_shares("score", every.min()) if balanced else Axis.of_values("score", every.min(), every.max())
    caption = f"Of fits on fewer of the training images, with the same filters{' and no threshold' * bool(balanced)}."
    yield chart("Learning curve", Axis("training images", logs[0], logs[-1], ticks), up, lines, caption)


def _found(sought: str) -> Axis:
    return Axis.of_shares(f"recall: share of the {sought} found")

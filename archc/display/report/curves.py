"""What other thresholds, and more labels, would do."""

from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup

from archc.display.report.charts import COLOURS, Axis, Line, chart
from archc.heads.learning_curve import CurvePoint
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.support.markup import tag


def threshold_curves(evaluation: Evaluation, model: Model) -> Iterator[Markup]:
    """Of the classes that have a threshold, or the positive one, or else the hardest to tell from the rest."""
    separations = evaluation.separations
    wanted: set[str | None] = {each.label for each in model.thresholds} or {evaluation.positive_class}
    names = [name for name in separations if name in wanted]
    hardest = sorted(separations, key=lambda name: separations[name].average_precision)
    if not names and len(hardest) > len(COLOURS):
        yield tag("p", f"For the {len(COLOURS)} classes that are hardest to tell from the rest.")
    roc, precision, figures = [], [], {each.label: each for each in evaluation.per_class}
    for name in (names or hardest)[: len(COLOURS)]:
        each, (_, _, recall, now, _) = separations[name], figures[name]
        assert recall is not None
        # Each image of the class is a step up, and the other images between two of them a step to the right.
        last = np.diff(each.found, append=0) != 0
        found = np.append(0, each.recall[last]).repeat(2)
        alarms = np.column_stack([each.ahead, each.false_alarms])[last].ravel() / each.others
        dot = evaluation.false_alarms(name) / each.others, recall
        roc.append(Line(f"{name}: AUC {each.auc:.3f}", np.r_[0, alarms, 1], found, [dot]))
        title, steps = f"{name}: average precision {each.average_precision:.3f}", each.precision[last].repeat(2)
        precision.append(Line(title, found[1:-1], steps, [] if now is None else [(recall, now)]))
    if roc:
        found_axis, dots = Axis.of_shares("recall: share of the class found"), "A dot is what the model does now."
        yield chart("ROC curve", Axis.of_shares("false alarms among other images"), found_axis, roc, dots)
        yield chart("Precision and recall", found_axis, Axis.of_shares("precision"), precision, dots)


def learning_curve(points: Sequence[CurvePoint]) -> Iterator[Markup]:
    if len(points) < 2:
        return
    images, plain, balanced = np.array(points).T
    logs = np.log(images)
    scores = {"accuracy": plain} | ({} if np.allclose(plain, balanced, atol=0.005) else {"balanced accuracy": balanced})
    lines = [Line(name, logs, shares, list(zip(logs, shares, strict=True))) for name, shares in scores.items()]
    apart = np.diff(logs, append=np.inf) > (logs[-1] - logs[0]) / 7
    ticks = {log: f"{count:,.0f}" for log, count in zip(logs[apart], images[apart], strict=True)}
    across, up = Axis("training images", logs[0], logs[-1], ticks), Axis.of_shares("score", min(*plain, *balanced))
    yield chart(
        "Learning curve",
        across,
        up,
        lines,
        "Of classifiers on fewer of the training images, with the same filters and no threshold.",
    )

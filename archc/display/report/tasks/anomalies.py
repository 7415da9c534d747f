"""The report on a model of good parts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.display.figures import interval_text, rounded
from archc.display.heat import ANOMALY_LEGEND, anomaly_picture
from archc.display.report.advice import LEAST_SKILL, next_steps, step, weakest_step
from archc.display.report.cases import cases, first
from archc.display.report.charts import Axis, Line, chart
from archc.display.report.curves import roc_chart, roc_line
from archc.display.report.parts import cards, section, titled
from archc.display.report.verdict import headline, parts_table, score
from archc.display.tasks.anomalies import too_few_good_images
from archc.model.model import Model
from archc.results.anomaly_evaluation import AnomalyEvaluation
from archc.results.result import Result
from archc.runtimes.protocol import Runtime
from archc.support.markup import tag

_BARS = 20
_WIDE_INTERVAL = 0.3  # of the recall
_ENOUGH_FOR_CLASSES = 20  # defects


def title(model: Model) -> str:
    return "A model of good parts"


def findings(model: Model, evaluation: AnomalyEvaluation, result: Result | None, runtime: Runtime) -> Iterator[Markup]:
    lead = evaluation.leading
    yield section("Score", *score(evaluation, model, _headlines(lead)))
    yield section("What to do next", next_steps(evaluation, result, _doubts(lead, model), _misses(lead)))
    yield section("Curves", _histograms(evaluation), *_roc(evaluation))
    yield section("Defects", *parts_table(evaluation, "All kinds of defect"))
    yield section("Worst cases", *_worst(evaluation, model, runtime))


def _headlines(lead: AnomalyEvaluation) -> Iterator[Markup]:
    rate = lead.predictions.false_alarm_rate
    if lead.defects:
        chance = max(lead.good.share if lead.good else 0, rate)
        yield headline(lead.defects.share, "of the defects are found", chance, "by raising alarms at random")
    if lead.good:
        yield headline(
            lead.good.share, "of the good images raise a false alarm", rate, "at most, as its threshold was set"
        )


def _doubts(lead: AnomalyEvaluation, model: Model) -> Iterator[Markup]:
    if not lead.defects:
        yield step("Try it on some defects.", "These images are all good, so nothing shows what it would find.")
    elif not lead.good:
        yield step("Try it on good parts too.", "These images are all defects, so nothing shows its false alarms.")
    elif lead.auroc is not None and lead.auroc < (1 + LEAST_SKILL) / 2:
        alike = "Defects score about as good parts do."
        yield step("Do not use this model yet.", alike, " Check that they show at this size, and the parts' labels.")
    if lead.defects and np.ptp(ends := lead.defects.interval) > _WIDE_INTERVAL:
        yield step("Score it on more defects.", f"These leave the share found anywhere from {interval_text(ends)}%.")
    if lead.good and lead.good.interval[0] > lead.predictions.false_alarm_rate:
        more = f"{lead.good.share:.1%} of them raise an alarm, so they differ from those of the fit."
        yield step("Fit on good images like these.", more, " The false alarms below show where.")
    if remark := too_few_good_images(model):
        yield step("Fit on more good images.", f"A threshold for {remark}.")


def _misses(lead: AnomalyEvaluation) -> Iterator[Markup]:
    if not lead.defects:
        return
    missed = sorted((each for each in lead.per_defect if each.share < 1), key=lambda each: each.share)
    if not missed:
        yield step("No defect was missed.", "Go on checking parts that pass, since new kinds of defect may come.")
        return
    if len(lead.per_defect) > 1:
        remarks = [(each.label, f"{each.flagged:,} of {each.images:,} found") for each in missed]
        yield weakest_step("kind of defect", "kinds of defect", remarks)
    if lead.separation:
        share = lead.separation.false_alarms[-1] / lead.separation.others
        cost = f"To find all of these defects, it would flag {share:.1%}"
        option = tag("code", "--false-alarm-rate")
        yield step("Weigh misses against false alarms.", cost, " of the good images. ", option, " sets the threshold.")
    if lead.defects.images >= _ENOUGH_FOR_CLASSES:
        option = tag("code", "--task classes")
        yield step("Try learning from the defects.", "Fit with ", option, " on some of them, and score on the others.")


def _histograms(evaluation: AnomalyEvaluation) -> Markup:
    scores, threshold = evaluation.predictions.scores, evaluation.predictions.threshold
    across = Axis.of_values("score", float(min(scores.min(), threshold)), float(max(scores.max(), threshold)))
    edges = np.linspace(across.low, across.high, _BARS + 1)
    kinds = {"good": ~evaluation.is_defect, "defects": evaluation.is_defect}
    shares = {name: 100 * np.histogram(scores[own], edges)[0] / own.sum() for name, own in kinds.items() if own.any()}
    up = Axis.of_values("% of those images", 0, max(own.max() for own in shares.values()))
    lines = [Line(name, edges.repeat(2), np.r_[0, own.repeat(2), 0]) for name, own in shares.items()]
    lines.append(Line("threshold", (threshold, threshold), (0, up.high)))
    return chart("Scores", across, up, lines, "What lies to the right of the threshold is anomalous.")


def _roc(evaluation: AnomalyEvaluation) -> Iterator[Markup]:
    if evaluation.separation and evaluation.good and evaluation.defects:
        line = roc_line("defects", evaluation.separation, evaluation.good.share, evaluation.defects.share)
        yield roc_chart([line], "defects", "good")


def _worst(evaluation: AnomalyEvaluation, model: Model, runtime: Runtime) -> Iterator[Markup]:
    kinds = {
        "Missed defects, the lowest scores first": evaluation.misses,
        "False alarms, the highest scores first": evaluation.false_alarms,
        "Defects that were found, the lowest scores first": evaluation.finds,
    }
    if not any(map(len, kinds.values())):
        yield tag("p", "No image raised an alarm.")
        return
    yield tag("p", f"Each is shown as the model saw it, beside its heat map. {ANOMALY_LEGEND}")
    for name, rows in kinds.items():
        if len(rows):
            shown, images = first(evaluation, rows, runtime)
            yield titled(f"{name}: {len(images)} of {len(rows):,}", _cards(shown, images, model))


def _cards(shown: AnomalyEvaluation, images: ndarray, model: Model) -> Markup:
    said = shown.predictions

    def caption(row: int) -> tuple[str, ...]:
        return tag("b", str(shown.split.labels[row])), f", score {rounded(said.scores[row], said.threshold / 10)}"

    def heat(row: int, shades: ndarray, *description: str, **look: Any) -> Markup:
        return anomaly_picture(shades, said.maps[row], said.threshold, *description, **look)

    return cards(cases(shown, images, model, caption, heat), 250)

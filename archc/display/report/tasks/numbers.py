"""The report on numbers."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from archc.data.naming import some
from archc.display.figures import amount, ratio
from archc.display.report.advice import LEAST_SKILL, MOST_WEAK, next_steps, step, weakest_step
from archc.display.report.cases import cases, first
from archc.display.report.charts import Axis, Line, chart
from archc.display.report.curves import learning_curve
from archc.display.report.parts import cards, section
from archc.display.report.verdict import headline, parts_table, score
from archc.display.tasks.numbers import INTERVALS, value_text
from archc.heads.numbers import COVERAGE
from archc.model.model import Model
from archc.results.number_evaluation import NumberEvaluation
from archc.results.result import Result
from archc.runtimes.protocol import Runtime
from archc.solvers.calibration import share_interval
from archc.support.markup import tag

_MOST_CHARTS, _MOST_DOTS = 6, 2000
_WIDE_INTERVAL = 0.3  # of the error
_NOTABLE_BIAS = 0.3  # of the error


def title(model: Model) -> str:
    return f"A model that estimates {some(model.target_names)}"


def findings(model: Model, evaluation: NumberEvaluation, result: Result | None, runtime: Runtime) -> Iterator[Markup]:
    lead = evaluation.leading
    yield section("Score", *score(evaluation, model, _headlines(lead)))
    yield section("What to do next", next_steps(evaluation, result, _doubts(lead), _faults(lead)))
    yield section("Curves", *_against_truth(evaluation), *learning_curve(result))
    yield section("Targets", *parts_table(evaluation, "All targets"))
    yield section("Largest errors", *_worst(evaluation, model, runtime))


def _headlines(lead: NumberEvaluation) -> Iterator[Markup]:
    own, plain = lead.mae, lead.baseline_mae
    meaning = "is the mean error" + ", over all targets" * (len(lead.per_target) > 1)
    yield headline(own, meaning, plain, "by always answering the training mean", amount, max(own, plain) or 1)
    yield headline(lead.coverage, "of the true values lie in their intervals", COVERAGE, "is what they were set for")


def _doubts(lead: NumberEvaluation) -> Iterator[Markup]:
    low, high = lead.interval or (0, np.inf)
    if all(each.rmse**2 >= (1 - LEAST_SKILL / 2) * each.baseline_rmse**2 for each in lead.per_target):
        always = "Always answering the mean would be about as near, or nearer."
        yield step("Do not use this model yet.", always, " Check the values, and that the images show them.")
    if high - low > _WIDE_INTERVAL * lead.mae:
        ends = f"anywhere from {amount(low)} to {amount(high)}" if lead.interval else "open"
        yield step("Score it on more images.", f"These leave the mean error {ends}.")
    narrow = [
        each
        for each, covered in zip(lead.per_target, lead.covered.T, strict=True)
        if share_interval(covered, lead.split.groups)[1] < COVERAGE
    ]
    if narrow:
        worst = min(narrow, key=lambda each: each.coverage)
        held = f"Those of {worst.target} hold only {worst.coverage:.1%} of the true values."
        yield step("Do not rely on the intervals.", held, " These images differ from those of the fit; add some to it.")


def _faults(lead: NumberEvaluation) -> Iterator[Markup]:
    if len(lead.per_target) > 1:
        weakest = sorted(lead.per_target, key=lambda each: each.r2 or 0)
        remarks = [(t.target, f"off by {amount(t.mae)}, and the mean by {amount(t.baseline_mae)}") for t in weakest]
        yield weakest_step("target", "targets", remarks[: len(remarks) - 1])
    biases, noise = lead.errors.mean(0), 2 * lead.errors.std(0) / np.sqrt(len(lead.errors))
    biased = [
        f"{each.target} is {amount(abs(bias))} too {'high' if bias > 0 else 'low'}"
        for each, bias, chance in zip(lead.per_target, biases, noise, strict=True)
        if abs(bias) > max(chance, _NOTABLE_BIAS * each.mae)
    ]
    if biased:
        yield step("Find out why the answers lean one way.", f"On average, {'; '.join(biased[:MOST_WEAK])}.")
    yield step("Check the true values of the largest errors.", "They are shown below, and wrong values end up there.")


def _against_truth(evaluation: NumberEvaluation) -> Iterator[Markup]:
    said, targets = evaluation.predictions, evaluation.per_target
    columns = list(range(len(targets)))
    if len(columns) > _MOST_CHARTS:
        columns = sorted(columns, key=lambda column: targets[column].r2 or 0)[:_MOST_CHARTS]
        yield tag("p", f"For the {_MOST_CHARTS} weakest targets.")
    for column in columns:
        order, name = np.argsort(said.values[:, column], kind="stable"), targets[column].target
        rows = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_DOTS)).astype(int)]
        values, low, high, truth = (each[rows, column] for each in (said.values, said.low, said.high, evaluation.truth))
        ends = float(min(low.min(), truth.min())), float(max(high.max(), truth.max()))
        across, up = Axis.of_values(f"predicted {name}", *ends), Axis.of_values("true", *ends)
        band = np.r_[values, values[::-1], values[0]], np.r_[low, high[::-1], low[0]]
        lines = [
            Line("an image", (), (), np.column_stack([values, truth]), is_a_cloud=True),
            Line(INTERVALS, *band),
            Line("no error", (up.low, up.high), (up.low, up.high)),
        ]
        yield chart(f"True against predicted {name}", across, up, lines, f"R² {ratio(targets[column].r2)}")


def _worst(evaluation: NumberEvaluation, model: Model, runtime: Runtime) -> Iterator[Markup]:
    shown, images = first(evaluation, evaluation.mistakes, runtime)
    said, columns = shown.predictions, evaluation.relative_errors[evaluation.mistakes[: len(images)]].argmax(1)

    def caption(row: int) -> tuple[str, ...]:
        column = columns[row]
        truth = tag("b", f"{shown.truth[row, column]:z.6g}")
        return f"{said.names[column]} ", truth, " taken for ", value_text(said, row, column)

    yield tag("p", f"The {len(images)} furthest off, as the model saw them, each with its answer and its interval.")
    yield cards(cases(shown, images, model, caption))

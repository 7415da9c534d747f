"""The report on several labels for each image."""

from collections.abc import Iterator

from markupsafe import Markup

from archc.data.naming import some
from archc.display.report.advice import LEAST_SKILL, next_steps, step, weakest_step
from archc.display.report.cases import cases, first
from archc.display.report.charts import COLOURS
from archc.display.report.curves import learning_curve, precision_chart, precision_line
from archc.display.report.parts import cards, section
from archc.display.report.verdict import headline, parts_table, score
from archc.display.tasks.labels import NO_LABEL
from archc.model.model import Model
from archc.results.label_evaluation import LabelEvaluation
from archc.results.result import Result
from archc.runtimes.protocol import Runtime
from archc.support.markup import tag
from archc.support.units import counted, spans

_MOST_CURVES = 30
_FEW_IMAGES = 10  # with a label, whose scores are then mostly chance


def title(model: Model) -> str:
    return f"A model that looks for {counted(len(model.classes), 'label')}"


def findings(model: Model, evaluation: LabelEvaluation, result: Result | None, runtime: Runtime) -> Iterator[Markup]:
    lead = evaluation.leading
    yield section("Score", *score(evaluation, model, _headlines(lead), ("every label",)))
    yield section("What to do next", next_steps(evaluation, result, _doubts(lead), _weakest(lead)))
    yield section("Curves", *_curves(evaluation), *learning_curve(result))
    yield section("Labels", *parts_table(evaluation, "All labels"))
    yield section("Mistakes", *_worst(evaluation, model, runtime))


def _headlines(lead: LabelEvaluation) -> Iterator[Markup]:
    if lead.score is not None:
        plain, shown = lead.baseline_mean_average_precision, "{:.3f}".format
        yield headline(lead.score, "is the mean average precision, of at most 1", plain, "by guessing", shown)
        yield headline(lead.f1, "is the mean F1, at the thresholds", lead.baseline_f1, "by giving every label")


def _doubts(lead: LabelEvaluation) -> Iterator[Markup]:
    if lead.auc is not None and lead.auc < (1 + LEAST_SKILL) / 2:
        guessing = "Guessing would rank the images about as well."
        yield step("Do not use this model yet.", guessing, " Check the labels, and that the images show them.")
    if rare := [each.label for each in lead.per_label if each.images < _FEW_IMAGES]:
        yield step("Score it on more images.", f"Fewer than {_FEW_IMAGES} of these have {some(rare)}.")


def _weakest(lead: LabelEvaluation) -> Iterator[Markup]:
    flawed = [each for each in lead.per_label if each.images and each.f1 != 1]
    remarks = [
        (
            each.label,
            f"{each.recall:.1%} of {counted(each.images, 'image')} found"
            + ("" if each.precision is None else f"; right {each.precision:.1%} of the times that it is given"),
        )
        for each in sorted(flawed, key=lambda each: (each.images < _FEW_IMAGES, each.f1))
    ]
    if remarks:
        yield weakest_step("label", "labels", remarks)
    if len(lead.mistakes):
        yield step("Check the labels of the mistakes below.", "A label that was left off shows up as one too many.")
    else:
        yield step("No label is weak.", "Every scored image got all of its labels, and no other.")


def _curves(evaluation: LabelEvaluation) -> Iterator[Markup]:
    separations, figures = evaluation.separations, {each.label: each for each in evaluation.per_label}
    names = sorted(separations, key=lambda name: -figures[name].images)[:_MOST_CURVES]
    if len(names) < len(separations):
        yield tag("p", f"For the {len(names)} commonest labels.")
    lines = [precision_line(n, separations[n], figures[n].recall or 0, figures[n].precision) for n in names]
    for part in spans(len(lines), len(COLOURS)):
        yield precision_chart(lines[part], "label")


def _worst(evaluation: LabelEvaluation, model: Model, runtime: Runtime) -> Iterator[Markup]:
    if not len(rows := evaluation.mistakes):
        yield tag("p", "There are none.")
        return
    shown, images = first(evaluation, rows, runtime)
    said, truth = shown.predictions, shown.truth

    def caption(row: int) -> Iterator[str]:
        yield tag("b", some(said.names[truth[row]].tolist()) or NO_LABEL)
        for verb, marks in (("missed", truth[row] & ~said.present[row]), ("added", said.present[row] & ~truth[row])):
            pairs = zip(said.names[marks], said.probabilities[row, marks], strict=True)
            if listed := some([f"{name} ({share:.0%})" for name, share in pairs]):
                yield f"; {verb} {listed}"

    which = f"The {len(images)} furthest off, of {len(rows):,}" if len(rows) > len(images) else "All"
    yield tag("p", f"{which} with a label too many or too few. Each is shown with its true labels.")
    yield cards(cases(shown, images, model, caption))

"""The report on classes."""

from collections.abc import Iterator

from markupsafe import Markup

from archc.display.figures import interval_text
from archc.display.report.advice import LEAST_SKILL, MOST_WEAK, next_steps, step, weakest_step
from archc.display.report.charts import COLOURS
from archc.display.report.confusion import classes
from archc.display.report.curves import learning_curve, precision_chart, precision_line, roc_chart, roc_line
from archc.display.report.mistakes import mistakes, suspect_labels, suspected
from archc.display.report.parts import section
from archc.display.report.verdict import headline, score
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.results.result import Result
from archc.runtimes.protocol import Runtime
from archc.support.markup import tag
from archc.support.units import counted

_WIDE_INTERVAL = 0.15


def title(model: Model) -> str:
    return f"A classifier of {counted(len(model.classes), 'class', 'classes')}"


def findings(model: Model, evaluation: Evaluation, result: Result | None, runtime: Runtime) -> Iterator[Markup]:
    lead, doubted = evaluation.leading, suspected((result and result.out_of_fold) or evaluation)
    yield section("Score", *score(evaluation, model, _headlines(lead), ("balanced accuracy", "commonest class")))
    faults = *_weakest(lead, model), *_suspects(doubted)
    yield section("What to do next", next_steps(evaluation, result, _doubts(lead), faults, _threshold(lead, model)))
    yield section("Curves", *_threshold_curves(evaluation, model), *learning_curve(result))
    yield section("Classes", *classes(evaluation))
    yield section("Mistakes", *mistakes(evaluation, model, runtime))
    yield section("Suspect labels", *suspect_labels(doubted, model, runtime))


def _headlines(lead: Evaluation) -> Iterator[Markup]:
    meaning = f"are labelled rightly (95% interval {interval_text(lead.interval)})"
    yield headline(lead.accuracy, meaning, lead.baseline_accuracy, f"by always answering {lead.commonest.label}")
    yield headline(lead.balanced_accuracy, "if all classes count the same", lead.balanced_baseline, "by guessing")


def _doubts(lead: Evaluation) -> Iterator[Markup]:
    (low, high), chance = lead.interval, lead.balanced_baseline
    if low <= lead.baseline_accuracy and chance < 1:
        always = f"Always answering {lead.commonest.label} would be right about as often, or more."
        if lead.balanced_accuracy < chance + LEAST_SKILL * (1 - chance):
            yield step("Do not use this model yet.", always, " Check the labels, and that the images show the class.")
        else:
            yield step("Judge it by each class's recall, and not by the accuracy.", always)
    if high - low > _WIDE_INTERVAL:
        yield step("Score it on more images.", f"These leave the accuracy anywhere from {interval_text((low, high))}%.")


def _weakest(evaluation: Evaluation, model: Model) -> Iterator[Markup]:
    missed = [each for each in evaluation.per_class if each.recall is not None and each.recall < 1]
    if not missed:
        yield step("No class is weak.", "Every scored image was labelled rightly.")
        return
    known, confusions, lines = set(model.classes.astype(str).tolist()), evaluation.confusions.most_common(), []
    for label, images, recall, *_ in sorted(missed, key=lambda each: (each.recall, -each.images))[:MOST_WEAK]:
        answer, count = next((answer, count) for (truth, answer), count in confusions if truth == label)
        found = f"{recall:.1%} of {counted(images, 'image')} found; {count:,} taken for {answer}"
        lines.append((label, found if label in known else "the model has no such class"))
    yield weakest_step("class", "classes", lines)


def _suspects(suspects: Evaluation | None) -> Iterator[Markup]:
    command = tag("code", "archc audit")
    if suspects is None:
        yield step("Check the labels.", command, " lists those that are likely wrong.")
    elif count := len(suspects.split):
        rest = "The likeliest are shown below. ", command, " searches more thoroughly, and lists all that it finds."
        yield step(f"Check {counted(count, 'suspect label')}.", *rest)


def _threshold(evaluation: Evaluation, model: Model) -> Iterator[Markup]:
    name = evaluation.positive_class
    recall = next((each.recall for each in evaluation.per_class if each.label == name), None)
    if recall is not None and recall < 0.95 and not model.thresholds:
        option = tag("code", "--recall CLASS=0.95")
        yield step("If a miss costs more than a false alarm, set a threshold.", "Fit with ", option, ".")


def _threshold_curves(evaluation: Evaluation, model: Model) -> Iterator[Markup]:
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
        roc.append(roc_line(name, each, evaluation.false_alarms(name) / each.others, recall))
        precision.append(precision_line(name, each, recall, now))
    if roc:
        yield roc_chart(roc, "class", "other")
        yield precision_chart(precision, "class")

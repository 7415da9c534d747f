"""The data, and the score beside what guessing would get."""

from collections.abc import Iterator

from markupsafe import Markup

from archc.data.inventory import Inventory
from archc.display.inventory import inventory_rows, passed_over_lines
from archc.display.report.charts import COLOURS
from archc.display.report.parts import folded
from archc.display.scores import interval_text, leading, score_rows, threshold_rows
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.support.markup import facts_table, tag
from archc.support.units import counted

_SCORED = {
    "test": "On the {} of the test split.",
    "validation": "On the {} of the validation split.",
    "all": "On all {}.",
    "held-out": "On {} that were left out of a fit.",
}
_IN_TURN = "On {}, each labelled by a classifier that was fitted without it."
_ABOVE = ("balanced accuracy", "commonest class")


def data_facts(inventory: Inventory) -> Iterator[Markup]:
    yield facts_table(inventory_rows(inventory))
    if inventory.passed_over:
        lines = tag("ul", (tag("li", line) for line in passed_over_lines(inventory)))
        images = sum(item.images for item in inventory.passed_over)
        yield folded(f"What was passed over: {counted(images, 'image')}" if images else "What was passed over", lines)


def score(evaluation: Evaluation, model: Model) -> Iterator[Markup]:
    lead = leading(evaluation)
    images = _SCORED.get(evaluation.scored_on, _IN_TURN).format(counted(len(evaluation.split), "image"))
    yield tag(
        "p", images, "" if lead is evaluation else f" Only the {len(lead.split):,} that repeat none of the fit count."
    )
    yield _headline(
        lead.accuracy, f"are labelled rightly (95% interval {interval_text(lead.interval)})",
        lead.baseline_accuracy, f"by always answering {lead.commonest.label}",
    )  # fmt: skip
    yield _headline(lead.balanced_accuracy, "if all classes count the same", lead.balanced_baseline, "by guessing")
    rows = [row for row in score_rows(evaluation) if row[0] not in _ABOVE]
    yield facts_table([*rows, *threshold_rows(model, evaluation)])


def _headline(share: float, meaning: str, baseline: float, how: str) -> Markup:
    def bar(length: float, colour: str) -> Markup:
        return tag("div", tag("div", style=f"width: {length:.1%}; background: {colour}"), class_="bar")

    own = tag("strong", f"{share:.1%}"), meaning, bar(share, COLOURS[0])
    return tag("div", own, tag("b", f"{baseline:.1%} "), how, bar(baseline, "#9aa3af"), class_="headline")

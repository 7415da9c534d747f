"""The data, and the score beside what guessing would get."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from markupsafe import Markup

from archc.data.inventory import Inventory
from archc.display.inventory import inventory_rows, passed_over_lines
from archc.display.report.charts import COLOURS
from archc.display.report.parts import folded, scrolling
from archc.display.scores import score_rows
from archc.display.tasks import WORDS
from archc.model.model import Model
from archc.results.scored import Scored
from archc.support.markup import facts_table, html_table, tag
from archc.support.units import counted

_SCORED = {
    "test": "On the {} of the test split.",
    "validation": "On the {} of the validation split.",
    "all": "On all {}.",
    "held-out": "On {} that were left out of a fit.",
}
_IN_TURN = "On {}, each judged by a fit without it."


def data_facts(inventory: Inventory) -> Iterator[Markup]:
    yield facts_table(inventory_rows(inventory))
    if inventory.passed_over:
        lines = tag("ul", (tag("li", line) for line in passed_over_lines(inventory)))
        images = sum(item.images for item in inventory.passed_over)
        yield folded(f"What was passed over: {counted(images, 'image')}" if images else "What was passed over", lines)


def score(
    evaluation: Scored[Any], model: Model, headlines: Iterable[Markup], said: Collection[str] = ()
) -> Iterator[Markup]:
    """Below the headlines are the rows of the text, but for those that they have `said`."""
    lead, images = evaluation.leading, counted(len(evaluation.split), "image")
    new = "" if lead is evaluation else f" Only the {len(lead.split):,} that repeat none of the fit count."
    yield tag("p", _SCORED.get(evaluation.scored_on, _IN_TURN).format(images), new)
    yield from headlines
    rows = [row for row in score_rows(evaluation) if row[0] not in said]
    yield facts_table([*rows, *WORDS[model.task].decision_rows(model, evaluation)])


def headline(
    own: float,
    meaning: str,
    baseline: float,
    how: str,
    shown: Callable[[float], str] = "{:.1%}".format,
    full: float = 1,
) -> Markup:
    """A score above the one to set it against, each with a bar."""

    def bar(length: float, colour: str) -> Markup:
        return tag("div", tag("div", style=f"width: {length / full:.1%}; background: {colour}"), class_="bar")

    first = tag("strong", shown(own)), meaning, bar(own, COLOURS[0])
    return tag("div", first, tag("b", f"{shown(baseline)} "), how, bar(baseline, "#9aa3af"), class_="headline")


def parts_table(evaluation: Scored[Any], everything: str) -> Iterator[Markup]:
    """Of many targets, labels or kinds of defect the weakest, and then all under the title `everything`."""
    words = WORDS[evaluation.task]
    rows, remark = words.parts(evaluation)
    if rows:
        yield scrolling(html_table(rows))
    if remark:
        yield tag("p", "These are the weakest.")
        yield folded(everything, scrolling(html_table(words.parts(evaluation, whole=True)[0])))

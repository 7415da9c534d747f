"""The records as a notebook's tables. Importing this registers them."""

from typing import Any

from markupsafe import Markup

from archc.display.predictions import prediction_header, prediction_rows
from archc.display.results import ranking_parts, result_rows
from archc.display.scores import score_rows
from archc.display.tasks import WORDS
from archc.results.file_predictions import AboutFiles
from archc.results.result import Ranking, Result
from archc.results.scored import Scored
from archc.support.markup import facts_table, html_table, tag
from archc.support.views import html_of

_MOST_FILES = 50


@html_of.register(Scored)
def _evaluation(evaluation: Scored[Any]) -> Markup:
    return tag("div", facts_table(score_rows(evaluation)), _parts(evaluation))


@html_of.register
def _result(result: Result) -> Markup:
    rows = [("not fitted", result.error)] if result.error else result_rows(result)
    parts = _parts(result.evaluation) if result.evaluation else ""
    return tag("div", facts_table([("architecture", result.architecture), *rows]), parts)


@html_of.register
def _ranking(results: Ranking) -> Markup:
    rows, refused, notes = ranking_parts(results)
    return tag("div", html_table(rows), (tag("p", line) for line in refused), facts_table(notes))


@html_of.register
def _predictions(predictions: AboutFiles) -> Markup:
    rest = len(predictions.paths) - _MOST_FILES
    rows = [prediction_header(predictions), *prediction_rows(predictions)[:_MOST_FILES]]
    return tag("div", html_table(rows), tag("p", f"and {rest:,} more") if rest > 0 else "")


def _parts(evaluation: Scored[Any]) -> Markup:
    rows, remark = WORDS[evaluation.task].parts(evaluation)
    return (html_table(rows) if rows else Markup()) + (tag("p", remark) if remark else "")

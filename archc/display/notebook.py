"""The records as a notebook's tables. Importing this registers them."""

from markupsafe import Markup

from archc.display.predictions import prediction_header, prediction_rows
from archc.display.results import ranking_parts, result_rows
from archc.display.scores import class_rows, listed_classes, score_rows
from archc.results.evaluation import Evaluation
from archc.results.file_predictions import FilePredictions
from archc.results.result import Ranking, Result
from archc.support.markup import facts_table, html_table, tag
from archc.support.views import html_of

_MOST_FILES = 50


@html_of.register
def _evaluation(evaluation: Evaluation) -> Markup:
    return tag("div", facts_table(score_rows(evaluation)), _classes(evaluation))


@html_of.register
def _result(result: Result) -> Markup:
    rows = [("not fitted", result.error)] if result.error else result_rows(result)
    classes = _classes(result.evaluation) if result.evaluation else ""
    return tag("div", facts_table([("architecture", result.architecture), *rows]), classes)


@html_of.register
def _ranking(results: Ranking) -> Markup:
    rows, refused, notes = ranking_parts(results)
    return tag("div", html_table(rows), (tag("p", line) for line in refused), facts_table(notes))


@html_of.register
def _predictions(predictions: FilePredictions) -> Markup:
    rest = len(predictions.paths) - _MOST_FILES
    rows = [prediction_header(predictions), *prediction_rows(predictions)[:_MOST_FILES]]
    return tag("div", html_table(rows), tag("p", f"and {rest:,} more") if rest > 0 else "")


def _classes(evaluation: Evaluation) -> Markup:
    classes, remark = listed_classes(evaluation)
    return html_table(class_rows(classes)) + (tag("p", remark) if remark else "")

"""One self-contained HTML page about a model, and about how it did."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from markupsafe import Markup

from archc.display.diagram import diagram
from archc.display.report.layers import eigenvalues
from archc.display.report.mistakes import confusion, thumbnails
from archc.display.report.parts import STYLE, section
from archc.display.report.timing import times
from archc.display.scores import class_rows, model_rows, score_rows
from archc.model.model import Model
from archc.model.views import first_filters
from archc.results.evaluation import Evaluation
from archc.runtimes import runtime_for
from archc.runtimes.protocol import Runtime
from archc.support.arguments import public
from archc.support.markup import html_table, tag
from archc.support.output_files import write_whole

_NOTHING_FROM_OUTSIDE = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@public()
def write_report(
    path: str | PathLike[str], model: Model, evaluation: Evaluation | None = None, *, cluster: Any = None
) -> None:
    """What `--report` writes. The page holds small copies of the images that were mistaken."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_NOTHING_FROM_OUTSIDE),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"archc: {model.architecture}"),
        tag("style", STYLE),
    )
    with runtime_for(cluster, model.settings.threads) as runtime:
        body = tag("body", tag("h1", str(model.architecture)), _sections(model, evaluation, runtime))
    write_whole(Path(path), f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n")


def _sections(model: Model, evaluation: Evaluation | None, runtime: Runtime) -> Iterator[Markup]:
    rows = [*(score_rows(evaluation) if evaluation else ()), *model_rows(model)]
    yield tag("dl", (part for name, value in rows for part in (tag("dt", name), tag("dd", value))))
    yield section("Network", diagram(model.architecture, model.input_shape, len(model.classes)))
    yield section("First filters", *first_filters(model))
    yield section("Eigenvalues", *eigenvalues(model))
    if evaluation:
        yield section("Classes", html_table(class_rows(evaluation.per_class)))
        yield section("Confusion matrix", *confusion(evaluation))
        yield section("Most confident mistakes", *thumbnails(evaluation, model, runtime.fetch))
    yield section("Time by layer", *times(model))

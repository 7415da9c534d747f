"""One self-contained HTML page for the person who has to decide whether to use a model."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from markupsafe import Markup

from archc.display.report.advice import next_steps
from archc.display.report.classes import classes
from archc.display.report.curves import learning_curve, threshold_curves
from archc.display.report.mistakes import mistakes, suspect_labels, suspected
from archc.display.report.network import network
from archc.display.report.parts import page, section
from archc.display.report.verdict import data_facts, score
from archc.errors import SettingsError
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.results.result import Result
from archc.runtimes import runtime_for
from archc.runtimes.protocol import Runtime
from archc.support.arguments import public
from archc.support.output_files import write_whole
from archc.support.units import counted


@public()
def write_report(
    path: str | PathLike[str], model: Model | Result, evaluation: Evaluation | None = None, *, cluster: Any = None
) -> None:
    """What `--report` writes. The page holds small copies of some of the images.

    An experiment's result can take the place of both the model and its evaluation. If it was made with `out_of_fold`,
    the page then also has the training images' suspect labels and the learning curve.
    """
    result = None
    if isinstance(model, Result):
        if model.model is None:
            raise SettingsError("a report needs one model, which a sweep's row or a mean over folds does not keep")
        result, evaluation, model = model, evaluation or model.evaluation, model.model
    if evaluation and not _is_of(model, evaluation):
        raise SettingsError("the evaluation is of another model")
    with runtime_for(cluster, model.settings.threads) as runtime:
        findings = _findings(model, evaluation, result, runtime) if evaluation else ()
        write_whole(Path(path), page(_title(model, evaluation), findings, section("Network", *network(model))))


def _is_of(model: Model, evaluation: Evaluation) -> bool:
    answers = np.unique(evaluation.predictions.labels).astype(str)
    return evaluation.split.images.shape[1:] == model.input_shape and set(answers) <= set(model.classes.astype(str))


def _title(model: Model, evaluation: Evaluation | None) -> str:
    if model.classifier is None:
        return "A network that gives features"
    title = f"A classifier of {counted(len(model.classes), 'class', 'classes')}"
    data = evaluation and evaluation.data
    return f"{title}, on {PurePath(data.name).name or data.name}" if data else title


def _findings(model: Model, evaluation: Evaluation, result: Result | None, runtime: Runtime) -> Iterator[Markup]:
    yield section("Data", *(data_facts(evaluation.data) if evaluation.data else ()))
    yield section("Score", *score(evaluation, model))
    doubted = suspected((result and result.out_of_fold) or evaluation)
    yield section("What to do next", next_steps(model, evaluation, result, doubted))
    points = (result and result.learning_curve) or ()
    yield section("Curves", *threshold_curves(evaluation, model), *learning_curve(points))
    yield section("Classes", *classes(evaluation))
    yield section("Mistakes", *mistakes(evaluation, model, runtime))
    yield section("Suspect labels", *suspect_labels(doubted, model, runtime))

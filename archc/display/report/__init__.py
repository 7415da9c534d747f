"""One self-contained HTML page for the person who has to decide whether to use a model."""

from os import PathLike
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from archc.display.report.network import network
from archc.display.report.parts import page, section
from archc.display.report.tasks import anomalies, classes, labels, numbers
from archc.display.report.verdict import data_facts
from archc.errors import SettingsError
from archc.model.model import Model
from archc.results.result import Result
from archc.results.scored import Scored
from archc.runtimes import runtime_for
from archc.support.arguments import public
from archc.support.output_files import write_whole

_TASKS = {"classes": classes, "number": numbers, "labels": labels, "anomaly": anomalies}


@public()
def write_report(
    path: str | PathLike[str], model: Model | Result, evaluation: Scored[Any] | None = None, *, cluster: Any = None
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
        data = section("Data", *data_facts(evaluation.data)) if evaluation and evaluation.data else ()
        findings = _TASKS[model.task].findings(model, evaluation, result, runtime) if evaluation else ()
        write_whole(Path(path), page(_title(model, evaluation), data, findings, section("Network", *network(model))))


def _is_of(model: Model, evaluation: Scored[Any]) -> bool:
    if evaluation.task != model.task or evaluation.split.images.shape[1:] != model.input_shape:
        return False
    said = evaluation.predictions
    names = np.unique(said.labels) if model.task == "classes" else getattr(said, "names", model.classes)
    return set(names.astype(str)) <= set(model.classes.astype(str))


def _title(model: Model, evaluation: Scored[Any] | None) -> str:
    if model.classifier is None:
        return "A network that gives features"
    title, data = _TASKS[model.task].title(model), evaluation and evaluation.data
    return f"{title}, on {PurePath(data.name).name or data.name}" if data else title

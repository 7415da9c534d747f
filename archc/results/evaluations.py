"""Each task's kind of evaluation."""

from typing import Any

from numpy import ndarray

from archc.data import Split
from archc.results.anomaly_evaluation import AnomalyEvaluation
from archc.results.evaluation import Evaluation
from archc.results.label_evaluation import LabelEvaluation
from archc.results.number_evaluation import NumberEvaluation
from archc.results.scored import Scored

EVALUATIONS: dict[str, type[Scored[Any]]] = {
    kind.task: kind for kind in (Evaluation, NumberEvaluation, LabelEvaluation, AnomalyEvaluation)
}


def evaluated(split: Split, predictions: Any, scored_on: str, repeats: ndarray | None = None, **more: Any) -> Any:
    """The evaluation of the predictions' task."""
    return EVALUATIONS[predictions.task](split, predictions, scored_on, repeats, **more)

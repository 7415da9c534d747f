"""What an experiment or a sweep reports of one architecture."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev
from typing import Any

from archc.data.grouping import RepeatShots
from archc.heads.learning_curve import CurvePoint
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.support.tables import percent
from archc.support.views import Viewed

_WITH_SPREAD = ("accuracy", "balanced_accuracy", "validation_accuracy")
_AVERAGED = (
    *_WITH_SPREAD, "seconds", "accuracy_without_repeats", "baseline_accuracy", "validation_balanced_accuracy",
    "auc", "average_precision",
)  # fmt: skip
_OF_ONE_RUN = ("model", "evaluation", "out_of_fold", "learning_curve")


@dataclass(frozen=True, repr=False)
class Result(Viewed):
    """Of several runs (folds or seeds), the means, and the standard deviations as `…_spread`."""

    architecture: str
    accuracy: float | None = None  # from 0 to 1, on the test images or on those that stood in for them
    validation_accuracy: float | None = None
    seconds: float | None = None  # from loaded arrays to the accuracy
    stages: dict[str, float] = field(default_factory=dict)
    runs: int = 1
    balanced_accuracy: float | None = None
    accuracy_spread: float | None = None
    balanced_accuracy_spread: float | None = None
    validation_accuracy_spread: float | None = None
    tflop: float | None = None  # in a sweep: the arithmetic that this network would take alone
    error: str | None = None  # in a sweep: why it cannot be fitted
    model: Model | None = field(default=None, compare=False)  # of a single run
    evaluation: Evaluation | None = field(default=None, compare=False)  # of a single run
    accuracy_interval: list[float] | None = None
    accuracy_without_repeats: float | None = None
    repeats_of_training_images: int | None = None
    baseline_accuracy: float | None = None
    validation_balanced_accuracy: float | None = None
    class_weight: str | None = None  # "balanced" or "none"
    repeat_shots: dict[str, int] | None = None  # among the images of the fit: how many `images`, in how many `groups`
    auc: float | None = None
    average_precision: float | None = None
    out_of_fold: Evaluation | None = field(default=None, compare=False)  # of the training images
    learning_curve: list[CurvePoint] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, model: Model, repeats: RepeatShots, balanced: bool) -> "Result":
        return cls(
            str(model.architecture),
            validation_accuracy=model.choice.validation_accuracy,
            validation_balanced_accuracy=model.choice.validation_balanced_accuracy,
            seconds=sum(model.stages.values()),
            stages=model.stages,
            model=model,
            class_weight="balanced" if balanced else "none",
            repeat_shots=repeats._asdict(),
        )

    @property
    def merit(self) -> float:
        """What a sweep ranks by."""
        return (self.validation_balanced_accuracy if self.class_weight == "balanced" else self.validation_accuracy) or 0

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        always = "accuracy", "accuracy_without_repeats", "seconds"
        facts = {k: v for k, v in vars(self).items() if k not in _OF_ONE_RUN and (v is not None or k in always)}
        if self.model:
            facts |= {"input": list(self.model.input_shape), "sizes_seen": [list(s[:2]) for s in self.model.sizes_seen]}
            facts |= self.model.assumptions()
        if self.learning_curve:
            facts["learning_curve"] = [point._asdict() for point in self.learning_curve]
        return facts | (self.evaluation.to_dict() if self.evaluation else {})

    def __repr__(self) -> str:
        scores = (
            f"accuracy {percent(self.accuracy, self.accuracy_spread)}, validation {percent(self.validation_accuracy)}"
        )
        return f"<archc result of {self.architecture}: {self.error or scores}>"

    def scored(self, evaluation: Evaluation) -> "Result":
        figures = {name: value for name, value in evaluation.to_dict().items() if name in vars(self)}
        return replace(self, evaluation=evaluation, **figures)

    def with_stage(self, name: str, seconds: float) -> "Result":
        return replace(self, stages=self.stages | {name: seconds}, seconds=(self.seconds or 0) + seconds)

    @classmethod
    def mean_of(cls, runs: Sequence["Result"]) -> "Result":
        if len(runs) == 1:
            return runs[0]
        means: dict[str, Any] = {}
        for name in _AVERAGED:
            values = [getattr(run, name) for run in runs]
            means[name] = None if None in values else fmean(values)
            if name in _WITH_SPREAD and None not in values:
                means[f"{name}_spread"] = stdev(values)
        intervals = (run.accuracy_interval or () for run in runs)
        means["accuracy_interval"] = [fmean(ends) for ends in zip(*intervals, strict=False)] or None
        stages = {name: fmean(run.stages.get(name, 0) for run in runs) for name in runs[0].stages}
        return replace(runs[0], stages=stages, runs=len(runs), **means).without_objects()

    def without_objects(self) -> "Result":
        nothing: dict[str, Any] = dict.fromkeys(_OF_ONE_RUN)
        return replace(self, **nothing)


class Ranking(list[Result], Viewed):
    """A sweep's rows, best first."""

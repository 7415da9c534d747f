"""What an experiment or a sweep reports of one architecture."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from statistics import fmean, stdev
from typing import Any

from archc.data.grouping import RepeatShots
from archc.heads.learning_curve import CurvePoint, ScorePoint
from archc.model.model import Model
from archc.results.evaluations import EVALUATIONS
from archc.results.scored import Scored
from archc.results.shrinkage import Shrinkage
from archc.support.tables import percent
from archc.support.views import Viewed

_WITH_SPREAD = ("balanced_accuracy", "validation_accuracy", "validation_score")  # and the leading score
_AVERAGED = (
    "accuracy", "balanced_accuracy", "validation_accuracy", "seconds", "accuracy_interval", "accuracy_without_repeats",
    "baseline_accuracy", "validation_balanced_accuracy", "auc", "average_precision",
)  # fmt: skip
_OF_ONE_RUN = ("model", "evaluation", "out_of_fold", "learning_curve", "shrinkage")


@dataclass(frozen=True, repr=False)
class Result(Viewed):
    """Of several runs (folds or seeds), the means, and the standard deviations as `…_spread`.

    The scores of a task other than classes, such as `mae` or `auroc`, are in `scores`, and are attributes too.
    """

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
    evaluation: Any = field(default=None, compare=False)  # of a single run: the task's kind of `Scored`
    accuracy_interval: list[float] | None = None
    accuracy_without_repeats: float | None = None
    repeats_of_training_images: int | None = None
    baseline_accuracy: float | None = None
    validation_balanced_accuracy: float | None = None
    class_weight: str | None = None  # "balanced" or "none"
    repeat_shots: dict[str, int] | None = None  # among the images of the fit: how many `images`, in how many `groups`
    auc: float | None = None
    average_precision: float | None = None
    out_of_fold: Any = field(default=None, compare=False)  # of the training images
    learning_curve: list[CurvePoint | ScorePoint] | None = field(default=None, compare=False)
    shrinkage: Shrinkage | None = field(default=None, compare=False)  # if a size limit made the model smaller
    task: str = "classes"
    scores: dict[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("scores", ()):
            raise AttributeError(f"this result has no {name!r}")
        return self.scores[name]

    @classmethod
    def of(cls, model: Model, repeats: RepeatShots, balanced: bool) -> "Result":
        seconds, shots = sum(model.stages.values()), repeats._asdict()
        result = cls(str(model.architecture), seconds=seconds, stages=model.stages, model=model, repeat_shots=shots)
        if model.task != "classes":
            unknown = dict.fromkeys(EVALUATIONS[model.task].overall)
            return result.having(task=model.task, **unknown, validation_score=model.choice.validation_score)
        return result.having(
            validation_accuracy=model.choice.validation_accuracy,
            validation_balanced_accuracy=model.choice.validation_balanced_accuracy,
            class_weight="balanced" if balanced else "none",
        )

    @property
    def measure(self) -> str:
        """The name of the task's leading score."""
        return EVALUATIONS[self.task].measure

    @property
    def merit(self) -> float | None:
        """What a sweep ranks by, the highest first. No test image has a part in it."""
        if self.task != "classes":
            return self.figure("validation_score")
        return self.validation_balanced_accuracy if self.class_weight == "balanced" else self.validation_accuracy

    def figure(self, name: str) -> Any:
        """None if it was not measured."""
        return getattr(self, name, None)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        own = {name: value for name, value in vars(self).items() if name not in (*_OF_ONE_RUN, "scores")}
        facts = {name: value for name, value in own.items() if value is not None} | self.scores
        facts |= {name: self.figure(name) for name in (self.measure, f"{self.measure}_without_repeats", "seconds")}
        if self.model:
            facts |= {"input": list(self.model.input_shape), "sizes_seen": [list(s[:2]) for s in self.model.sizes_seen]}
            facts |= self.model.assumptions()
        if self.shrinkage:
            facts["shrinkage"] = self.shrinkage.to_dict()
        if self.learning_curve:
            facts["learning_curve"] = [point._asdict() for point in self.learning_curve]
        return facts | (self.evaluation.to_dict() if self.evaluation else {})

    def __repr__(self) -> str:
        if self.task == "classes":
            accuracy = percent(self.accuracy, self.accuracy_spread)
            scores = f"accuracy {accuracy}, validation {percent(self.validation_accuracy)}"
        else:
            score = self.figure(self.measure)
            scores = f"{self.measure} {'not measured' if score is None else f'{score:.4g}'}"
        return f"<archc result of {self.architecture}: {self.error or scores}>"

    def having(self, **facts: Any) -> "Result":
        """Those that are not fields become scores."""
        own = {each.name: facts.pop(each.name) for each in fields(self) if each.name in facts}
        return replace(self, **own, scores=self.scores | facts)

    def scored(self, evaluation: Scored[Any]) -> "Result":
        return self.having(evaluation=evaluation, **evaluation.figures())

    def with_stage(self, name: str, seconds: float) -> "Result":
        return replace(self, stages=self.stages | {name: seconds}, seconds=(self.seconds or 0) + seconds)

    @classmethod
    def mean_of(cls, runs: Sequence["Result"]) -> "Result":
        first = runs[0]
        if len(runs) == 1:
            return first
        means: dict[str, Any] = dict.fromkeys((*_AVERAGED, *first.scores))
        for name in list(means):
            if None in (values := [run.figure(name) for run in runs]):
                continue
            is_an_interval = isinstance(values[0], list)
            means[name] = list(map(fmean, zip(*values, strict=True))) if is_an_interval else fmean(values)
            if name in (first.measure, *_WITH_SPREAD):
                means[f"{name}_spread"] = stdev(values)
        stages = {name: fmean(run.stages.get(name, 0) for run in runs) for name in first.stages}
        return first.having(stages=stages, runs=len(runs), **means).without_objects()

    def without_objects(self) -> "Result":
        nothing: dict[str, Any] = dict.fromkeys(_OF_ONE_RUN)
        return replace(self, **nothing)


class Ranking(list[Result], Viewed):
    """A sweep's rows, best first."""

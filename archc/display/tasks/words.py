"""What the text of a task is made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeVar

from numpy import ndarray

from archc.display.figures import Figure
from archc.model.model import Model
from archc.results.result import Result

Row = tuple[str, str]  # a name, and what is said of it
Table = list[tuple[str, ...]]  # with its header
Columns = list[tuple[str, Sequence[Any] | ndarray]]  # of a CSV file, each with its name
Part = TypeVar("Part")

VALIDATION = "on training images that were set aside to choose the settings, so it may flatter"


class Words(ABC):
    """An `evaluation`, `predictions` and `files` are the task's own kinds of record."""

    measure: ClassVar[Figure]  # the score that leads
    validation: ClassVar[Figure]  # what a sweep ranks by
    beside: ClassVar[tuple[Figure, ...]]  # the sweep's further columns
    most_parts: ClassVar[int] = 40  # that are listed, unless the `whole` table is wanted
    unmeasured: ClassVar[str] = "there are too few distinct images to leave any out"

    @abstractmethod
    def score_rows(self, evaluation: Any) -> Iterable[Row]:
        """Those after the leading score."""

    def why_unmeasured(self, evaluation: Any) -> str:
        """If it has no leading score."""
        return self.unmeasured

    def mean_rows(self, result: Result) -> Iterable[Row]:
        """The same, for several runs."""
        return [*((figure.title, figure.of(result)) for figure in self.beside), *self.baseline_rows(result)]

    def baseline_rows(self, scores: Any) -> Iterable[Row]:
        """What an answer that ignores the image would score, from a result or an evaluation."""
        return ()

    def decision_rows(self, model: Model, evaluation: Any) -> Iterable[Row]:
        """How the model decides. The evaluation may be None."""
        return ()

    def model_rows(self, model: Model) -> Iterable[Row]:
        return ()

    def validation_rows(self, result: Result) -> Iterable[Row]:
        if result.merit is not None:
            yield "validation", f"{self.validation.title} {self.validation.of(result)}, {VALIDATION}"

    def ranked_by(self, result: Result) -> tuple[Figure, str]:
        """With a note on it."""
        return self.validation, f"{self.validation.title} {VALIDATION}"

    @abstractmethod
    def parts(self, evaluation: Any, whole: bool = False) -> tuple[Table, str]:
        """The scores by class, target, label or kind of defect, with a remark if only the weakest are listed."""

    @abstractmethod
    def outputs(self, model: Model) -> str:
        """What it answers, in a few words."""

    @abstractmethod
    def ports(self, model: Model) -> str:
        """The outputs of its ONNX graph."""

    @abstractmethod
    def answers(self, files: Any) -> Iterable[Sequence[str]]:
        """The cells that `archc predict` prints for each image, equally many."""

    @abstractmethod
    def header(self, files: Any) -> Sequence[str]:
        """Above those cells, in a notebook."""

    @abstractmethod
    def columns(self, files: Any) -> Columns:
        """Of `archc predict --csv`."""

    @abstractmethod
    def scored_columns(self, evaluation: Any) -> Columns:
        """Of `--scores`."""

    def weakest(
        self, parts: list[Part], strength: Callable[[Part], float], noun: str, whole: bool
    ) -> tuple[list[Part], str]:
        """Of many parts, only those, with a remark that says so."""
        if whole or len(parts) <= self.most_parts:
            return parts, ""
        remark = f"the weakest of {len(parts):,} {noun}; --json and --report list all"
        return sorted(parts, key=strength)[: self.most_parts], remark


def truth_values(flags: Iterable[bool | None]) -> list[str]:
    return [{True: "true", False: "false", None: ""}[flag] for flag in flags]

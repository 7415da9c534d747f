"""What a string will compute and cost, from shapes alone."""

from dataclasses import dataclass, replace

from archc.data import Description
from archc.data.outer_folds import fold_count
from archc.display.explanation import summary, summary_html
from archc.errors import SettingsError
from archc.language import Architecture, Shape, shapes
from archc.plan.compiler import build_graph
from archc.plan.problem import Problem, validation_size
from archc.results.plan_facts import PlanFacts, plan_or_refusal
from archc.support.settings import Settings
from archc.support.units import format_seconds
from archc.workflows.anomaly_strings import for_task
from archc.workflows.presets import Preset


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(PlanFacts):
    """Prints as `archc explain` does."""

    preset: Preset | None = None  # that made the string

    def __str__(self) -> str:
        return summary(self)

    def __repr__(self) -> str:
        return f"<archc explanation of {self.architecture}: about {format_seconds(self.seconds)}>"

    def _repr_html_(self) -> str:
        return str(summary_html(self))


def explained(architecture: Architecture, sizes: Description, settings: Settings) -> Explanation:
    """For 8-bit images. With no test images, a Kernel's cross-validation is counted."""
    architecture = for_task(architecture, sizes.task)
    shapes(architecture, sizes.shape)
    shape, classes, images, test = Shape(*sizes.shape), sizes.classes, sizes.train, sizes.test
    if sizes.task != "classes" and (images < 2 or test < 0):
        raise SettingsError(f"a fit needs at least two images, not {images}")
    if sizes.task == "classes" and (not 2 <= classes <= images or test < 0):
        raise SettingsError(f"a fit needs at least two classes and an image of each, not {classes} and {images}")
    validation = min(validation_size(images), images - classes)
    problem = Problem(shape, classes, images, validation, 0, test, (images + test) * shape.size)
    targets, folds = len(sizes.target_names), 0 if test or sizes.task == "anomaly" else fold_count(images)
    problem = replace(problem, task=sizes.task, targets=targets, balanced=bool(targets), outer_folds=folds)
    graph = build_graph([architecture], problem.with_copies(architecture.shifts), settings.optimize)
    resources = settings.resources(problem.resident_bytes)
    plan, refusal = plan_or_refusal(graph, resources, settings.optimize)
    return Explanation(architecture, plan, settings, resources, refusal)

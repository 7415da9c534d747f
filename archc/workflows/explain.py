"""What a string will compute and cost, from shapes alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from archc.data.outer_folds import fold_count
from archc.display.explanation import summary
from archc.errors import SettingsError
from archc.language import Architecture, Shape, parse, shapes
from archc.plan.compiler import build_graph
from archc.plan.problem import Problem, validation_size
from archc.results.plan_facts import PlanFacts, plan_or_refusal
from archc.support.settings import Settings


class Explanation(PlanFacts):
    """Prints as `archc explain` does."""

    def __str__(self) -> str:
        return summary(self)


def explain(
    architecture: str | Architecture,
    input_shape: Sequence[int],
    classes: int,
    *,
    images: int = 50_000,
    test_images: int = 10_000,
    **settings: Any,
) -> Explanation:
    """For a fit on so many 8-bit images of shape (H, W, C) or (H, W), with `settings` as for `fit`.

    With no test images, a Kernel's cross-validation is counted.
    """
    architecture = architecture if isinstance(architecture, Architecture) else parse(architecture)
    shapes(architecture, input_shape)
    if not 2 <= classes <= images or test_images < 0:
        raise SettingsError(f"a fit needs at least two classes and an image of each, not {classes} and {images}")
    shape, options = Shape(*(*input_shape, 1)[:3]), Settings(**settings)
    validation = min(validation_size(images), images - classes)
    problem = Problem(shape, classes, images, validation, 0, test_images, (images + test_images) * shape.size)
    problem = replace(problem, outer_folds=0 if test_images else fold_count(images))
    graph = build_graph([architecture], problem.with_copies(architecture.shifts), options.optimize)
    resources = options.resources(problem.resident_bytes)
    plan, refusal = plan_or_refusal(graph, resources, options.optimize)
    return Explanation(architecture, plan, options, resources, refusal)

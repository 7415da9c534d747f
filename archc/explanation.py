"""What a string will compute and cost, from shapes alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from archc import machine
from archc.errors import BudgetError, SettingsError
from archc.language import Architecture, Bank, Conv, Km, Network, Shape, parse, shapes
from archc.plan.compiler import Plan, Resources, build_graph, make_plan
from archc.plan.costs import op_cost
from archc.plan.estimates import classifier_parameters, eigenproblem_size
from archc.plan.graph import Graph, distinct_layers, lower, lower_network
from archc.plan.passes import PASSES
from archc.plan.problem import Problem, validation_size
from archc.settings import Settings

_UNLIMITED = 1 << 62


@dataclass(frozen=True)
class LayerFacts:
    layer: str
    shape: Shape  # of its output
    receptive_field: tuple[int, int]
    parameters: int
    eigenproblem: int  # the side of the matrix; 0 for none
    flops: int  # for one image, done as written
    bytes: int  # of one image's output
    parent: int | None  # the index of the layer that feeds it
    is_output: bool  # whether its map is among the features


@dataclass(frozen=True)
class PassFacts:
    name: str
    flops_saved: float
    seconds_saved: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """Prints as `archc explain` does. The totals are those of a fit and its test, on this machine."""

    architecture: Architecture
    plan: Plan
    settings: Settings
    resources: Resources
    refusal: str | None  # why the fit would be refused; the plan is then the one for enough memory

    @cached_property
    def layers(self) -> list[LayerFacts]:
        shape = self.plan.problem.shape
        places, ends = distinct_layers(self.architecture, shape), shapes(self.architecture, shape)
        return [self._facts(place, places.index(place[:-1]) if place[:-1] else None, place in ends) for place in places]

    @property
    def features(self) -> int:
        return self.plan.graph.heads[0].features

    @property
    def parameters(self) -> int:
        return sum(layer.parameters for layer in self.layers) + classifier_parameters(
            self.plan.graph.heads[0], self.plan.problem
        )

    @property
    def flops(self) -> float:
        return self.plan.cost.flops

    @property
    def seconds(self) -> float:
        return self.plan.seconds(1 / machine.core_flops())

    @property
    def peak_bytes(self) -> int:
        return self.plan.peak_bytes

    @cached_property
    def passes(self) -> list[PassFacts]:
        """Those that changed the plan, and what each saved after those before it."""
        return list(self._passes()) if self.settings.optimize else []

    def to_dict(self, plan: bool = False) -> dict[str, Any]:
        """Ready for JSON."""
        problem = self.plan.problem
        facts = {"architecture": str(self.architecture), "layers": [vars(layer) for layer in self.layers]}
        facts |= {
            name: getattr(self, name)
            for name in ("features", "parameters", "flops", "seconds", "peak_bytes", "refusal")
        }
        sizes = {
            "input": problem.shape,
            "classes": problem.classes,
            "images": problem.images,
            "test_images": problem.test,
        }
        stages = [
            {"stage": str(stage), "steps": list(map(str, stage.route.steps)), "flops": cost.flops, "peak_bytes": peak}
            for stage, _, cost, peak in self.plan.allotments
        ]
        return facts | sizes | ({"stages": stages, "passes": [vars(fired) for fired in self.passes]} if plan else {})

    def __str__(self) -> str:
        from archc.display.explanation import summary  # it builds on this module

        return summary(self)

    def _facts(self, place: Network, parent: int | None, is_output: bool) -> LayerFacts:
        layer, before, after, field = place[-1]
        own_ops = lower_network(place, False)[len(lower_network(place[:-1], False)) :]
        parameters = eigenproblem = 0
        if isinstance(layer, Bank):
            dimension = layer.window_values(before.channels)
            biases = after.size if isinstance(layer, Conv) and not layer.method.startswith("PCA") else 0
            parameters = dimension * (layer.filters + (dimension + 1) * isinstance(layer, Km)) + biases
            layers = tuple(placed.layer for placed in place)
            solve = next(s for s in self.plan.graph.solves if any(prefix.layers == layers for prefix in s.banks))
            eigenproblem = eigenproblem_size(solve, self.plan.problem)
        flops = round(sum(op_cost(op).flops for op in own_ops))
        return LayerFacts(str(layer), after, field, parameters, eigenproblem, flops, 4 * after.size, parent, is_output)

    def _passes(self) -> Iterator[PassFacts]:
        problem = self.plan.problem

        def totals(graph: Graph, fuse: bool) -> tuple[float, float]:
            plan, _ = _plan_or_refusal(graph, problem, self.resources, fuse)
            return plan.cost.flops, plan.seconds(1 / machine.core_flops())

        graph = lower([self.architecture], problem)
        before = totals(graph, fuse=False)
        for name, rewrite in (*((rewrite.__name__, rewrite) for rewrite in PASSES), ("fuse", None)):
            rewritten = rewrite(graph) if rewrite else graph
            after = totals(rewritten, fuse=rewrite is None)
            if rewritten != graph or after != before:
                yield PassFacts(name.replace("_", " "), before[0] - after[0], before[1] - after[1])
            graph, before = rewritten, after


def explain(
    architecture: str | Architecture,
    input_shape: Sequence[int],
    classes: int,
    *,
    images: int = 50_000,
    test_images: int = 10_000,
    **settings: Any,
) -> Explanation:
    """For a fit on so many 8-bit images of shape (H, W, C) or (H, W), with `settings` as for `fit`."""
    architecture = architecture if isinstance(architecture, Architecture) else parse(architecture)
    shapes(architecture, input_shape)
    if not 2 <= classes <= images or test_images < 0:
        raise SettingsError(f"a fit needs at least two classes and an image of each, not {classes} and {images}")
    shape, options = Shape(*(*input_shape, 1)[:3]), Settings(**settings)
    validation = min(validation_size(images), images - classes)
    copies = architecture.shifts * (images - validation)
    problem = Problem(shape, classes, images + copies, validation, 0, test_images, (images + test_images) * shape.size)
    resources = options.resources(problem.resident_bytes)
    plan, refusal = _plan_or_refusal(
        build_graph([architecture], problem, options.optimize), problem, resources, options.optimize
    )
    return Explanation(architecture, plan, options, resources, refusal)


def _plan_or_refusal(graph: Graph, problem: Problem, resources: Resources, fuse: bool) -> tuple[Plan, str | None]:
    try:
        return make_plan(graph, problem, resources, fuse), None
    except BudgetError as error:
        return make_plan(graph, problem, resources._replace(memory=_UNLIMITED), fuse), str(error)

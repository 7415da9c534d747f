"""What a plan will compute and cost: in all, for each layer, and for each pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from archc.errors import BudgetError
from archc.language import NO_SYMMETRY, Architecture, Bank, Net, Network, Shape, shapes
from archc.plan.bank_costs import eigenproblem_size
from archc.plan.compiler import Plan, make_plan
from archc.plan.costs import op_cost
from archc.plan.graph import Graph
from archc.plan.head_costs import classifier_parameters
from archc.plan.lowering import distinct_layers, lower, lower_network
from archc.plan.passes import PASSES
from archc.pretrained.catalogue import BACKBONES
from archc.support import machine
from archc.support.settings import Resources, Settings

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
class PlanFacts:
    """The totals are those of a fit and its test, on this machine."""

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
            "task": problem.task,
            "classes": problem.classes,
            **({"targets": problem.targets} if problem.targets else {}),
            "images": problem.images,
            "test_images": problem.test,
        }
        stages = [
            {"stage": str(stage), "steps": list(map(str, stage.route.steps)), "flops": cost.flops, "peak_bytes": peak}
            for stage, _, cost, peak in self.plan.allotments
        ]
        return facts | sizes | ({"stages": stages, "passes": [vars(fired) for fired in self.passes]} if plan else {})

    def _facts(self, place: Network, parent: int | None, is_output: bool) -> LayerFacts:
        layer, before, after, field = place[-1]
        shape = self.plan.problem.shape
        own_ops = lower_network(place, shape, NO_SYMMETRY)[len(lower_network(place[:-1], shape, NO_SYMMETRY)) :]
        parameters = eigenproblem = 0
        if isinstance(layer, Bank):
            parameters = layer.parameters(before)
            layers = tuple(placed.layer for placed in place)
            solve = next(s for s in self.plan.graph.solves if any(prefix.layers == layers for prefix in s.banks))
            eigenproblem = eigenproblem_size(solve, self.plan.problem)
        elif isinstance(layer, Net):  # of the blocks that no shallower read of it has counted
            others = (p[-1].layer for p in distinct_layers(self.architecture, shape))
            same = (
                o.read for o in others if isinstance(o, Net) and o.backbone == layer.backbone and o.read < layer.read
            )
            first = max((read.depth + 1 for read in same), default=0)
            parameters = sum(map(BACKBONES[layer.backbone].weight_count, range(first, layer.depth + 1)))
        flops = round(sum(op_cost(op).flops for op in own_ops))
        return LayerFacts(str(layer), after, field, parameters, eigenproblem, flops, 4 * after.size, parent, is_output)

    def _passes(self) -> Iterator[PassFacts]:
        problem = self.plan.problem

        def totals(graph: Graph, fuse: bool) -> tuple[float, float]:
            plan, _ = plan_or_refusal(graph, self.resources, fuse)
            return plan.cost.flops, plan.seconds(1 / machine.core_flops())

        graph = lower([self.architecture], problem)
        before = totals(graph, fuse=False)
        for name, rewrite in (*((rewrite.__name__, rewrite) for rewrite in PASSES), ("fuse", None)):
            rewritten = rewrite(graph) if rewrite else graph
            after = totals(rewritten, fuse=rewrite is None)
            if rewritten != graph or after != before:
                yield PassFacts(name.replace("_", " "), before[0] - after[0], before[1] - after[1])
            graph, before = rewritten, after


def plan_or_refusal(graph: Graph, resources: Resources, fuse: bool) -> tuple[Plan, str | None]:
    try:
        return make_plan(graph, resources, fuse), None
    except BudgetError as error:
        return make_plan(graph, resources._replace(memory=_UNLIMITED), fuse), str(error)

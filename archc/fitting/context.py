"""What stays the same through all the fits that one result needs."""

from collections.abc import Collection
from typing import NamedTuple

from archc.language import Architecture
from archc.plan.compiler import Plan, build_graph
from archc.plan.graph import Graph
from archc.plan.ops import Prefix
from archc.plan.problem import Problem
from archc.pretrained.backbones import Backbones
from archc.runtimes.protocol import Budget, Runtime
from archc.support.progress import Progress
from archc.support.settings import Settings


class FitContext(NamedTuple):
    runtime: Runtime
    settings: Settings
    progress: Progress
    budget: Budget  # measured once, or what one fit leaves with the allocator could get the next refused
    backbones: Backbones

    def plan(self, graph: Graph, known: Collection[Prefix] = ()) -> Plan:
        return self.runtime.plan(graph, self.budget, self.settings.optimize, known)

    def plan_alone(self, architecture: Architecture, problem: Problem) -> Plan:
        return self.plan(build_graph([architecture], problem.with_copies(architecture.shifts), self.settings.optimize))

"""This process, and its threads."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from numpy import ndarray

from archc.data import Images
from archc.data.files.readers import local_batch
from archc.data.images import scan
from archc.execution.shard import Shard, Shards
from archc.plan.compiler import Plan, make_plan
from archc.plan.graph import Graph
from archc.plan.ops import Prefix
from archc.runtimes.protocol import Budget, Report, Runtime
from archc.support.settings import Settings


class LocalRuntime(Runtime):
    open_batch = staticmethod(local_batch)

    def scan(self, function: Callable[[ndarray], Any], images: Images) -> list[Any]:
        return scan(function, images, Settings(threads=self.threads).cores)

    def apply(self, function: Callable[[Images, int, Report], Any], images: Images, report: Report) -> list[Any]:
        return [function(images, Settings(threads=self.threads).cores, report)]

    def budget(self, settings: Settings, image_bytes: int) -> Budget:
        return Budget(settings.resources(image_bytes))

    def plan(self, graph: Graph, budget: Budget, fuse: bool, known: Collection[Prefix] = ()) -> Plan:
        return make_plan(graph, budget.client, fuse, known)

    def distributed(self, whole: Shard, plan: Plan) -> AbstractContextManager[Shards]:
        return nullcontext(whole)

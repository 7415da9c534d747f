"""Where the work on images is done."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc import data
from archc.data import Dataset, Images, subset
from archc.data.files.readers import PathName
from archc.execution.shard import Shard, Shards
from archc.plan.compiler import Plan
from archc.plan.graph import Graph
from archc.plan.ops import Prefix
from archc.support.settings import Resources, Settings

if TYPE_CHECKING:
    from archc.data.files.batch import Batch

Report = Callable[[float], None] | None  # hears the share that is done


class Budget(NamedTuple):
    """What each process may use."""

    client: Resources
    worker: Resources | None = None  # the least that any has
    workers: int = 0


class Runtime(ABC):
    def __init__(self, threads: int | None) -> None:
        self.threads = threads  # at most, in each process

    @abstractmethod
    def scan(self, function: Callable[[ndarray], Any], images: Images) -> list[Any]:
        """A cheap function of each stretch of the images, in order."""

    @abstractmethod
    def apply(self, function: Callable[[Images, int, Report], Any], images: Images, report: Report) -> list[Any]:
        """The same for a costly `function(images, threads, report)`."""

    @abstractmethod
    def open_batch(self, paths: Sequence[str], threads: int | None) -> "Batch": ...

    @abstractmethod
    def budget(self, settings: Settings, image_bytes: int) -> Budget:
        """Now, when the client holds so many bytes of images."""

    @abstractmethod
    def plan(self, graph: Graph, budget: Budget, fuse: bool, known: Collection[Prefix] = ()) -> Plan: ...

    @abstractmethod
    def distributed(self, whole: Shard, plan: Plan) -> AbstractContextManager[Shards]:
        """The images, where the plan's sums are taken."""

    def load(self, source: Dataset | data.Source | PathName, **reading: Any) -> Dataset:
        if isinstance(source, Dataset):
            return source
        return data.load(source, open_batch=self.open_batch, threads=self.threads, **reading)

    def fetch(self, images: Images, rows: ndarray) -> ndarray:
        ascending, places = np.unique(rows, return_inverse=True)  # so that no chunk is unpacked twice
        return np.concatenate(self.scan(np.asarray, subset(images, ascending)))[places]

"""Solves a kernel classifier again for other centres, with its embedding and its settings as they are."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from numpy import ndarray

from archc.data.splits import numbered
from archc.fitting.deciding import Decider
from archc.fitting.head_fitting import FittedHead, finished_head
from archc.heads.aims import Aims
from archc.heads.classifiers import Embedding
from archc.heads.features import Choice, Features
from archc.heads.kernel import KernelFit
from archc.heads.kernel_choice import Points
from archc.heads.sources import Sources
from archc.heads.targets import ClassLabels
from archc.plan.graph import Head
from archc.plan.problem import Problem
from archc.support.settings import Settings

_SHARE_FOR_THE_MATRIX = 0.5  # of the memory that is left


@dataclass(frozen=True, eq=False)
class Refitting:
    head: Head
    embedding: Embedding
    choice: Choice
    aims: Aims
    settings: Settings

    def solved(self, centres: ndarray, sources: Sources, classes: ndarray) -> FittedHead:
        """Its left-out scores go by numbers that count the centres which are no copies."""
        originals, (threads, memory, occupied, _) = sources.take(~sources.copies), self.settings.resources(0)
        count, groups, order = len(originals.labels), numbered(originals.groups), np.argsort(originals.hashes)
        numbers = count + order[np.searchsorted(originals.hashes, sources.hashes, sorter=order)]
        numbers[~sources.copies] = np.arange(count)
        targets = ClassLabels(originals.labels, classes, self.aims.balances(originals.labels))
        kept = np.clip(_SHARE_FOR_THE_MATRIX * (memory - occupied) / len(centres) ** 2, 0, 1)
        features = Features(
            head=self.head, targets=targets, groups=groups, weights=originals.weights,
            problem=Problem(self.head.chains[0][0].input, len(classes), len(centres), 0),
            seed=self.settings.seed, threads=threads, sum=_no_features, report=lambda _: None,
            kernel_storage=(kept, False),
        )  # fmt: skip
        sizes, everyone = np.bincount(sources.labels, sources.weights), np.ones(len(centres), bool)
        decider = Decider(
            targets=targets, groups=groups, held_out=originals.unseen, frequencies=sizes / sizes.sum(),
            aims=self.aims, seed=self.settings.seed, only_held_out=True,
        )  # fmt: skip
        fit = KernelFit(features, (self.embedding, Points(centres, sources.labels, numbers, ~everyone, everyone)))
        return finished_head(self.head, fit, self.choice._replace(block_weights=()), decider, scores=True)


def _no_features(_: object) -> NoReturn:
    raise AssertionError("the centres are all that is left of the features")

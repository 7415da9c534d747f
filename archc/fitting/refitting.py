"""Solves a kernel classifier again for other centres, with its embedding and its settings as they are."""

from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np
from numpy import ndarray

from archc.data.splits import numbered
from archc.fitting.deciding import ClassDecider, Decider, LeftOut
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

_SHARE_FOR_MATRICES = 0.5  # of the memory that is left
_MOST_DIRECT = 10_000  # more than in a fit, since one factor serves both solutions and all their left-out scores
_PARTS = 5  # of more centres, one is left out to be scored


class Centres(NamedTuple):
    vectors: ndarray
    sources: Sources
    classes: ndarray


@dataclass(frozen=True, eq=False)
class Refitting:
    head: Head
    embedding: Embedding
    choice: Choice
    aims: Aims
    settings: Settings

    def before_and_after(self, old: Centres, new: Centres, shared: int) -> tuple[FittedHead, FittedHead]:
        """For centres whose first so many are `shared`. Both are scored in the same way.

        The left-out scores go by numbers that count the centres which are no copies.
        """
        threads, memory, occupied, _ = self.settings.resources(0)
        room, most = _SHARE_FOR_MATRICES * (memory - occupied), max(len(old.vectors), len(new.vectors))
        is_direct, known, heads = most <= _MOST_DIRECT and 8 * most**2 <= room, None, []
        for centres in (old, new):
            fit, decider = self._fit(centres, threads, float(np.clip(room / most**2, 0, 1)))
            fit.most_direct, fit.known_root = most * is_direct, known
            choice, scores_all = self.choice._replace(block_weights=()), is_direct or decider.needs_scores
            fitted = finished_head(self.head, fit, choice, decider, scores_all)
            if not scores_all and (mask := _scored_part(centres.sources, decider)).any():
                left_out = LeftOut(*fit.scores_without([mask], choice))
                fitted = fitted._replace(
                    left_out=left_out._replace(scores=decider.correction(left_out)(left_out.scores))
                )
            if centres is old and shared and (root := fit.inverse_root) is not None:
                known = root[:shared, :shared]
            heads.append(fitted)
        return heads[0], heads[1]

    def _fit(self, centres: Centres, threads: int, kept: float) -> tuple[KernelFit, ClassDecider]:
        (vectors, sources, classes), originals = centres, centres.sources.take(~centres.sources.copies)
        count, groups, order = len(originals.labels), numbered(originals.groups), np.argsort(originals.hashes)
        numbers = count + order[np.searchsorted(originals.hashes, sources.hashes, sorter=order)]
        numbers[~sources.copies] = np.arange(count)
        targets = ClassLabels(originals.labels, classes, self.aims.balances(originals.labels))
        features = Features(
            head=self.head, targets=targets, groups=groups, weights=originals.weights,
            problem=Problem(self.head.chains[0][0].input, len(classes), len(vectors), 0),
            seed=self.settings.seed, threads=threads, sum=_no_features, report=lambda _: None,
            kernel_storage=(kept, False),
        )  # fmt: skip
        sizes, everyone = np.bincount(sources.labels, sources.weights), np.ones(len(vectors), bool)
        decider = ClassDecider(
            targets=targets, groups=groups, held_out=originals.unseen, frequencies=sizes / sizes.sum(),
            aims=self.aims, seed=self.settings.seed, only_held_out=True,
        )  # fmt: skip
        points = Points(vectors, sources.labels, numbers, ~everyone, everyone)
        return KernelFit(features, (self.embedding, points)), decider


def _scored_part(sources: Sources, decider: Decider) -> ndarray:
    """A mask of whole groups, which goes by their images' hashes, and so is the same before and after."""
    firsts = np.unique(decider.groups, return_index=True)[1]
    return (sources.hashes[~sources.copies][firsts] % _PARTS == 0)[decider.groups] & decider.held_out


def _no_features(_: object) -> NoReturn:
    raise AssertionError("the centres are all that is left of the features")

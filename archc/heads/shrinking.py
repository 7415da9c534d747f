"""A small kernel classifier that imitates a large one: fewer axes, in 8 bits, and a few centres of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.heads.classifiers import KernelClassifier
from archc.plan.sizes import SCORING_BLOCK
from archc.solvers.reduced_set import ReducedSet
from archc.solvers.windows import unit_rows
from archc.support.threads import in_order
from archc.support.units import spans

_MOST_CENTRES, _IMAGES_FOR_A_CENTRE = 2000, 4
_FEWEST_AXES, _CENTRES_FOR_A_CLASS = 32, 2
_MOST_WORK = 512 * 2000 * 50_000  # axes × centres × points, which take under two minutes on two cores
_FEWEST_POINTS, _MOST_POINTS = 4000, 60_000
_MOST_HELD_OUT = 2000
_ODD_WORTH = 0.4  # the kernel sees what a mirror negates only in the second order


class Shrunk(NamedTuple):
    classifier: KernelClassifier
    scores: tuple[ndarray, ndarray]  # of some training images: by the large one, and by the small one without them


@dataclass(frozen=True, eq=False)
class Shrinking:
    large: KernelClassifier

    @property
    def least_bytes(self) -> int:
        return int(self._bytes(self._fewest_centres)[min(_FEWEST_AXES, len(self._ranked)) - 1])

    def to(self, room: int, seed: int, threads: int, report: Callable[[float], None]) -> Shrunk:
        """With so many bytes for the axes, the centres and their weights."""
        (axes, count), random = self._sizes(room), np.random.default_rng(seed)
        columns, large = np.sort(self._ranked[:axes]), self.large
        embedding, rows = large.embedding.narrowed(columns), random.permutation(len(large.centres))[:_MOST_POINTS]
        held_out = min(len(rows) // 10 + 1, _MOST_HELD_OUT)
        points = np.vstack([large.centres[rows], _mixtures(large.centres[rows[held_out:]], random)])
        blocks, scores = [points[span] for span in spans(len(points), SCORING_BLOCK)], []
        for block in in_order(partial(large.scores_of_points, bits=16), blocks, threads):
            scores.append(block)
            report(0.3 * len(scores) / len(blocks))
        points = unit_rows(points[:, columns].astype(np.float32))
        whole = ReducedSet(points, np.vstack(scores), embedding.even_axes, large.width, threads)
        rest = replace(whole, points=points[held_out:], scores=whole.scores[held_out:])
        centres = rest.centres(min(count, len(rest.points)), seed, lambda done: report(0.3 + 0.65 * done)).astype(
            np.float16
        )
        trial, final = (
            KernelClassifier(embedding, centres, large.width, *each.solved(centres.astype(np.float32)))
            for each in (rest, whole)
        )
        return Shrunk(final, (whole.scores[:held_out], trial.scores_of_points(points[:held_out], 32)))

    def _sizes(self, room: int) -> tuple[int, int]:
        """Of the axes and the centres. Both shrink by the same factor from what is of any use."""
        points = min(max(len(self.large.centres), _FEWEST_POINTS), _MOST_POINTS)
        most = min(len(self._ranked), max(_MOST_WORK // (points * self._most_centres), _FEWEST_AXES))
        least = min(_FEWEST_AXES, most), self._fewest_centres
        for share in np.geomspace(1, 0.001, 300):
            axes, centres = max(round(share * most), least[0]), max(round(share * self._most_centres), least[1])
            if self._bytes(centres)[axes - 1] <= room:
                return axes, centres
        return least

    def _bytes(self, centres: int) -> ndarray:
        """For each number of axes, from one."""
        blocks = self.large.embedding.even + self.large.embedding.odd
        heights = np.concatenate([np.full(axes.shape[1], len(axes)) for axes in blocks])[self._ranked]
        return np.cumsum(heights + 2 * centres) + 4 * (centres * len(self.large.bias) + len(self.large.embedding.mean))

    @property
    def _most_centres(self) -> int:
        return max(min(len(self.large.centres) // _IMAGES_FOR_A_CENTRE, _MOST_CENTRES), self._fewest_centres)

    @property
    def _fewest_centres(self) -> int:
        return _CENTRES_FOR_A_CLASS * len(self.large.bias)

    @cached_property
    def _ranked(self) -> ndarray:
        """The axes, by how much the centres vary along them."""
        sample = self.large.centres[:: -(-len(self.large.centres) // _FEWEST_POINTS)].astype(np.float32)
        worth = np.square(sample).mean(0)
        worth[self.large.embedding.even_axes :] *= _ODD_WORTH
        return np.argsort(-worth, kind="stable")


def _mixtures(points: ndarray, random: np.random.Generator) -> ndarray:
    """Few images show too little of what the large classifier does between them."""
    ones, others = points[random.integers(len(points), size=(2, max(_FEWEST_POINTS - len(points), 0)))]
    shares = random.random((len(ones), 1), np.float32)
    return unit_rows(shares * ones + (1 - shares) * others).astype(np.float16)

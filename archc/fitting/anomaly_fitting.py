"""Fits a `Nearest` head in two passes over some of the good images: one samples their cells, and one scores each
image by a fit without its group, which sets the threshold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from archc.data.splits import folds
from archc.errors import DataError, SettingsError
from archc.execution import sampling
from archc.execution.feature_layout import FeatureLayout
from archc.execution.program import Program
from archc.execution.shard import Shard, Task, Totals, collected
from archc.fitting.deciding import LeftOut
from archc.fitting.head_fitting import FittedHead
from archc.fitting.training_set import TrainingSet
from archc.heads.anomaly import USUAL_FALSE_ALARM_RATE, AnomalyReadout
from archc.heads.detector import Detector, Distances
from archc.heads.features import Choice
from archc.heads.mixing import Mixing
from archc.heads.usual_cells import UsualCells
from archc.language import Nearest, Shape
from archc.plan import cell_sizes
from archc.plan.graph import Head
from archc.plan.lowering import lower_head

_CELLS_PER_AXIS = 4
_CELLS_TAKEN_ON_TRUST = 64  # as independent, even if their images are of few groups


@dataclass(frozen=True, eq=False)
class _OnImages:
    program: Program
    head: Head
    numbers: ndarray

    @property
    def block(self) -> int:
        return self.program.route.block

    def rows(self, shard: Shard) -> ndarray:
        return np.flatnonzero(np.isin(shard.numbers, self.numbers))


@dataclass(frozen=True, eq=False)
class SampleCells(_OnImages):
    """Collects as many cells of each image, for each of the head's outputs."""

    seed: int

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        tiles = [[*self._cells(iter(maps), shard.numbers[rows[part]])] for part, maps in shard.maps(self.program, rows)]
        by_output = map(np.concatenate, zip(*tiles, strict=True))
        return shard.to_collect(rows, **{f"cells {index}": cells for index, cells in enumerate(by_output)})

    def _cells(self, maps: Iterator[ndarray], numbers: ndarray) -> Iterator[ndarray]:
        for output in self.head.outputs:
            count = cell_sizes.sampled_of_each(self.head, output, len(self.numbers))
            cells = np.hstack([next(maps).reshape(len(numbers), -1, output.shape.channels) for _ in output.chains])
            yield cells[np.arange(len(cells))[:, None], sampling.positions(self.seed, numbers, count, cells.shape[1])]


@dataclass(frozen=True, eq=False)
class LeftOutDistances(_OnImages):
    """Collects each image's distances, by the fit without its fold. `numbers` are sorted."""

    folds: ndarray
    without: tuple[Distances, ...]

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        own, layout = self.folds[np.searchsorted(self.numbers, shard.numbers[rows])], FeatureLayout(self.head)
        found = np.empty((len(rows), len(self.head.outputs), np.prod(cell_sizes.heat_grid(self.head))), np.float32)
        for part, maps in shard.maps(self.program, rows):
            features = layout.assemble(iter(maps))
            for fold in np.unique(own[part]):
                found[part][own[part] == fold] = self.without[fold](features[own[part] == fold])
        return shard.to_collect(rows, distances=found)


def fit_anomalies(
    head: Head, program: Program, training: TrainingSet, seed: int, total: Callable[[Task, float, float], Totals]
) -> FittedHead:
    """`total` sums a task over the images, and hears the shares of the fit that are done before it and after it."""
    _check(training)
    groups, rng = training.groups_by_number, np.random.default_rng(seed)
    order = _taking_turns(groups, rng)[: cell_sizes.MOST_SCORED_IMAGES]
    scored, sampled = np.sort(order), order[: cell_sizes.sampled_images(head, len(order))]
    sampled_groups = len(np.unique(groups[sampled]))
    fold_of = folds(np.zeros_like(scored), min(cell_sizes.FOLDS, sampled_groups), seed, groups[scored])
    midway = 0.8 * len(sampled) / len(scored) if program.route.is_dear else 0.3

    with_copies = np.add.outer(len(groups) * np.arange(1 + head.architecture.shifts), sampled).ravel()
    totals = total(SampleCells(program, head, with_copies, seed), 0, midway)
    own = fold_of[np.searchsorted(scored, collected(totals, "numbers") % len(groups))]
    samples = (collected(totals, f"cells {index}") for index in range(len(head.outputs)))
    fits = (_fits(cells, own, sampled_groups, cell_sizes.word_of(head), rng) for cells in samples)
    lowered = lower_head(head.architecture, Shape(*training.images.shape[1:]))
    whole, *without = (Distances(lowered, usual) for usual in zip(*fits, strict=True))

    totals = total(LeftOutDistances(program, head, scored, fold_of, tuple(without)), midway, 1)
    mixing = Mixing.of(distances := collected(totals, "distances"))
    heat, rate = mixing(distances), float(training.aims.false_alarm_rate or USUAL_FALSE_ALARM_RATE)
    maps = heat.reshape(-1, *cell_sizes.heat_grid(head))
    readout = AnomalyReadout.of(training.targets.classes, maps, groups[scored], rate)
    return FittedHead(head, Choice(0, 1), Detector(whole, mixing), readout, left_out=LeftOut(scored, heat))


def _check(training: TrainingSet) -> None:
    if training.weights is not None:
        raise SettingsError("the anomaly task takes no sample weights")
    if len(np.unique(training.groups)) < 2:
        raise DataError(
            "the anomaly task sets its threshold on good images that are left out, so it needs at least two that are "
            "neither repeats of each other nor of one group; these amount to 1 sample"
        )


def _taking_turns(groups: ndarray, rng: np.random.Generator) -> ndarray:
    """The rows in a random order, in which every group has had a turn before any has its next."""
    order = np.lexsort((rng.random(len(groups)), groups))
    turns = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[np.lexsort((rng.random(len(groups)), turns))]


def _fits(cells: ndarray, fold_of: ndarray, groups: int, word: Nearest, rng: np.random.Generator) -> list[UsualCells]:
    """From images × cells × channels: the fit on all, then one without each fold."""
    count, each, _ = cells.shape
    # Axes that few cells decide would be mostly chance, and the folds' distances unlike those of the whole fit.
    independent = max(groups * each, min(count * each, _CELLS_TAKEN_ON_TRUST))
    word = replace(word, axes=min(word.axes, max(independent // _CELLS_PER_AXIS, 1)))
    images, places = np.divmod(rng.permutation(count * each), each)
    cells, own = cells[images, places], fold_of[images]
    whole = UsualCells.of(cells, word)
    folds_left_out = range(min(cell_sizes.FOLDS, groups))
    return [whole, *(UsualCells.of(cells[own != fold], word, whole.gains) for fold in folds_left_out)]

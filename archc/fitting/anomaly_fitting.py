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
from archc.heads.detector import Detector
from archc.heads.features import Choice
from archc.heads.usual_cells import UsualCells
from archc.language import Nearest, Shape
from archc.plan import cell_sizes
from archc.plan.graph import Head
from archc.plan.lowering import lower_head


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
    """Collects so many cells of each image, for each of the head's outputs."""

    counts: tuple[int, ...]
    seed: int

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        tiles = [[*self._cells(iter(maps), shard.numbers[rows[part]])] for part, maps in shard.maps(self.program, rows)]
        return shard.to_collect(
            rows, **{f"cells {n}": np.concatenate(own) for n, own in enumerate(zip(*tiles, strict=True))}
        )

    def _cells(self, maps: Iterator[ndarray], numbers: ndarray) -> Iterator[ndarray]:
        for output, count in zip(self.head.outputs, self.counts, strict=True):
            cells = np.hstack([next(maps).reshape(len(numbers), -1, output.shape.channels) for _ in output.chains])
            yield cells[np.arange(len(cells))[:, None], sampling.positions(self.seed, numbers, count, cells.shape[1])]


@dataclass(frozen=True, eq=False)
class LeftOutMaps(_OnImages):
    """Collects each image's heat map, by the detector of its fold. `numbers` are sorted."""

    folds: ndarray
    detectors: tuple[Detector, ...]

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        own, layout = self.folds[np.searchsorted(self.numbers, shard.numbers[rows])], FeatureLayout(self.head)
        heat = np.empty((len(rows), np.prod(cell_sizes.heat_grid(self.head))), np.float32)
        for part, maps in shard.maps(self.program, rows):
            features = layout.assemble(iter(maps))
            for fold in np.unique(own[part]):
                heat[part][own[part] == fold] = self.detectors[fold].scores(features[own[part] == fold])
        return shard.to_collect(rows, heat=heat)


def fit_anomalies(
    head: Head, program: Program, training: TrainingSet, seed: int, total: Callable[[Task, float, float], Totals]
) -> FittedHead:
    """`total` sums a task over the images, and hears the shares of the fit that are done before it and after it."""
    groups, rng = training.groups_by_number, np.random.default_rng(seed)
    _check(training)
    order = _taking_turns(groups, rng)
    scored, sampled = (
        np.sort(order[: cell_sizes.MOST_SCORED_IMAGES]),
        order[: cell_sizes.sampled_images(head, len(order))],
    )
    count = min(cell_sizes.FOLDS, len(np.unique(groups[scored])))
    fold_of = folds(np.zeros_like(scored), count, seed, groups[scored])
    split = 0.8 * len(sampled) / len(scored) if program.route.is_dear else 0.3

    with_copies = np.add.outer(len(groups) * np.arange(1 + head.architecture.shifts), sampled).ravel()
    counts = (
        min(cell_sizes.cells_of(o), -(-cell_sizes.sampled_cells(head, o) // len(with_copies))) for o in head.outputs
    )
    totals = total(SampleCells(program, head, with_copies, tuple(counts), seed), 0, split)
    own = fold_of[np.searchsorted(scored, collected(totals, "numbers") % len(groups))]
    word, lowered = cell_sizes.word_of(head), lower_head(head.architecture, Shape(*training.images.shape[1:]))
    cells = (collected(totals, f"cells {n}") for n in range(len(head.outputs)))
    fits, units = zip(
        *(
            _fits(
                c,
                own,
                count,
                replace(
                    word,
                    axes=max(
                        1,
                        min(
                            word.axes,
                            max(len(np.unique(groups[sampled])) * c.shape[1] // 4, min(len(c) * c.shape[1] // 4, 16)),
                        ),
                    ),
                ),
                rng,
            )
            for c in cells
        ),
        strict=True,
    )
    whole, *without = (Detector(lowered, usual, np.array(units, np.float32)) for usual in zip(*fits, strict=True))

    heat = collected(total(LeftOutMaps(program, head, scored, fold_of, tuple(without)), split, 1), "heat")
    maps, rate = heat.reshape(-1, *cell_sizes.heat_grid(head)), training.aims.false_alarm_rate or USUAL_FALSE_ALARM_RATE
    readout = AnomalyReadout.of(training.targets.classes, maps, groups[scored], float(rate))
    return FittedHead(head, Choice(0, 1), whole, readout, left_out=LeftOut(scored, heat))


def _check(training: TrainingSet) -> None:
    if training.weights is not None:
        raise SettingsError("the anomaly task takes no sample weights")
    if len(np.unique(training.groups)) < 2:
        raise DataError(
            "the anomaly task sets its threshold on good images that are left out, so it needs at least two that are "
            f"neither repeats of each other nor of one group; the {len(training.groups):,} given make 1 sample"
        )


def _taking_turns(groups: ndarray, rng: np.random.Generator) -> ndarray:
    """The rows in a random order, in which every group has had a turn before any has its next."""
    order = np.lexsort((rng.random(len(groups)), groups))
    turns = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[np.lexsort((rng.random(len(groups)), turns))]


def _fits(
    cells: ndarray, fold_of: ndarray, count: int, word: Nearest, rng: np.random.Generator
) -> tuple[list[UsualCells], float]:
    """From images × cells × channels: the fit on all, then one without each fold; and the left-out cells' distance."""
    images, places = np.divmod(rng.permutation(cells.shape[0] * cells.shape[1]), cells.shape[1])
    cells, own = cells[images, places], fold_of[images]
    without = [UsualCells.of(cells[own != fold], word) for fold in range(count)]
    distances = [usual.distances(cells[own == fold][: cell_sizes.UNIT_CELLS]) for fold, usual in enumerate(without)]
    return [UsualCells.of(cells, word), *without], float(np.concatenate(distances).mean()) or 1

"""Looks for wrong labels, repeats and outliers in all labelled images of a data set."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Dataset, Images, Split, subset
from archc.data.archives import check_label_kind, check_shape
from archc.data.grouping import GroupedSplit
from archc.data.images import concatenate
from archc.data.splits import numbered
from archc.display import audit as _notebook_table  # noqa: F401
from archc.errors import SettingsError
from archc.fitting.head_fitting import Scoring
from archc.fitting.training_set import TrainingSet
from archc.heads.classifiers import KernelClassifier
from archc.language import Architecture, Conv, Kernel
from archc.model.model import Model
from archc.results.audit import Audit, Item, Outlier, Repeat, WrongLabel
from archc.runtimes import runtime_for
from archc.runtimes.protocol import Report, Runtime
from archc.solvers.label_noise import kernel_doubts
from archc.solvers.outliers import oddness
from archc.support.arguments import public
from archc.support.settings import Settings
from archc.workflows.inputs import DataOptions, Inputs
from archc.workflows.preset_choice import PresetChoice
from archc.workflows.presets import Preset, as_recipe, layers_of
from archc.workflows.recipes import settled_with_side
from archc.workflows.trial import Trial


@public(Settings, DataOptions, without=("unlabeled",))
def audit(
    data: Any,
    labels: Any = None,
    *,
    architecture: str | Architecture | None = None,
    pretrained: bool = True,
    time: str | float | None = None,
    progress: bool = False,
    cluster: Any = None,
    **options: Any,
) -> Audit:
    """What `archc audit` does. `data` and the `options` are as for `experiment`.

    `architecture` is a preset or a string, whose features the images are compared by.
    """
    start, recipe = perf_counter(), as_recipe(architecture, pretrained, time)
    if isinstance(recipe, Architecture) and (seeing := layers_of(recipe, Conv)):
        raise SettingsError(
            f"{seeing[0]} is fitted to the labels, so it would learn the wrong ones too; audit with a preset, "
            "or with a string that has no such layer"
        )
    inputs = Inputs.of(data, labels, options)
    if (task := inputs.sizes(0).task) != "classes":
        raise SettingsError(
            f"an audit needs classes, but this data's task is {task}; a fit's report shows its worst cases"
        )
    settled, side = settled_with_side(recipe, inputs, None)
    with runtime_for(cluster, inputs.settings.threads) as runtime:
        dataset = inputs.loaded(runtime, progress, side)
        with closing(Trial.of("", _as_one_split(dataset), "none", runtime, inputs.settings, progress)) as trial:
            training, (whole,) = trial.training_set(), trial.splits
            model, sketches = _fitted(trial, training, settled)
            points = _points(model, whole, runtime)
    kernel = model.classifier
    assert isinstance(kernel, KernelClassifier)
    values, classes = training.targets.values, training.targets.classes
    order = np.argsort(training.numbers)  # so that the order of the files changes nothing
    doubts = kernel_doubts(points[order], kernel.embedding.even_axes, kernel.width, values[order], whole.groups[order])
    item, chances = _Items(dataset), doubts.probabilities
    oddities = oddness(sketches, whole.groups[order])
    odd = np.argsort(-oddities, kind="stable")[: np.count_nonzero(oddities > 1)]
    suggested = classes[doubts.rivals].tolist()
    supports = np.bincount(np.unique(np.column_stack([values, whole.groups]), axis=0)[:, 0])
    return Audit(
        [
            WrongLabel(**vars(item(order[n])), suggested=suggested[n], probability=float(chances[n]))
            for n in doubts.suspects.tolist()
        ],
        list(_repeats(whole, item)),
        [Outlier(**vars(item(order[n])), score=float(oddities[n])) for n in odd.tolist()],
        float(chances.sum()),
        float(1 - doubts.outscored.mean()),
        classes[supports == 1].tolist(),
        str(model.architecture),
        dataset.inventory,
        perf_counter() - start,
        {part: split.images for part, split in dataset.splits.items()},
    )


def _as_one_split(dataset: Dataset) -> Dataset:
    splits = list(dataset.splits.values())
    for split in splits:
        check_shape(split.images.shape[1:], dataset.train.images.shape[1:])
        check_label_kind(split.labels, dataset.train.labels)
    groups = [split.groups for split in splits if split.groups is not None]
    labels = np.concatenate([split.labels for split in splits])
    if 0 < len(groups) < len(splits):  # arrays come with groups for the training images alone
        groups = [numbered(groups[0]), -1 - np.arange(len(labels) - len(dataset.train))]
    whole = Split(concatenate([s.images for s in splits]), labels, groups=np.concatenate(groups) if groups else None)
    return Dataset(dataset.name, whole, preprocessing=dataset.preprocessing, size_is_given=dataset.size_is_given)


def _fitted(trial: Trial, training: TrainingSet, recipe: Architecture | Preset) -> tuple[Model, ndarray]:
    """A kernel on the recipe's features, and a sketch of each image's features, by number."""
    chosen = (
        recipe if isinstance(recipe, Architecture) else PresetChoice(recipe, training, trial.context).architecture()
    )
    if chosen.shifts or not isinstance(chosen.classifier, Kernel):
        classifier = chosen.classifier if isinstance(chosen.classifier, Kernel) else Kernel()
        chosen = replace(chosen, classifier=classifier, shifts=0, source="")
    (result,) = trial.results([chosen], training, scoring := Scoring(sketching=True))
    assert result.model is not None and scoring.sketches is not None
    return result.model, scoring.sketches


def _points(model: Model, split: GroupedSplit, runtime: Runtime) -> ndarray:
    """The images as the kernel sees them. Most are among its centres already."""
    kernel, sources, hashes = model.classifier, model.sources, split.fingerprints["content"]
    assert isinstance(kernel, KernelClassifier) and sources is not None
    order = np.argsort(sources.hashes)
    centres = order[np.searchsorted(sources.hashes, hashes, sorter=order) % len(order)]
    points = kernel.centres[centres]
    if (absent := sources.hashes[centres] != hashes).any():
        points[absent] = np.concatenate(runtime.apply(partial(_embedded, model), subset(split.images, absent), None))
    return points


def _embedded(model: Model, images: Images, threads: int, _: Report) -> ndarray:
    assert isinstance(model.classifier, KernelClassifier)
    blocks = model.extractor(16).each_block(images, [partial(model.classifier.embedding, bits=16)], threads)
    return np.concatenate([points.astype(np.float16) for (points,) in blocks])


@dataclass(frozen=True)
class _Items:
    """Names the rows of all splits, joined."""

    dataset: Dataset

    def __call__(self, row: int) -> Item:
        row = int(row)
        for part, split in self.dataset.splits.items():
            if row < len(split):
                return Item(row if split.names is None else str(split.names[row]), split.labels[row].item(), part, row)
            row -= len(split)
        raise IndexError(row)


def _repeats(split: GroupedSplit, item: _Items) -> Iterator[Repeat]:
    sizes = np.bincount(split.repeats)
    members = np.split(np.argsort(split.repeats, kind="stable"), np.cumsum(sizes))
    for group in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1)]:
        rows = members[group]
        yield Repeat(tuple(map(item, rows)), exact=len(set(split.fingerprints["content"][rows].tolist())) == 1)

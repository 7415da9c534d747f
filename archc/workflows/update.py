"""Adds images to a kernel classifier, and takes others out, without the pictures of its fit."""

import re
import time
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Dataset
from archc.data.files.listing import normal_label
from archc.data.files.pictures import listed
from archc.data.files.readers import images_at
from archc.data.files.suffixes import is_image_name
from archc.data.splits import merged_groups
from archc.errors import DataError, SettingsError
from archc.fitting.familiarity_fitting import updated_familiarity
from archc.fitting.head_fitting import FittedHead
from archc.fitting.refitting import Centres, Refitting
from archc.heads.sources import Sources
from archc.heads.thresholds import decided
from archc.language import Cut, Ex, Kernel
from archc.model.applying import predict_together
from archc.model.model import Model
from archc.results.update import ScoreChange, Update
from archc.runtimes import runtime_for
from archc.runtimes.protocol import Runtime
from archc.support.arguments import public
from archc.support.progress import progress_for
from archc.support.threads import blas_threads
from archc.support.units import counted
from archc.workflows.addition import Addition, addition_of
from archc.workflows.evaluate import check_like_fit, in_spelling_of
from archc.workflows.inputs import FOR_FITS_ONLY, DataOptions, Inputs
from archc.workflows.removal import centres_named

_SECONDS_FOR_AN_IMAGE = 0.02  # a first guess, which the pace corrects


@public(DataOptions, without=FOR_FITS_ONLY)
def update(
    model: Model, add: Any = None, labels: Any = None, *, remove: Any = None, progress: bool = False, **options: Any
) -> Update:
    """What `archc update` does. The new model is the result's `model`, and the given one stays as it is.

    `add`, its `labels` and the `options` are as for `evaluate`; a single label stands for all images, or for all below
    a folder. A test split is not learnt, only scored. `remove` is paths as the model stores them or as they lie on
    disk, folders, names of classes, or images.
    """
    model.require("an update")
    start, (classifier, old) = time.perf_counter(), model.kernel_with_sources()
    remove = listed(remove)
    if remove is not None and hasattr(remove, "__len__") and not len(remove):
        remove = None
    if add is None and remove is None:
        raise SettingsError("there is nothing to update: give images to add, or to remove")
    with runtime_for(None, model.settings.threads) as runtime:
        kept = np.ones(len(old.labels), bool)
        if remove is not None:
            kept = ~centres_named(model, remove, runtime, options.get("bit_depth"))
        dataset = None if add is None else _loaded(model, add, labels, options, runtime, progress)
        addition = _addition(model, dataset, old.take(kept), runtime, progress) if dataset else None
        _, sources, classes = centres = _joined(model, kept, addition)
        order = np.argsort(~kept, kind="stable")
        previous = Centres(classifier.centres[order], old.take(order), model.classes)
        refitting = Refitting(model.head, classifier.embedding, model.choice, model.aims, model.settings)
        with blas_threads(model.settings.cores):
            before, after = refitting.before_and_after(previous, centres, int(kept.sum()))
            new = _model(model, after, sources, classes, addition)
        answers = _answers(before, previous)[: np.count_nonzero(kept & ~old.copies)]
        scores = _changes(model, answers, addition, _answers(after, centres), new)
        if dataset and dataset.test:
            test = dataset.test
            both = (predict_together([m], test.images, runtime, novelty=False)[0].labels for m in (model, new))
            scores["test"] = ScoreChange.of(test.labels, *both)
    names, added = [own.classes.astype(str).tolist() for own in (model, new)], len(addition.names) if addition else 0
    given = len(dataset.train) + len(dataset.validation or ()) if dataset else 0
    return Update(
        new, int((~sources.copies).sum()), added, int((~kept & ~old.copies).sum()),
        [name for name in names[1] if name not in names[0]], [name for name in names[0] if name not in names[1]],
        scores, _notes(new, old.take(~kept), addition, given - added), time.perf_counter() - start,
    )  # fmt: skip


def _loaded(model: Model, add: Any, labels: Any, options: dict[str, Any], runtime: Runtime, progress: bool) -> Dataset:
    if labels is None and isinstance(add, str | PathLike) and _holds_only_images(folder := Path(add)):
        labels = normal_label(folder.absolute().name)
        if labels not in model.classes.astype(str):
            raise DataError(
                f"{add} holds images but no class folders, and is named after no class of the model; "
                "give their class with --label, or put them in a folder for each class"
            )
    if np.isscalar(labels):
        add = images_at(add) if isinstance(add, str | PathLike) else listed(add)
        add = add if hasattr(add, "__len__") and not isinstance(add, bytes) else [add]
        labels = [labels] * len(add)
    inputs = Inputs.of(add, labels, options | {"task": "classes"})
    dataset = inputs.loaded(runtime, progress, preprocessing=model.file_preprocessing)
    for split in dataset.splits.values():
        check_like_fit(model, dataset, split, runtime)
    if not dataset.preprocessing:
        return dataset
    return replace(dataset, **{name: in_spelling_of(model, split) for name, split in dataset.splits.items()})  # type: ignore[arg-type]


def _holds_only_images(path: Path) -> bool:
    names = [child.name for child in path.glob("[!.]*")]
    return bool(names) and all(map(is_image_name, names))


def _addition(model: Model, dataset: Dataset, kept: Sources, runtime: Runtime, shown: bool) -> Addition | None:
    held = set(zip(kept.hashes.tolist(), model.classes.astype(str)[kept.labels].tolist(), strict=True))
    splits = [split for split in (dataset.train, dataset.validation) if split]
    with closing(progress_for(shown)) as progress:
        progress.expect(seconds := sum(map(len, splits)) * _SECONDS_FOR_AN_IMAGE)
        progress.begin("features", seconds)
        return addition_of(model, dataset, splits, held, runtime, progress.update)


def _joined(model: Model, kept: ndarray, addition: Addition | None) -> Centres:
    (classifier, old), kernel = model.kernel_with_sources(), model.architecture.classifier
    centres, sources = classifier.centres[kept], old.take(kept)
    names = model.classes.astype(str)[sources.labels]
    if addition:
        centres, names = np.vstack([centres, addition.centres]), np.r_[names, addition.names[addition.sources.labels]]
        sources += replace(addition.sources, groups=addition.sources.groups + len(kept))
    classes, labels = np.unique(_typed_like(model.classes, names), return_inverse=True)
    if len(classes) < 2:
        left = f"only the class {classes[0]}" if len(classes) else "no image"
        raise DataError(f"the update would leave {left}, and a classifier needs at least two classes")
    assert isinstance(kernel, Kernel)
    if len(centres) > kernel.most_centres:
        raise SettingsError(
            f"the update would give {len(centres):,} centres, and {kernel} holds at most {kernel.most_centres:,}; "
            "remove others, or fit again with a higher limit n in Kernel(k,n)"
        )
    return Centres(
        centres, replace(sources, labels=labels, groups=merged_groups(sources.groups, sources.hashes)), classes
    )


def _typed_like(classes: ndarray, names: ndarray) -> ndarray:
    """Classes that are numbers or truth values stay so, unless a new one is none."""
    values = dict(zip(classes.astype(str).tolist(), classes.tolist(), strict=True))
    for name in set(names.tolist()) - values.keys():
        if classes.dtype.kind not in "iu" or not re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name):
            return names
        values[name] = int(name)
    return np.array([values[name] for name in names.tolist()])


def _model(old: Model, fitted: FittedHead, sources: Sources, classes: ndarray, addition: Addition | None) -> Model:
    assert fitted.readout
    references, names = (addition.references, addition.names) if addition else (None, classes[:0])
    labels = np.unique(names, return_inverse=True)[1]
    familiarity = old.familiarity and updated_familiarity(
        old.familiarity, sources.hashes, references, labels, old.settings.seed
    )
    return replace(
        old, classifier=fitted.classifier, readout=fitted.readout, class_frequencies=fitted.frequencies,
        sources=sources, familiarity=familiarity, seen=np.unique(sources.hashes), stages={},
        choice=old.choice._replace(validation_accuracy=None, validation_loss=None, validation_balanced_accuracy=None),
    )  # fmt: skip


def _answers(fitted: FittedHead, centres: Centres) -> ndarray:
    """For each image while it is left out: a class as text, or None if it cannot be."""
    answers = np.full(np.count_nonzero(~centres.sources.copies), None)
    if fitted.left_out and fitted.readout:
        numbers, scores = fitted.left_out
        answers[numbers] = fitted.readout.predictions(scores).answers.astype(str)
    return answers


def _changes(
    old: Model, before: ndarray, addition: Addition | None, after: ndarray, new: Model
) -> dict[str, ScoreChange]:
    sources, is_kept = new.kernel_with_sources()[1], np.arange(len(after)) < len(before)
    if addition:
        before = np.r_[before, old.classes.astype(str)[decided(addition.scores, old.classes, old.thresholds)[0]]]
    labels, scored = new.classes[sources.labels[~sources.copies]], before.astype(bool) & after.astype(bool)
    parts = {"kept": scored & is_kept, "added": scored & ~is_kept, "all": scored}
    return {name: ScoreChange.of(labels[own], before[own], after[own]) for name, own in parts.items() if own.any()}


def _notes(new: Model, removed: Sources, addition: Addition | None, known: int) -> list[str]:
    sources, notes = new.kernel_with_sources()[1], []
    if known:
        notes.append(f"not added again, since the model holds them under the same labels: {counted(known, 'image')}")
    if addition:
        pairs = np.unique(np.column_stack([sources.hashes, sources.labels.astype(np.uint64)]), axis=0)[:, 0]
        if torn := len(np.intersect1d(pairs[1:][pairs[1:] == pairs[:-1]], addition.sources.hashes)):
            notes.append(f"now held under two labels: {counted(torn, 'added image')}; remove the wrong ones by path")
    if len(twins := np.flatnonzero(np.isin(sources.hashes, removed.hashes) & ~sources.copies)):
        example = f", such as {path}" if (path := sources.paths[twins[0]]) else ""
        notes.append(f"still held, with the same pixels as a removed one: {counted(len(twins), 'image')}{example}")
    if len(removed.labels):
        crops = any(isinstance(prefix.bank, Cut | Ex) for prefix in new.banks)
        notes.append(
            "The removed images' centres, paths and hashes are gone, and the classifier was solved without them. "
            f"But the {'filters, the ' if new.banks else ''}principal axes and the features' means and scales are "
            "frozen, and keep what they learnt from those images: the axes can span their features"
            f"{', and Ex or Cut filters can be made of their crops or colours' if crops else ''}. "
            "Only a new fit without them removes that."
        )
    return notes

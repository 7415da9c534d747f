"""What is known about the images of each split, in the form that their task needs. No pixel is read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import targets
from archc.data.arrays import as_labels
from archc.data.dataset import Dataset, Description, Split
from archc.data.defects import good_or_defect
from archc.data.derived_classes import bins_of, rarest_labels
from archc.data.inventory import PassedOver
from archc.data.naming import some
from archc.data.quantities import AS_CLASSES, Doubt, doubt_about
from archc.data.tasks import GOOD, REASONS, VALUE, check_task
from archc.errors import DataError, SettingsError


class Asked(NamedTuple):
    """What the user, or a fitted model, says about the targets."""

    task: str | None = None
    names: Sequence[str] | None = None
    fitting: bool = True


AS_GIVEN = Asked()


@dataclass(frozen=True, eq=False)
class Truth:
    task: str
    labels: dict[str, ndarray]  # of each split, the training split first
    names: tuple[str, ...] = ()
    targets: dict[str, ndarray] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Mapping[str, Any], asked: Asked) -> "Truth":
        """From each split's labels or targets. Without a task, the training split's decide it."""
        check_task(asked.task)
        task = asked.task or targets.task_of(targets.as_array(given["train"]))
        names = tuple(() if asked.names is None else asked.names)
        notes = [REASONS[task]] if task in REASONS and not asked.task else []
        if len(set(names)) < len(names):
            raise SettingsError(f"target_names has a name twice: {some(names)}")
        given = {"train": given["train"], **given}
        if task == "classes":
            labels = {part: _classes(each) for part, each in given.items()}
            return cls(task, labels, notes=() if asked.task else _doubts(labels["train"], given["train"]))
        if task == "anomaly":
            return cls(task, _good_or_defect(given, asked.fitting))
        names, matrices = _matrices(given, task, names or targets.names_of(given["train"]), notes)
        derive = bins_of if task == "number" else rarest_labels
        whole, ends = np.concatenate(list(matrices.values())), np.cumsum(list(map(len, matrices.values())))
        labels = dict(zip(matrices, np.split(derive(whole, int(ends[0])), ends[:-1]), strict=True))
        return cls(task, labels, names, matrices, tuple(notes))

    def description(self, shape: tuple[int, int, int], **more: Any) -> Description:
        train, test = self.labels["train"], self.labels.get("test", ())
        train = train[train == GOOD] if self.task == "anomaly" else train
        named: dict[str, Any] = {"task": self.task, "target_names": self.names}
        return Description(shape, len(np.unique(train)), len(train), len(test), **named, **more)

    def applied(self, dataset: Dataset, fitting: bool = True) -> Dataset:
        """The data set's own labels are replaced. For `fitting`, defects leave the splits that a fit sees."""
        splits: dict[str, Any] = {}
        for part, split in dataset.splits.items():
            if len(split.images) != len(self.labels[part]):
                raise DataError(f"there are {len(split.images):,} images but {len(self.labels[part]):,} labels")
            splits[part] = replace(split, labels=self.labels[part], targets=self.targets.get(part))
        origin = dataset.origin._replace(notes=dataset.origin.notes + self.notes)
        dataset = replace(dataset, task=self.task, target_names=self.names, origin=origin, **splits)
        return _with_defects_apart(dataset) if fitting and self.task == "anomaly" else dataset


def as_targets(given: Any, count: int, task: str, names: Sequence[str]) -> ndarray:
    """N×k, for `count` images, in the order of a model's `names`. For the task anomaly, N: true for a defect."""
    if task == "anomaly":
        matrix = _good_or_defect({"train": given}, fitting=False)["train"] != GOOD
    else:
        matrix = _matrices({"train": given}, task, tuple(names), [])[1]["train"]
    if len(matrix) != count:
        raise DataError(f"there are {count:,} images but {len(matrix):,} targets")
    return matrix


def _classes(given: Any) -> ndarray:
    labels = given if isinstance(given, ndarray) else np.asarray(given, object)
    return as_labels(labels, labels.size)


def _doubts(labels: ndarray, given: Any) -> tuple[str, ...]:
    if labels.dtype.kind not in "iu":
        return ()
    counts = Counter(labels.tolist())
    doubt = doubt_about(counts, heading := "".join(targets.names_of(given)))
    # A bare array of integers is how programs give classes, however few images a sample leaves some of them.
    if doubt is Doubt.STRONG and (heading or targets.as_array(given).dtype.kind == "f"):
        raise DataError(
            f'the labels are {len(counts):,} different whole numbers; say with task="number" (--task number) that '
            'they are quantities, or with task="classes" that they are classes'
        )
    return (AS_CLASSES,) * (doubt is not Doubt.NONE)


def _good_or_defect(given: Mapping[str, Any], fitting: bool) -> dict[str, ndarray]:
    labels = {part: _classes(each).astype(str) for part, each in given.items()}
    distinct = {part: set(each.tolist()) for part, each in labels.items()}
    # A split with no labels is marked as good, whatever words the others use.
    own = set().union(*(each for each in distinct.values() if each != {GOOD}))
    training = distinct["train"] - {GOOD} if fitting else set()
    meanings = good_or_defect(own, training, "".join(targets.names_of(given["train"]))) | {GOOD: GOOD}
    return {part: np.array([meanings[label] for label in each.tolist()]) for part, each in labels.items()}


def _matrices(
    given: Mapping[str, Any], task: str, names: tuple[str, ...], notes: list[str]
) -> tuple[tuple[str, ...], dict[str, ndarray]]:
    arrays = {part: targets.as_array(each) for part, each in given.items()}
    if task == "labels" and not all(map(targets.is_matrix, arrays.values())):
        lists = {part: targets.as_lists(array) for part, array in arrays.items()}
        names = _counted(names or targets.vocabulary(lists["train"]))
        if unknown := set().union(*map(targets.vocabulary, lists.values())) - set(names):
            notes.append(f"labels that are not learnt, and so not scored: {some(sorted(unknown))}")
        return names, {part: targets.marks_of(rows, names) for part, rows in lists.items()}
    matrices = {}
    for part, array in arrays.items():
        matrix, own = (
            (targets.as_values if task == "number" else targets.as_marks)(array),
            targets.names_of(given[part]),
        )
        width = matrix.shape[1]
        names = _counted(names or ((VALUE,) if (task, width) == ("number", 1) else tuple(map(str, range(width)))))
        if set(names) <= set(own):
            matrix = matrix[:, [own.index(name) for name in names]]
        if matrix.shape[1] != len(names):
            raise DataError(f"the targets have {width:,} columns, but should have {len(names):,}: {some(names)}")
        matrices[part] = matrix
    return names, matrices


def _counted(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names:
        raise DataError("no training image has a label")
    if len(names) > targets.MOST_TARGETS:
        raise DataError(f"there are {len(names):,} labels or targets, and a model has at most {targets.MOST_TARGETS:,}")
    return names


def _with_defects_apart(dataset: Dataset) -> Dataset:
    """A test split with both kinds of image stays as it is. Otherwise all defects score together."""
    train, validation, test = dataset.train, dataset.validation, dataset.test
    if not (train.labels == GOOD).any():
        raise DataError(f"none of the training images of {dataset.name} is labelled good, ok or normal")
    defects = [part for split in (train, validation) if split and (part := split.take(split.labels != GOOD))]
    origin, kinds = dataset.origin, set((test.labels == GOOD).tolist()) if test else set()
    if len(kinds) == 2 and defects:
        left = PassedOver("images", "of defects", "only good parts are fitted on", sum(map(len, defects)))
        origin, defects = origin._replace(passed_over=(*origin.passed_over, left)), []
    elif test and kinds == {True}:
        test, defects = Split.joined([test, *defects]), []
    elif test and kinds == {False}:
        defects, test = [*defects, test], None
    good, checked = (split and split.take(split.labels == GOOD) for split in (train, validation))
    assert good
    apart = Split.joined(defects) if defects else None
    return replace(dataset, train=good, validation=checked or None, test=test, defects=apart, origin=origin)


def check_learnable(dataset: Dataset) -> None:
    values = dataset.train.targets
    if values is not None and (values == values[0]).all():
        what = "labels" if dataset.task == "labels" else f"value of {some(dataset.target_names)}"
        raise DataError(f"all training images have the same {what}, so there is nothing to learn")


def as_fitted(dataset: Dataset, task: str | None, names: Sequence[str] | None) -> Dataset:
    """Loaded data, with the targets that a model has, in its order."""
    if task not in (None, dataset.task):
        raise DataError(f"{dataset.name} was loaded for the task {dataset.task}; pass task={task!r} to load_data")
    if not names or tuple(names) == dataset.target_names:
        return dataset
    own, splits = np.array(dataset.target_names), dataset.splits
    matrices = {part: split.targets for part, split in splits.items() if split.targets is not None}
    if dataset.task == "labels" and not set(names).isdisjoint(dataset.target_names):
        given: dict[str, Any] = {part: [set(own[row].tolist()) for row in marks] for part, marks in matrices.items()}
    elif set(names) <= set(dataset.target_names):
        given = {part: values[:, [dataset.target_names.index(n) for n in names]] for part, values in matrices.items()}
    elif len(names) == len(own) == 1:
        given = matrices
    else:
        raise DataError(f"{dataset.name} has the targets {some(own)}, and not {some(names)}")
    return Truth.of(given, Asked(dataset.task, names)).applied(dataset)

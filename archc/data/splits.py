"""Seeded, stratified choices of rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from archc.errors import DataError

_STREAM = 0x5B117


def stratified_sample(labels: ArrayLike, count: int, seed: int) -> np.ndarray:
    """The sorted numbers of `count` rows (or of all), with every class, in the classes' proportions."""
    units = _Units.shuffled(labels, None, seed)
    if count < units.class_count:
        raise DataError(f"{count} images cannot cover all {units.class_count} classes")
    chosen = np.zeros(len(units.sizes), bool)
    chosen[units.stratified_order(head_start=1)[:count]] = True
    return np.flatnonzero(chosen[units.of_row])


def holdout(labels: ArrayLike, count: int, seed: int, groups: ArrayLike | None = None) -> np.ndarray:
    """A mask of about `count` rows to set aside. Groups stay whole, and every class keeps a training image."""
    units = _Units.shuffled(labels, groups, seed)
    order = units.stratified_order(head_start=count // units.class_count)
    last_turn = np.zeros(units.class_count, np.intp)
    np.maximum.at(last_turn, units.row_classes, np.argsort(order)[units.of_row])
    order = np.delete(order, last_turn)
    rows_before = np.cumsum(units.sizes[order]) - units.sizes[order]
    chosen = np.zeros(len(units.sizes), bool)
    chosen[order[rows_before < count]] = True
    return chosen[units.of_row]


def folds(labels: ArrayLike, k: int, seed: int, groups: ArrayLike | None = None) -> np.ndarray:
    """Each row's fold, from 0 to k − 1. Groups stay whole, classes are spread evenly, and no fold is empty."""
    units = _Units.shuffled(labels, groups, seed)
    if not 2 <= k <= len(units.sizes):
        raise DataError(f"{len(units.sizes)} independent images or groups cannot be split into {k} folds")
    fold_of_unit = np.empty(len(units.sizes), np.int64)
    filled = np.zeros((units.class_count, k), np.int64)
    total = np.zeros(k, np.int64)
    # Groups go, largest first, to where their class is scarcest. Single rows are then dealt like cards.
    for unit in np.argsort(-units.sizes, kind="stable")[: np.count_nonzero(units.sizes > 1)]:
        fold = fold_of_unit[unit] = np.lexsort((total, filled[units.classes[unit]]))[0]
        filled[units.classes[unit], fold] += units.sizes[unit]
        total[fold] += units.sizes[unit]
    singles = units.by_class()
    singles = singles[units.sizes[singles] == 1]
    fold_of_unit[singles] = np.argsort(total, kind="stable")[np.arange(len(singles)) % k]
    return fold_of_unit[units.of_row]


def duplicate_groups(hashes: ArrayLike, groups: ArrayLike | None = None) -> np.ndarray:
    """A group number for each row, shared by rows that equal hashes or the given groups connect."""
    # A chance collision only keeps two different images on one side of a split.
    _, first_rows, picture_of_row = np.unique(np.ravel(hashes), return_index=True, return_inverse=True)
    originals = first_rows[picture_of_row]
    if groups is None:
        return _numbered(originals)
    given = _numbered(groups)
    links = np.column_stack([given, given[originals]])
    return _numbered(_components(len(given), links[links[:, 0] != links[:, 1]])[given])


@dataclass(frozen=True)
class _Units:
    """What a split may not divide (groups, or else single rows), numbered in a random order."""

    of_row: np.ndarray
    row_classes: np.ndarray
    sizes: np.ndarray
    classes: np.ndarray  # a group with several labels counts for the rarest
    class_count: int

    @classmethod
    def shuffled(cls, labels: ArrayLike, groups: ArrayLike | None, seed: int) -> "_Units":
        row_classes = _numbered(labels)
        of_row = np.arange(len(row_classes)) if groups is None else _numbered(groups)
        if len(of_row) != len(row_classes):
            raise DataError(f"there are {len(row_classes):,} labels but {len(of_row):,} group entries")
        # A stream of its own: the plain seed's permutation would undo the same one in a user's shuffle of sorted data.
        of_row = np.random.default_rng([seed, _STREAM]).permutation(of_row.max() + 1)[of_row]
        sizes = np.bincount(of_row)
        by_rarity = np.argsort(np.bincount(row_classes), kind="stable")
        rarest = np.full(len(sizes), len(by_rarity))
        np.minimum.at(rarest, of_row, np.argsort(by_rarity)[row_classes])
        return cls(of_row, row_classes, sizes, by_rarity[rarest], len(by_rarity))

    def by_class(self) -> np.ndarray:
        return np.argsort(self.classes, kind="stable")

    def stratified_order(self, head_start: int) -> np.ndarray:
        """The units, ordered so that every prefix holds the same share of each class.

        Each class's first unit comes before all others if it has at most `head_start` rows, so that rare classes
        are in short prefixes too.
        """
        units = self.by_class()
        sizes, classes = self.sizes[units], self.classes[units]
        class_sizes = np.bincount(classes, sizes)
        rows_before = np.cumsum(sizes) - sizes - (np.cumsum(class_sizes) - class_sizes)[classes]
        share = np.empty(len(units))
        share[units] = np.where(
            (rows_before == 0) & (sizes <= head_start), 0, (rows_before + sizes / 2) / class_sizes[classes]
        )
        return np.argsort(share, kind="stable")


def _numbered(values: ArrayLike) -> np.ndarray:
    return np.unique(np.ravel(values), return_inverse=True)[1]


def _components(count: int, links: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, one node that stands for all that the linked pairs connect it to (union-find)."""
    parents = list(range(count))

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for one, other in links.tolist():
        parents[root(one)] = root(other)
    return np.array([root(node) for node in range(count)])

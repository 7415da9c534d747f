"""Seeded, stratified choices of rows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from archc.errors import DataError

_STREAM = 0x5B117
_DWARFING, _DOMINANT_SHARE = 10, 0.1  # times the class's other groups, and of the class


def stratified_sample(labels: ArrayLike, count: int, seed: int, least_each: int = 1) -> np.ndarray:
    """The sorted numbers of `count` rows (or of all): `least_each` of every class, and then in their proportions."""
    units = _Units.shuffled(labels, None, seed)
    if count < units.class_count:
        raise DataError(f"{count} images cannot cover all {units.class_count} classes")
    chosen = np.zeros(len(units.sizes), bool)
    chosen[units.stratified_order(1, min(least_each, count // units.class_count))[:count]] = True
    return np.flatnonzero(chosen[units.of_row])


def holdout(labels: ArrayLike, count: int, seed: int, groups: ArrayLike | None = None, rare: int = 0) -> np.ndarray:
    """A mask of about `count` rows to set aside. Groups stay whole, and every class keeps a training image.

    Each class gives up to `rare` rows even if its share is less, but no more than half of what it has.
    """
    units, held = _Units.shuffled(labels, groups, seed), np.zeros(np.size(labels), bool)
    rows = ~dominant(units.row_classes, units.of_row)
    if not rows.all():
        if not rows.any():
            return held
        units = _Units.shuffled(units.row_classes[rows], units.of_row[rows], seed)
        count = math.ceil(count * rows.mean())
    each = count // units.class_count
    order = units.stratified_order(each, np.minimum(np.bincount(units.row_classes) // 2, min(rare, each)))
    last_turn = np.zeros(units.class_count, np.intp)
    np.maximum.at(last_turn, units.row_classes, np.argsort(order)[units.of_row])
    order = np.delete(order, last_turn)
    rows_before = np.cumsum(units.sizes[order]) - units.sizes[order]
    chosen = np.zeros(len(units.sizes), bool)
    chosen[order[rows_before < count]] = True
    held[rows] = chosen[units.of_row]
    return held


def dominant(labels: ArrayLike, groups: ArrayLike) -> np.ndarray:
    """A mask of the groups that dwarf the others of some class, such as a dead camera's blank frames.

    Left out, such a group would be most of what is scored of its class, and yet is one picture's worth of evidence.
    """
    classes, groups = numbered(labels), numbered(groups)
    pairs, sizes = np.unique(groups * len(classes) + classes, return_counts=True)
    group, kind = np.divmod(pairs, len(classes))
    rows, count = np.bincount(classes)[kind], np.bincount(kind)[kind]
    others = (rows - sizes) / np.maximum(count - 1, 1)
    dwarfs = (count > 1) & (sizes >= _DWARFING * others) & (sizes > _DOMINANT_SHARE * rows)
    return np.isin(groups, group[dwarfs])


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


def merged_groups(*groupings: ArrayLike) -> np.ndarray:
    """A number for each row, shared by rows that any of the groupings connect, and counted up in the rows' order."""
    firsts = [first[inverse] for _, first, inverse in (np.unique(g, True, True) for g in groupings)]
    count = len(firsts[0])
    return components((np.tile(np.arange(count), len(firsts)), np.concatenate(firsts)), count)


def components(links: tuple[np.ndarray, ...], count: int) -> np.ndarray:
    """The same for `count` rows, of which `links[0][i]` is connected to `links[1][i]`."""
    from scipy.sparse import coo_array, csgraph  # slow to import

    return csgraph.connected_components(coo_array((np.ones(len(links[0])), links), (count, count)), directed=False)[1]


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
        row_classes = numbered(labels)
        of_row = np.arange(len(row_classes)) if groups is None else numbered(groups)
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

    def stratified_order(self, head_start: int, least_each: ArrayLike) -> np.ndarray:
        """The units, ordered so that every prefix holds the same share of each class.

        So that rare classes are in short prefixes too, each class's first `least_each` rows come before all others,
        and so does its first unit, if that has at most `head_start` rows.
        """
        units = self.by_class()
        sizes, classes = self.sizes[units], self.classes[units]
        class_sizes = np.bincount(classes, sizes)
        rows_before = np.cumsum(sizes) - sizes - (np.cumsum(class_sizes) - class_sizes)[classes]
        share = np.empty(len(units))
        first = (rows_before == 0) & (sizes <= head_start)
        first |= rows_before + sizes <= np.broadcast_to(least_each, self.class_count)[classes]
        share[units] = np.where(first, 0, (rows_before + sizes / 2) / class_sizes[classes])
        return np.argsort(share, kind="stable")


def numbered(values: ArrayLike) -> np.ndarray:
    """Each value's place among the distinct ones."""
    return np.unique(np.ravel(values), return_inverse=True)[1]

"""Finds repeat shots: copies, re-saves, mirrors, and other exposures or sizes of one picture.

No one distance tells repeats from look-alikes: two bottles on a fixture are closer than two shots of one tile. So each
image gets a reach of its own, well short of its other neighbours, and two images within each other's reach are linked.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy import ndarray

from archc.data.images import Images, subset
from archc.data.sketches import coverage_of, distances_between
from archc.data.splits import components, merged_groups
from archc.support.threads import blas_threads, in_order
from archc.support.units import spans

RANKS = np.array([1, 16, 22, 30, 42, 58, 80, 112])  # of the neighbours whose distances are kept
FEW = 0.72  # a repeat is within this share of the distance to the 16th neighbour
LEAP = 0.15  # or it is one of a crowd that lies within this share of the distance to the images beyond
DOZENS = 0.4  # and then the reach is this share, to take in the crowd's stragglers
STRICTEST = 0.28  # what is left of the reach among the plainest and most alike pictures
TOO_ALIKE = 0.06  # a re-save moves a picture about this far, so among closer look-alikes it cannot be told
UNRELATED = 0.75  # the usual distance from a photograph to its 16th neighbour
ALL_PAIRS = 2000  # up to this many images, comparing all pairs costs no more than searching
SEARCHES = 6
BUCKET = 320
PIVOTS = 32
AT_A_TIME = 4096  # images, in steps whose working arrays would otherwise be several times all the sketches


def repeat_groups(sketches: ndarray, contents: ndarray, threads: int = 1) -> ndarray:
    """A group number for each row, whatever the order of the rows. Rows with equal `contents` always share one."""
    _, distinct, copy_of = np.unique(contents, return_index=True, return_inverse=True)
    # Unlike the order of the contents, that of the sketches survives a change of type or scale.
    order = np.lexsort(sketches[distinct, :8].T)
    groups = np.argsort(order)
    coverage = coverage_of(sketches)[distinct]
    searched = order[coverage[order] > 0.1]
    with blas_threads(1):
        nearest, reach = _nearest_and_reach(subset(sketches, distinct[searched]), coverage[searched], threads)
        repeated = searched[nearest < reach]  # in most sets only a few, so the second search costs little
        chains = _linked(subset(sketches, distinct[repeated]), reach[nearest < reach], threads)
    groups[repeated] = len(distinct) + chains
    return np.unique(groups, return_inverse=True)[1][copy_of]


def _nearest_and_reach(sketches: Images, coverage: ndarray, threads: int) -> tuple[ndarray, ndarray]:
    neighbours = np.ones((len(sketches), len(RANKS)), np.float32)
    for found in in_order(partial(_neighbours, sketches), _seeds(sketches), threads):
        np.minimum(neighbours, found, out=neighbours)  # a search can only overstate a distance
    reach = np.empty(len(sketches), np.float32)
    for span in spans(len(sketches), AT_A_TIME):
        reach[span] = _reach(neighbours[span], coverage[span])
    return neighbours[:, 0], reach


def _reach(neighbours: ndarray, coverage: ndarray) -> ndarray:
    """The distance within which another image is a repeat, from the distances to the neighbours at RANKS."""
    beyond = neighbours[:, 1:]
    # Look-alikes come close by chance where there are many, and where a plain ground leaves little by which to differ.
    usual = np.minimum(beyond, UNRELATED)
    trust = np.clip((usual / UNRELATED) ** 2 * coverage[:, None] ** 4, STRICTEST, 1)
    room = np.where(beyond > TOO_ALIKE, usual * trust, 0)
    # Dozens of repeats are each other's neighbours, and show as a leap in distance when the rank doubles.
    leaps = beyond[:, :-2] < LEAP * beyond[:, 2:]
    return np.maximum(FEW * room[:, 0], DOZENS * room[:, 2:].max(1, where=leaps, initial=0))


def _neighbours(sketches: Images, seed: int) -> ndarray:
    """One search's distances to the neighbours at RANKS, or 1 (unrelated) where it met too few."""
    found = np.ones((len(sketches), len(RANKS)), np.float32)
    ranks = np.minimum(RANKS, max(3, len(sketches) // 3))  # a third of a set is a kind of picture, not one picture
    for rows in _buckets(sketches, seed):
        met, bucket = ranks[ranks < len(rows)], sketches[rows]
        blocks = distances_between(bucket, bucket)
        found[rows, : len(met)] = np.concatenate([np.sort(block)[:, met] for block in blocks])
    return found


def _linked(sketches: Images, reach: ndarray, threads: int) -> ndarray:
    """A number for each chain of images that are within each other's reach."""
    return merged_groups(*in_order(partial(_leaders, sketches, reach), _seeds(sketches), threads))


def _leaders(sketches: Images, reach: ndarray, seed: int) -> ndarray:
    """For each image, the first that one search chains it to. Unlike a list of pairs, this cannot grow large."""
    leaders = np.arange(len(sketches))
    for rows in _buckets(sketches, seed):
        within = np.concatenate([block < reach[rows] for block in distances_between(sketches[rows], sketches[rows])])
        chains = components(np.nonzero(within & within.T), len(rows))
        leaders[rows] = rows[np.unique(chains, return_index=True)[1][chains]]
    return leaders


def _seeds(sketches: Images) -> range:
    return range(1 if len(sketches) <= ALL_PAIRS else SEARCHES)


def _buckets(sketches: Images, seed: int) -> Iterator[ndarray]:
    """Small sets of similar images: each goes to the nearest of a few drawn at random, and large sets split again."""
    random, waiting = np.random.default_rng(seed), [np.arange(len(sketches))]
    while waiting:
        rows = waiting.pop()
        if len(rows) > BUCKET and len(sketches) > ALL_PAIRS:
            pivots = sketches[random.choice(rows, min(PIVOTS, 3 * len(rows) // BUCKET), replace=False)]
            parts = (sketches[rows[span]] for span in spans(len(rows), AT_A_TIME))
            nearest = np.concatenate([block.argmin(1) for part in parts for block in distances_between(part, pivots)])
            sizes = np.bincount(nearest)
            # Equal sketches all go to one pivot, and would for ever.
            cuts = [len(rows) // 2] if sizes.max() > 0.95 * len(rows) else np.cumsum(sizes)
            waiting += np.split(rows[np.argsort(nearest, kind="stable")], cuts)
        elif len(rows) > 1:
            yield rows

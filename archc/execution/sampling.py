"""Random choices that follow from the seed and an image's number alone, however the images are shared out."""

import math

import numpy as np
from numpy import ndarray

from archc.solvers.windows import all_windows

_GOLDEN = (math.sqrt(5) - 1) / 2


def spread(seed: int, numbers: ndarray) -> ndarray:
    """A value that is uniform on [0, 1) for each number: the finaliser of SplitMix64."""
    offset = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    mixed = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + offset
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


def chosen(seed: int, numbers: ndarray, share: float) -> ndarray:
    """A mask of about this share of the images."""
    return spread(seed, numbers) < share


def positions(seed: int, numbers: ndarray, each: int, available: int) -> ndarray:
    """For each image, `each` distinct positions that lie far apart."""
    stride = next(step for step in range(int(available * _GOLDEN), available + 2) if math.gcd(step, available) == 1)
    starts = (spread(seed + 1, numbers) * available).astype(np.intp)
    return (starts[:, None] + stride * np.arange(each)) % available


def windows_at(maps: ndarray, size: int, which: ndarray, places: ndarray) -> ndarray:
    """As rows, the window at places[i] of maps[which[i]], for each i."""
    view = all_windows(maps, size)
    return view[which, *np.divmod(places, view.shape[2])].reshape(len(places), -1)

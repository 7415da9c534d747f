"""What the banks that need no labels do alike with their sample of windows, which are rows."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view

from archc.language import Bank
from archc.solvers.filters import Filters


class WindowSample(NamedTuple):
    """What a layer that needs no labels is fitted on."""

    windows: ndarray  # as rows, which may be overwritten
    mirror: ndarray | None  # under Flip, the order of a window's values that mirrors it
    random: np.random.Generator
    threads: int


def mirrored_window(bank: Bank, mirrored_channels: ndarray) -> ndarray:
    """The order of a window's values that gives the window of the mirrored image."""
    values = np.arange(bank.window_values(len(mirrored_channels))).reshape(bank.size, bank.size, -1)
    return values[:, ::-1, mirrored_channels].ravel()


def as_filters(bank: Bank, weights: ndarray, bias: ndarray, mirror: ndarray | None, floor: float = 0) -> Filters:
    """With `mirror`, the weights are half of the filters, and their mirror images follow."""
    if mirror is not None:
        weights, bias = np.hstack([weights, weights[mirror]]), np.tile(bias, 2)
    weights = np.ascontiguousarray(weights.reshape(bank.size, bank.size, -1, bank.filters), np.float32)
    return Filters(weights, bias.reshape(1, 1, -1).astype(np.float32), floor)


def distinct_rows(points: ndarray, count: int, random: np.random.Generator) -> ndarray:
    """Distinct if there are enough: copies, such as a blank background's, would waste their filters."""
    drawn = points[random.permutation(len(points))[: 8 * count]]
    firsts = np.unique(drawn.view(f"V{drawn[0].nbytes}").ravel(), return_index=True)[1]
    return drawn[np.resize(np.sort(firsts), count)]


def unit_rows(rows: ndarray) -> ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-20))


def all_windows(maps: ndarray, size: int) -> ndarray:
    """A view, maps × height × width × size × size × channels."""
    return np.moveaxis(sliding_window_view(maps, (size, size), (1, 2)), 3, 5)

"""Finds repeat shots: copies, re-saves, mirrors, and other exposures or sizes of one picture."""

import numpy as np
from numpy import ndarray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

SIDE = 12


def sketches_of(pixels: ndarray) -> ndarray:
    """One small row for each of N×H×W×C images."""
    grey = pixels.mean(3, dtype=np.float32)
    grey -= grey[:, :1, :1].copy()
    down, across = (
        (np.cos(np.pi * np.outer(np.arange(SIDE), np.arange(n) + 0.5) / n) * (np.arange(SIDE) < n)[:, None]).astype(
            "f4"
        )
        for n in grey.shape[1:]
    )
    waves = (down @ grey @ across.T).reshape(len(grey), SIDE * SIDE)
    waves[:, 0] = 0
    return np.sign(waves).astype(np.int8)


def repeat_groups(sketches: ndarray, contents: ndarray, threads: int = 1) -> ndarray:
    """A group number for each row. Rows with equal `contents` always share one."""
    _, first, distinct = np.unique(contents, return_index=True, return_inverse=True)
    signs, links = sketches[first], []
    for start in range(0, SIDE * SIDE, 24):
        order = np.lexsort(signs[:, start : start + 24].T)
        alike = (signs[order[1:]] * signs[order[:-1]]).sum(1) > 0.85 * SIDE * SIDE
        links.append(np.stack([order[1:][alike], order[:-1][alike]]))
    a, b = np.concatenate(links, axis=1)
    return connected_components(coo_array((np.ones(len(a)), (a, b)), (len(first),) * 2), directed=False)[1][distinct]

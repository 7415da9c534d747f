"""The leading principal axes of a sample of rows."""

import numpy as np
from numpy import ndarray
from scipy import linalg


def principal_axes(sample: ndarray, count: int) -> tuple[ndarray, ndarray]:
    """At most `count` variances about zero, largest first, and their axes as columns. Axes of no variance are left out.

    Where that is much less work, the axes come from one step of subspace iteration, so the last are approximate.
    """
    rows = len(sample)
    if min(sample.shape) > 1.5 * count:
        sample = _orthonormal(sample @ sample[:: rows // count][:count].T).T @ sample
    wide = len(sample) < sample.shape[1]
    values, vectors = linalg.eigh(sample @ sample.T if wide else sample.T @ sample, driver="evd", check_finite=False)
    kept = np.flatnonzero(values > 1e-6 * max(values[-1], 1e-20))[::-1][:count]
    values, vectors = values[kept], vectors[:, kept]
    return values / rows, sample.T @ (vectors / np.sqrt(values)) if wide else vectors


def _orthonormal(columns: ndarray) -> ndarray:
    """By Cholesky's method, which is all matrix products. The jitter shrinks columns that depend on others."""
    columns = columns.astype(np.float64)
    gram = columns.T @ columns
    gram.flat[:: len(gram) + 1] += 1e-13 * np.trace(gram) + 1e-30
    factor = linalg.cholesky(gram, lower=True, check_finite=False)
    return linalg.solve_triangular(factor, columns.T, lower=True, overwrite_b=True, check_finite=False).T.astype(
        np.float32
    )

"""Weighted sums of rows: the step that pooling, fast convolutions and class sums are made of."""

from numpy import float32, ndarray

from archc.kernels.jit import kernel


@kernel
def combine(weights: ndarray, source: ndarray, first: int, step: int, out: ndarray) -> None:
    """out = Σ_k weights[k] · source[first + k·step], four rows at a time to spare the stores."""
    last = len(weights) - 1
    for k in range(0, last + 1, 4):
        a, wa = source[first + k * step], weights[k]
        b, wb = source[first + min(k + 1, last) * step], weights[k + 1] if k + 1 <= last else float32(0)
        c, wc = source[first + min(k + 2, last) * step], weights[k + 2] if k + 2 <= last else float32(0)
        d, wd = source[first + min(k + 3, last) * step], weights[k + 3] if k + 3 <= last else float32(0)
        if k == 0:
            for i in range(len(out)):
                out[i] = wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
        else:
            for i in range(len(out)):
                out[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]


@kernel
def add_row(source: ndarray, weight: float32, out: ndarray) -> None:
    for i in range(len(out)):
        out[i] += weight * source[i]


@kernel
def add_to_groups(rows: ndarray, weights: ndarray, groups: ndarray, sums: ndarray) -> None:
    for r in range(len(rows)):
        add_row(rows[r], weights[r], sums[groups[r]])

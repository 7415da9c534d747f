"""The filters of a C: Fisher weight maps, eigen weight maps and principal components, after Hideki Nakayama."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.language import Conv
from archc.solvers.filters import Filters
from archc.solvers.windows import all_windows, unit_rows

# Of Σ_W's mean eigenvalue. Earlier Fisher filters have raised the weakest directions to that mean, noise and all.
_RIDGE, _RIDGE_AFTER_FISHER = 0.03, 0.3
_NEGLIGIBLE = 1e-5  # of the largest eigenvalue: smaller ones may be rounding noise


@dataclass(frozen=True)
class ClassStatistics:
    """Of the size×size windows of a map. With a `basis`, they are seen through its orthonormal columns."""

    size: int
    within: ndarray  # Σ_W; its type is the one that the solve works in
    means: ndarray  # classes × height × width × channels
    shares: ndarray  # of the images, for each class
    basis: ndarray | None = None

    @property
    def mean(self) -> ndarray:
        return np.tensordot(self.shares.astype(self.means.dtype), self.means, 1)

    @property
    def positions(self) -> int:
        return (self.means.shape[1] - self.size + 1) * (self.means.shape[2] - self.size + 1)

    @property
    def dimension(self) -> int:
        return self.size**2 * self.means.shape[3]

    def between_rows(self) -> Iterator[ndarray]:
        """Rows whose outer products sum to Σ_B, a few classes at a time."""
        mean, step = self.mean, max(1, self.dimension // (2 * self.positions))  # less memory than Σ_B itself
        for start in range(0, len(self.means), step):
            roots = np.sqrt(self.shares[start : start + step]).astype(mean.dtype)
            yield self.rows((self.means[start : start + step] - mean) * roots[:, None, None, None])

    def rows(self, maps: ndarray) -> ndarray:
        rows = all_windows(maps, self.size).reshape(-1, self.dimension).astype(self.within.dtype, copy=False)
        return rows if self.basis is None else rows @ self.basis

    def between(self) -> ndarray:
        total = np.zeros_like(self.within)
        for rows in self.between_rows():
            total += rows.T @ rows
        return total


def in_window_space(size: int, residuals: ndarray, means: ndarray, shares: ndarray, filters: int) -> ClassStatistics:
    """From every training window less its class's mean window, in a basis that spans them and the means.

    The basis has `filters` more directions, in which nothing varies, so that there are always enough.
    """
    mean_rows = all_windows(means, size).reshape(-1, residuals.shape[1])
    spare = np.random.default_rng(0).standard_normal((filters, residuals.shape[1]), np.float32)
    basis = linalg.qr(np.vstack([residuals, mean_rows, spare]).T, mode="economic", overwrite_a=True)[0]
    seen = residuals @ basis
    return ClassStatistics(size, seen.T @ seen * (len(mean_rows) / len(means) / len(seen)), means, shares, basis)


def eigenfilters(
    statistics: ClassStatistics, layers: Sequence[Conv], leading_only: bool, after_fisher: bool
) -> list[Filters]:
    """The filters of each layer. Layers that differ only in width or scaling share one eigenproblem."""
    solved = {}
    for family in {layer.method[:3] for layer in layers}:
        widest = max(layer.filters for layer in layers if layer.method[:3] == family)
        if family != "FWM":
            solved[family] = _leading(_total_scatter(statistics, family == "PCA"), widest, leading_only)
        elif after_fisher:  # unit variance would magnify the filters that fit only the noise of the class means
            values, filters = _fisher(statistics, widest, leading_only, _RIDGE_AFTER_FISHER)
            solved[family] = values, unit_rows(filters.T).T
        else:
            solved[family] = _fisher(statistics, widest, leading_only, _RIDGE)
    return [_as_filters(statistics, layer, *solved[layer.method[:3]]) for layer in layers]


def _total_scatter(statistics: ClassStatistics, one_mean: bool) -> ndarray:
    total = statistics.between()
    total += statistics.within
    if one_mean:
        rows = statistics.rows(statistics.mean[None])
        rows = rows - rows.mean(0)
        total += rows.T @ rows
    return total


def _fisher(statistics: ClassStatistics, count: int, leading_only: bool, share: float) -> tuple[ndarray, ndarray]:
    """Σ_B w = λ Σ_W w, with wᵀ Σ_W w = 1. Past Σ_B's rank come the directions of largest variance."""
    ridge = share * (np.trace(statistics.within) or np.trace(statistics.between()) or 1) / statistics.dimension
    values, filters = _discriminants(statistics, ridge, count, leading_only)
    if len(values) == count:
        return values, filters
    within = _ridged(statistics.within, ridge)
    taken = np.linalg.qr(within @ filters)[0]  # to be Σ_W-orthogonal to the filters is to be orthogonal to these
    reach = within @ taken
    reach -= taken @ (taken.T @ reach) / 2
    within -= reach @ taken.T
    within -= taken @ reach.T
    variances, others = _leading(within, count - len(values), leading_only)
    return np.pad(values, (0, len(variances))), np.hstack([filters, others / np.sqrt(np.maximum(variances, ridge))])


def _discriminants(
    statistics: ClassStatistics, ridge: float, count: int, leading_only: bool
) -> tuple[ndarray, ndarray]:
    """With Σ_W = LLᵀ, the eigenvectors of L⁻¹Σ_B L⁻ᵀ give the filters. There may be fewer than `count`."""
    factor = linalg.cholesky(_ridged(statistics.within, ridge).T, lower=True, overwrite_a=True, check_finite=False)

    def divided(matrix: ndarray, trans: str = "N") -> ndarray:
        return linalg.solve_triangular(factor, matrix, trans, lower=True, overwrite_b=True, check_finite=False)

    classes = len(statistics.means)
    count = min(count, (classes - 1) * statistics.positions)
    if leading_only and classes * statistics.positions < len(factor):
        whitened = divided(np.vstack(list(statistics.between_rows())).T)  # Σ_B = MMᵀ, and MᵀM is smaller
        values, mixtures = _leading(whitened.T @ whitened, count, leading_only)
        directions = whitened @ mixtures
        directions /= np.linalg.norm(directions, axis=0) + 1e-30
    else:
        values, directions = _leading(divided(divided(statistics.between().T).T).T, count, leading_only)
    real = values > max(_NEGLIGIBLE * values[0], 1e-12)
    return values[real], divided(directions[:, real], "T")


def _ridged(matrix: ndarray, ridge: float) -> ndarray:
    matrix = matrix.copy()
    matrix.flat[:: len(matrix) + 1] += ridge
    return matrix


def _leading(matrix: ndarray, count: int, leading_only: bool) -> tuple[ndarray, ndarray]:
    """The largest eigenvalues of a symmetric matrix, which is destroyed, and their vectors."""
    few = leading_only and 6 * count < len(matrix)  # for more, divide and conquer is quicker at finding them all
    options = {"subset_by_index": (len(matrix) - count, len(matrix) - 1)} if few else {"driver": "evd"}
    values, vectors = linalg.eigh(matrix.T, overwrite_a=True, check_finite=False, **options)
    return values[::-1][:count].copy(), vectors[:, ::-1][:, :count].copy()


def _as_filters(statistics: ClassStatistics, layer: Conv, values: ndarray, vectors: ndarray) -> Filters:
    values, weights = values[: layer.filters], vectors[:, : layer.filters]
    if statistics.basis is not None:
        weights = statistics.basis @ weights
    if layer.method in ("EWMW", "PCAW"):
        weights = weights / np.sqrt(np.maximum(values, _NEGLIGIBLE * values[0] or 1) / statistics.positions)
    weights = weights * np.sign(weights[np.abs(weights).argmax(0), np.arange(layer.filters)])  # the largest is positive
    mean_windows = all_windows(statistics.mean[None], layer.size)[0]
    bias = -mean_windows.reshape(*mean_windows.shape[:2], -1) @ weights
    if layer.method.startswith("PCA"):
        bias = bias.mean((0, 1), keepdims=True)
    weights = np.ascontiguousarray(weights.reshape(layer.size, layer.size, -1, layer.filters), np.float32)
    return Filters(weights, bias.astype(np.float32), spectrum=values.astype(np.float32))

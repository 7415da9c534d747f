"""Affine banks that need no labels: a map's principal axes, exemplars of its windows, and cuts between them."""

import numpy as np
from numpy import ndarray
from scipy import linalg

from archc.language import Bank
from archc.plan.sizes import SCALING_WINDOWS
from archc.solvers.filters import Filters
from archc.solvers.windows import WindowSample, as_filters, distinct_rows, unit_rows

_WHITENING_FLOOR = 0.005  # of the total variance: axes with less are mostly noise, and are not raised to the others
_MAHALANOBIS_FLOOR = 0.01  # of the mean variance
_USUAL_SHARE = 0.85  # of the windows; the rest would hide defects, by adding variance in just their directions
_LEAST_VARIANCE = 4e-4  # of the mean over a window's values or a bank's outputs


def whitening_filters(bank: Bank, sample: WindowSample) -> Filters:
    return _whitening(bank, sample.windows, sample.mirror, _WHITENING_FLOOR * sample.windows.shape[1])


def mahalanobis_filters(bank: Bank, sample: WindowSample) -> Filters:
    windows, mirror, *_ = sample
    first = _whitening(bank, windows.copy(), mirror, _MAHALANOBIS_FLOOR)
    outputs = windows @ first.weights.reshape(-1, bank.filters) + first.bias[0]
    oddness = np.einsum("ij,ij->i", outputs, outputs)
    usual = windows[oddness <= np.quantile(oddness, _USUAL_SHARE)]
    # Where most windows are alike, as a blank background's are, the others are all that varies.
    return _whitening(bank, usual, mirror, _MAHALANOBIS_FLOOR) if np.ptp(usual, axis=0).any() else first


def _whitening(bank: Bank, windows: ndarray, mirror: ndarray | None, floor: float) -> Filters:
    mean = _centre(windows, mirror)
    covariance = (windows.T @ windows).astype(np.float64) / len(windows)
    if mirror is not None:
        covariance = (covariance + covariance[mirror][:, mirror]) / 2
    factor = _standardising(covariance.diagonal())
    covariance *= np.outer(factor, factor)
    if mirror is None:
        axes = _shrunk_axes(covariance, bank.filters, floor)
    else:  # an axis that a mirror keeps, plus one that it negates, is swapped with their difference
        parts = ((covariance + sign * covariance[mirror]) / 2 for sign in (1, -1))
        axes = np.add(*(_shrunk_axes(part, bank.filters // 2, floor) for part in parts))
    axes /= np.sqrt((axes * (covariance @ axes)).sum(0).mean()) or 1
    weights = factor[:, None] * axes
    return as_filters(bank, weights, -mean @ weights, mirror)


def exemplar_filters(bank: Bank, sample: WindowSample) -> Filters:
    windows, mirror, random, _ = sample
    mean = _centre(windows, mirror)
    weights = unit_rows(distinct_rows(windows, bank.filters // (1 if mirror is None else 2), random)).T
    outputs = windows[:: -(-len(windows) // SCALING_WINDOWS)] @ weights
    weights = weights * _standardising(np.einsum("ij,ij->j", outputs, outputs) / len(outputs))
    return as_filters(bank, weights, -mean @ weights, mirror)


def cutting_filters(bank: Bank, sample: WindowSample) -> Filters:
    windows, mirror, random, _ = sample
    count = bank.filters // (1 if mirror is None else 2)
    ones, others = windows[random.integers(len(windows), size=(2, 8 * count))]
    kept = np.argsort((ones == others).all(1), kind="stable")[:count]  # equal windows have no plane between them
    weights = unit_rows(ones[kept] - others[kept]).T
    weights = weights * _standardising((windows[:: -(-len(windows) // SCALING_WINDOWS)] @ weights).var(0))
    return as_filters(bank, weights, -np.einsum("ij,ji->i", ones[kept] + others[kept], weights) / 2, mirror)


def _centre(windows: ndarray, mirror: ndarray | None) -> ndarray:
    """In place. Returns the mean, which under Flip counts the mirror images too."""
    mean = windows.mean(0, dtype=float)
    mean = (mean if mirror is None else (mean + mean[mirror]) / 2).astype(np.float32)
    windows -= mean
    return mean


def _standardising(variances: ndarray) -> ndarray:
    spread = np.sqrt(variances + _LEAST_VARIANCE * variances.mean())
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


def _shrunk_axes(covariance: ndarray, count: int, floor: float) -> ndarray:
    """The leading ones, each divided by √(variance + floor). Those of no variance are zero."""
    variances, axes = linalg.eigh(covariance, driver="evd", check_finite=False)
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    signs = np.sign(axes.T @ np.random.default_rng(0).standard_normal(len(axes)))  # no symmetry can tie this rule
    return np.where(variances > 1e-4 * floor, axes * signs, 0) / np.sqrt(np.abs(variances) + floor)

"""Wh, Mh, Ex and Cut against their definitions."""

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import archc
from archc.language import Cut, Ex, Mh, Wh
from archc.solvers.projections import cutting_filters, exemplar_filters, mahalanobis_filters, whitening_filters
from archc.solvers.windows import WindowSample, mirrored_window

seeds = st.integers(0, 1000)


def sample(seed):
    """Correlated 2×2×3 windows, far from zero, whose values differ in scale."""
    random = np.random.default_rng(seed)
    return (random.normal(size=(400, 12)) @ random.normal(size=(12, 12)) * random.uniform(1, 3, 12) + 20).astype("f4")


def outputs(windows, filters):
    return reference.bank(windows.reshape(-1, 2, 2, 3), filters)[:, 0, 0]


def partly_whitened(windows, count):
    centred = windows - windows.mean(0, dtype=float)
    standard = centred / np.sqrt(centred.var(0) + 4e-4 * centred.var(0).mean())
    _, lengths, axes = np.linalg.svd(standard, full_matrices=False)
    return standard, axes[:count].T / np.sqrt(lengths[:count] ** 2 / len(windows) + 0.005 * 12)


@settings(max_examples=15)
@given(seeds, st.integers(1, 12))
def test_wh_gives_the_leading_components_partly_whitened(seed, count):
    windows = sample(seed)
    expected = np.matmul(*partly_whitened(windows, count))
    actual = outputs(windows, whitening_filters(Wh(2, count), WindowSample(windows.copy(), None, None, 1)))
    assert reference.error(abs(actual), abs(expected) / expected.std()) < 2e-2


def squared_distances(windows, usual):
    spread = np.sqrt(usual.var(0) + 4e-4 * usual.var(0).mean())
    inverse = np.linalg.inv(np.cov(usual / spread, rowvar=False, bias=True) + 0.01 * np.eye(12))
    offsets = (windows - usual.mean(0)) / spread
    return np.einsum("ij,jk,ik->i", offsets, inverse, offsets)


@settings(max_examples=15)
@given(seeds)
def test_the_lengths_of_mh_are_distances_from_the_usual_windows(seed):
    windows = sample(seed)
    first = squared_distances(windows, windows)
    expected = squared_distances(windows, windows[first <= np.quantile(first, 0.85)])
    actual = outputs(windows, mahalanobis_filters(Mh(2, 12), WindowSample(windows.copy(), None, None, 1)))
    lengths = np.square(actual).sum(1)
    assert reference.error(lengths / lengths.mean(), expected / expected.mean()) < 2e-2


def test_mh_sees_the_few_windows_that_are_not_blank():
    windows = np.vstack([sample(0)[:10], np.zeros((190, 12), "f4")])
    actual = outputs(windows, mahalanobis_filters(Mh(2, 4), WindowSample(windows.copy(), None, None, 1)))
    assert set(np.argsort(np.square(actual).sum(1))[-10:]) == set(range(10))


@settings(max_examples=15)
@given(seeds)
def test_mirror_pairs_of_wh_are_a_rotation_of_its_components(seed):
    mirror, windows = mirrored_window(Wh(2, 12), np.array([1, 0, 2])), sample(seed)
    both = np.vstack([windows, windows[:, mirror]])
    expected = np.matmul(*partly_whitened(both, 12))
    actual = outputs(both, whitening_filters(Wh(2, 12), WindowSample(windows.copy(), mirror, None, 1)))
    assert reference.error(actual @ actual.T, expected @ expected.T / expected.var()) < 2e-2
    assert np.allclose(actual[400:], np.roll(actual[:400], 6, 1), atol=1e-3)


@settings(max_examples=15)
@given(seeds)
def test_exemplars_are_distinct_windows_with_standard_outputs(seed):
    windows = sample(seed)
    windows[::2] = windows[0]
    filters = exemplar_filters(Ex(2, 20), WindowSample(windows.copy(), None, np.random.default_rng(seed), 1))
    centred, weights = windows - windows.mean(0), filters.weights.reshape(12, 20)
    cosines = centred @ weights / np.outer(np.linalg.norm(centred, axis=1), np.linalg.norm(weights, axis=0))
    assert np.allclose(cosines.max(0), 1, atol=1e-4)
    assert len(np.unique(windows[cosines.argmax(0)], axis=0)) == 20
    assert np.allclose(outputs(windows, filters).mean(0), 0, atol=1e-3)
    assert np.allclose(outputs(windows, filters).std(0), 1, atol=1e-2)


@pytest.mark.parametrize("text", ["Wh(2,4)-Ex(2,6)-R-AP2", "Flip-Wh(1,2)-Ex(1,6)-R-AP2-Kernel"])
@pytest.mark.parametrize("blank", [slice(1), slice(None)])
def test_blank_channels_give_finite_probabilities(text, blank):
    images, labels = reference.stripes()
    images[..., blank] = 7
    assert np.allclose(archc.fit(text, images, labels).predict_proba(images).sum(1), 1)


def test_wh_has_no_more_components_than_a_window_has_values():
    with pytest.raises(archc.ShapeError, match="at most 12"):
        archc.shapes("Wh(2,13)", (8, 8, 3))


@given(seeds)
@settings(max_examples=10)
def test_each_cut_lies_midway_between_two_windows(seed):
    windows = sample(seed)[:40]
    out = outputs(
        windows, cutting_filters(Cut(2, 6), WindowSample(windows.copy(), None, np.random.default_rng(seed), 1))
    )
    assert out.std(0) == pytest.approx(1, abs=0.01)
    assert (np.abs(out[:, None] + out).min((0, 1)) < 1e-3).all()

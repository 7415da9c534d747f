"""Fitted filters against their definitions."""

import numpy as np
import pytest
import reference
from scipy import linalg

import archc
from archc.language import Km, Wk
from archc.solvers.patches import atom_filters, centroid_filters
from archc.solvers.windows import WindowSample

IMAGES, LABELS = reference.stripes()


def scatters(maps, labels, size):
    x = reference.windows(maps, size).reshape(len(maps), -1, size * size * maps.shape[3])
    class_means = np.array([x[labels == label].mean(0) for label in labels])

    def scatter(deviations):
        return np.einsum("ild,ile->de", deviations, deviations) / len(x)

    return scatter(x - class_means), scatter(class_means - x.mean(0)), scatter(x - x.mean((0, 1)))


def fitted(text, images=IMAGES, labels=LABELS, **settings):
    model = archc.fit(text, images, labels, **settings)
    (filters,) = model.banks.values()
    return model, filters.weights.reshape(-1, filters.weights.shape[-1]).astype(float)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("method", ["FWM", "EWM", "PCA", "EWMW", "PCAW"])
def test_filters_solve_their_eigenproblem(method, optimize):
    model, weights = fitted(f"C_{method}(3,5)", optimize=optimize)
    within, between, covariance = scatters(IMAGES * model.scale.gain, LABELS, 3)
    if method == "FWM":
        expected = linalg.eigh(between, within + 0.03 * np.trace(within) / 18 * np.eye(18))[1][:, :-6:-1]
    else:
        values, vectors = linalg.eigh(covariance if "PCA" in method else within + between)
        expected = (vectors / np.sqrt(values / 99) if method in ("EWMW", "PCAW") else vectors)[:, :-6:-1]
    expected = expected * np.sign(expected[abs(expected).argmax(0), range(5)])
    assert reference.error(weights, expected) < 1e-3
    maps = model.transform(IMAGES, layer=0)
    assert abs(maps.mean((0, 1, 2) if "PCA" in method else 0)).max() < 1e-4 * maps.std()
    if method in ("EWMW", "PCAW"):
        assert np.allclose(maps.var((0, 1, 2)), 1, atol=1e-3)


@pytest.mark.parametrize("optimize", [False, True])
def test_filters_past_the_rank_take_the_largest_remaining_variance(optimize):
    images, labels = reference.stripes(shape=(4, 3, 4), classes=2)
    model, weights = fitted("C(3,7)", images, labels, optimize=optimize)
    within, between, _ = scatters(images * model.scale.gain, labels, 3)
    within += 0.03 * np.trace(within) / 36 * np.eye(36)
    assert np.allclose(weights.T @ within @ weights, np.eye(7), atol=1e-3)
    assert np.allclose(between @ weights[:, 2:], 0, atol=1e-4 * abs(between @ weights).max())
    others = linalg.null_space(weights[:, :2].T @ within)
    largest = np.linalg.eigvalsh(others.T @ within @ others)[:-6:-1]
    assert np.allclose(1 / np.square(weights[:, 2:]).sum(0), largest, rtol=1e-3)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(("first", "share"), [("C", 0.3), ("C_PCA", 0.03)])
def test_after_a_fisher_layer_the_ridge_is_larger_and_filters_have_unit_length(first, share, optimize):
    model = archc.fit(f"{first}(2,4)-AP(2,2)-C(2,3)", IMAGES, LABELS, optimize=optimize)
    within, between, _ = scatters(model.transform(IMAGES, layer=1), LABELS, 2)
    expected = linalg.eigh(between, within + share * np.trace(within) / 16 * np.eye(16))[1][:, :-4:-1]
    expected *= np.sign(expected[abs(expected).argmax(0), range(3)])
    if first == "C":
        expected /= np.linalg.norm(expected, axis=0)
    assert reference.error(list(model.banks.values())[1].weights.reshape(16, 3), expected) < 2e-3


def test_k_means_finds_separate_clusters_in_whitened_patches():
    random = np.random.default_rng(0)
    patterns = 60 * random.normal(size=(3, 8))
    patches = (patterns[np.arange(3000) % 3] + random.normal(size=(3000, 8))).astype(np.float32)
    filters = centroid_filters(Km(2, 12), WindowSample(patches.copy(), None, random, 2))
    assert filters.floor == pytest.approx(10 * patches.var() / 64**2, rel=1e-3)
    white = reference.bank(patches.reshape(-1, 2, 2, 2), filters._replace(centroids=None))[:, 0, 0]
    normalised = (patches - patches.mean(1, keepdims=True)) / np.sqrt(patches.var(1, keepdims=True) + filters.floor)
    variances = np.linalg.eigvalsh(np.cov(normalised.T, bias=True))
    assert np.allclose(np.linalg.eigvalsh(np.cov(white.T, bias=True)), variances / (variances + 0.1), atol=1e-3)
    assert np.linalg.norm(white[:, None] - filters.centroids, axis=-1).min(1).max() < 0.5


def test_random_filters_are_uniform_and_seeded():
    weights = fitted("Rand(5,40)-AP2")[1]
    assert abs(weights).max() <= 0.05
    assert weights.std() == pytest.approx(0.05 / np.sqrt(3), rel=0.05)
    assert not np.array_equal(weights, fitted("Rand(5,40)-AP2", seed=1)[1])


def test_atoms_give_unit_variance_and_pair_up_under_flip():
    model, weights = fitted("Flip-Wk(3,8)")
    assert model.transform(IMAGES, layer=0).std() == pytest.approx(1, abs=0.1)
    assert np.array_equal(weights[:, 4:].reshape(3, 3, 2, 4), weights[:, :4].reshape(3, 3, 2, 4)[:, ::-1])


@pytest.mark.parametrize(("text", "floor"), [("Wk(3,8)", 400), ("Wk(3,8,10)", 10)])
def test_the_floor_of_a_patch_s_variance_follows_the_scale_of_the_map(text, floor):
    model, _ = fitted(text, IMAGES / 255)
    assert next(iter(model.banks.values())).floor == pytest.approx(floor, rel=0.05)


@pytest.mark.parametrize(("channels", "zca_floor"), [(1, 0.1), (2, 0.01)])
def test_colour_patches_are_whitened_further_than_grey_ones(channels, zca_floor):
    random = np.random.default_rng(0)
    patches = (random.normal(size=(2000, 4 * channels)) * 0.4 ** np.arange(4 * channels)).astype(np.float32)
    filters = atom_filters(Wk(2, 12), WindowSample(patches, None, random, 1))  # which normalises the patches
    weights = filters.weights.reshape(-1, 12).astype(float)
    lengths = np.diag(weights.T @ (np.cov(patches.T, bias=True) + zca_floor * np.eye(4 * channels)) @ weights)
    assert np.allclose(lengths, lengths[0], rtol=1e-3)

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy.ndimage import gaussian_filter

import archc
from archc.data import repeats
from archc.data.fingerprints import fingerprints_of
from archc.data.repeats import repeat_groups
from archc.data.sketches import LENGTH, WAVES, coverage_of, distances_between, sketches_of
from tests.pictures import striped_set


def scenes(count, shape=(32, 36, 3), seed=0):
    """Unrelated pictures with texture throughout."""
    smooth = gaussian_filter(np.random.default_rng(seed).normal(size=(count, *shape)), (0, 1.5, 1.5, 1))
    return np.clip(120 + 40 * smooth / smooth.std(), 0, 255).astype(np.uint8)


def noisy(images, spread):
    return np.clip(images + np.random.default_rng(1).normal(0, spread, images.shape), 0, 255).astype(np.uint8)


def resaved(image, quality=85):
    Image.fromarray(image.squeeze()).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file)).reshape(image.shape)


def resized(image):
    picture = Image.fromarray(image.squeeze())
    return np.asarray(picture.resize((23, 21)).resize(picture.size)).reshape(image.shape)


SHOTS = {
    "copy": np.copy,
    "JPEG": resaved,
    "smaller": resized,
    "mirrored": np.fliplr,
    "upside down": np.flipud,
    "turned": lambda image: image[::-1, ::-1],
    "darker": lambda image: image // 3,
    "gamma": lambda image: (255 * (image / 255) ** 0.6).astype(np.uint8),
    "clipped": lambda image: np.minimum(image * 1.6, 255).astype(np.uint8),
}


def groups_of(images, threads=1):
    return repeat_groups(sketches_of(images), fingerprints_of(images)["content"], threads)


def together(groups):
    return groups[:, None] == groups


def share_linked(groups):
    return np.mean(np.bincount(groups)[groups] > 1)


@pytest.fixture(scope="module")
def digits():
    return archc.load_data("sample").train


@pytest.mark.parametrize("shot", SHOTS)
@pytest.mark.parametrize("count", [1, 10, 100])
def test_each_picture_is_grouped_with_its_repeat_alone(shot, count):
    originals = scenes(count)
    groups = groups_of(np.r_[originals, [SHOTS[shot](image) for image in originals]])
    assert np.array_equal(together(groups), together(np.tile(np.arange(count), 2)))


@pytest.mark.parametrize("shot", SHOTS)
def test_repeats_of_digits_are_found_among_their_look_alikes(shot, digits):
    originals = digits.images[::10]
    groups = groups_of(np.r_[originals, [SHOTS[shot](image) for image in originals[::4]]])
    assert np.mean(groups[:400:4] == groups[400:]) >= 0.95
    assert len(set(groups)) >= 396


@pytest.mark.parametrize("others", [150, 2500])
def test_dozens_of_repeats_and_thousands_of_copies(others):
    pictures = scenes(others + 1)
    shots = [resaved((pictures[0] * (0.5 + n / 80)).astype(np.uint8), 50 + n) for n in range(45)]
    groups = groups_of(np.r_[shots, pictures[[0] * 3000], pictures[1:]])
    assert len(set(groups[:3045])) == 1
    assert np.sum(groups == groups[0]) == 3045
    assert share_linked(groups[3045:]) < 0.005


def test_digits_are_seldom_linked(digits):
    assert share_linked(groups_of(digits.images[:])) < 0.005
    assert share_linked(groups_of(digits.images[digits.labels == 1])) < 0.02


def feature_rows(width):
    random = np.random.default_rng(0)
    return (random.normal(size=(600, 3)) @ random.normal(size=(3, width)))[:, None, :, None]


LOOK_ALIKES = {
    "stripes": lambda: striped_set(300)[0],
    "one fixture": lambda: noisy(scenes(1).repeat(200, 0), 25),
    "two fixtures in a small set": lambda: noisy(scenes(2).repeat(10, 0), 25),
    "a fixture among other pictures": lambda: np.r_[noisy(scenes(1).repeat(40, 0), 50), scenes(200, seed=1)],
    "sensor noise": lambda: noisy(np.full((200, 24, 24, 3), 90), 2),
    "flat": lambda: np.linspace(0, 1, 200)[:, None, None, None] * np.ones((20, 20, 3)),
    "rows of features": lambda: feature_rows(5000),
    "features as channels": lambda: feature_rows(200).swapaxes(2, 3),
}


@pytest.mark.parametrize("kind", LOOK_ALIKES)
def test_look_alikes_stay_apart(kind):
    assert share_linked(groups_of(LOOK_ALIKES[kind]())) < 0.02


@pytest.mark.parametrize("shape", [(8, 5000, 1), (900, 9, 2), (13, 90, 5), (8, 8, 1), (200, 300, 1)])
def test_mirrors_are_found_at_odd_shapes(shape):
    pictures = np.random.default_rng(0).random((12, *shape))
    groups = groups_of(np.r_[pictures, pictures[:, ::-1] * 3, pictures[:, :, ::-1] - 1])
    assert np.array_equal(together(groups), together(np.tile(np.arange(12), 3)))


@pytest.mark.parametrize("scale", [np.float32(1 / 255), np.uint16(257), np.int64(1 << 40), np.float64(1e-200)])
def test_a_sketch_hardly_depends_on_type_or_scale(scale):
    pictures = scenes(50)
    differences = sketches_of(pictures * scale).astype(int) - sketches_of(pictures)
    assert np.abs(differences).max() <= 1
    assert np.mean(differences != 0) < 0.002


def test_a_sketch_depends_on_its_own_image_alone():
    pictures = scenes(150)
    assert np.array_equal(sketches_of(pictures), np.concatenate([sketches_of(image[None]) for image in pictures]))


def test_no_images_have_no_groups():
    assert repeat_groups(sketches_of(scenes(1)[:0]), np.zeros(0, np.uint64)).shape == (0,)


def test_a_crowd_of_equal_sketches_ends_the_search():
    assert len(repeat_groups(sketches_of(scenes(1)).repeat(2100, 0), np.arange(2100, dtype=np.uint64))) == 2100


@settings(max_examples=60)
@given(st.data(), st.sampled_from(["bool", "int8", "uint16", "int64", "float16", "float32", "float64"]))
def test_any_images_have_groups_that_hold_copies_and_ignore_order(data, dtype):
    sides = st.sampled_from([1, 2, 8, 13, 50])
    images = data.draw(arrays(dtype, st.tuples(st.integers(1, 8), sides, sides, st.integers(1, 3))))
    images = np.r_[images, images[:, :, ::-1], images]
    order = np.array(data.draw(st.permutations(range(len(images)))))
    groups = groups_of(images)
    assert np.array_equal(*groups.reshape(3, -1)[::2])
    assert np.array_equal(together(groups_of(images[order])), together(groups[order]))


def all_distances(images):
    """Mirrors the pictures themselves, where the module only changes signs in their sketches."""
    plain, *mirrored = (
        sketches_of(images[:, ::down, ::across])[:, :WAVES] / LENGTH for down in (1, -1) for across in (1, -1)
    )
    halved = [((plain**2).sum(1)[:, None] + (other**2).sum(1)) / 2 - plain @ other.T for other in (plain, *mirrored)]
    return np.min(halved, axis=0)


@pytest.fixture(scope="module")
def mixed(digits):
    pictures = np.r_[scenes(250, (28, 28, 1)), digits.images[::16]]
    shots = [resaved(shot(image)) for image in pictures[::25] for shot in list(SHOTS.values())[1:]]
    return np.r_[pictures, shots]


def test_distances_are_those_of_the_best_mirror(mixed):
    sketches = sketches_of(mixed)
    assert np.allclose(np.concatenate(list(distances_between(sketches, sketches))), all_distances(mixed), atol=0.005)


@pytest.mark.parametrize(("all_pairs", "missed"), [(1000, 0), (0, 0.03)])
def test_groups_are_those_of_comparing_all_pairs(mixed, all_pairs, missed, monkeypatch):
    distances = all_distances(mixed)
    reach = repeats._reach(np.minimum(np.sort(distances)[:, repeats.RANKS], 1), coverage_of(sketches_of(mixed)))
    expected = distances < np.minimum.outer(reach, reach)
    np.fill_diagonal(expected, True)
    for _ in range(4):
        expected = expected @ expected.astype(np.float32) > 0
    monkeypatch.setattr(repeats, "ALL_PAIRS", all_pairs)
    assert expected.sum() > 3 * len(mixed)
    assert np.sum(together(groups_of(mixed)) != expected) <= missed * expected.sum()


def test_the_search_depends_on_neither_order_nor_threads_nor_type(mixed, monkeypatch):
    monkeypatch.setattr(repeats, "ALL_PAIRS", 0)
    monkeypatch.setattr(repeats, "BUCKET", 20)  # so small that the search misses pairs, and chance would show
    groups, order = groups_of(mixed), np.random.default_rng(0).permutation(len(mixed))
    assert np.array_equal(groups_of(mixed[order], threads=2), groups[order])
    assert np.array_equal(groups_of(mixed.astype(np.float32)), groups)

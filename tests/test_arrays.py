"""What people hand to `archc.fit`: any type and scale, any labels, and small or lopsided problems."""

import numpy as np
import pytest
from pictures import SMALL, striped_set, stripes

import archc
from archc import DataError
from archc.data import Dataset, Split

NETWORKS = ["Km(3,8)-AP(3,2)-C(2,6)-R2-AP2", "Wk(3,8)-R2(0.25)-GP2-Pow(0.5)-Kernel(16)"]
each_network = pytest.mark.parametrize("architecture", NETWORKS)


@pytest.fixture(scope="module")
def model():
    return archc.fit(NETWORKS[0], *striped_set(60))


@each_network
def test_types_and_scales_give_the_same_accuracy(architecture):
    (images, labels), (others, answers) = striped_set(150, noise=100), striped_set(200, noise=100, seed=1)
    conversions = [
        lambda x: x,
        lambda x: x.astype(np.uint16) * 257,
        lambda x: x.astype(np.float32) / 255,
        lambda x: x * 1e-9,
        lambda x: x * 1e12,
        lambda x: (x - 128.0) / 64,
    ]
    scores = [archc.fit(architecture, to(images), labels).score(to(others), answers) for to in conversions]
    assert 0.6 < scores[0] < 1
    assert scores == pytest.approx([scores[0]] * len(scores), abs=0.02)


@pytest.mark.parametrize(
    ("convert", "white"),
    [(lambda x: x, 255), (lambda x: x / 255, 1), (lambda x: x * np.uint16(16), 65535), (lambda x: x - 128.0, None)],
)
def test_a_model_of_arrays_knows_their_scale(convert, white):
    images, labels = striped_set(20)
    assert archc.fit("AP2", convert(images), labels).preprocessing.white == white


@pytest.mark.parametrize("names", [["b", "猫", "a"], [1000, -3, 7], [[5], [6], [9]]])
def test_labels_come_back_as_they_were_given(names):
    images, labels = striped_set(45)
    given = np.array(names)[labels]
    assert archc.fit(SMALL, images, given).predict(images).tolist() == given.ravel().tolist()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x, y: (np.where(x > 200, np.nan, x), y), "NaN"),
        (lambda x, y: (x, y[1:]), "20 images but 19 labels"),
        (lambda x, y: (x, 0 * y), "only one class"),
        (lambda x, y: (x.transpose(0, 3, 1, 2), y), "channels-first"),
    ],
)
def test_unusable_arrays(spoil, message):
    with pytest.raises(DataError, match=message):
        archc.fit(SMALL, *spoil(*striped_set(20)))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x / 255, "same scale"),
        (lambda x: x * np.uint16(257), "same scale"),
        (lambda x: (x / 255 - 0.45) / 0.22, "do not normalise"),
        (lambda x: x - 120.0, "go down to"),
        (lambda x: np.where(x == x.max(), 1.001, x / 255), "same scale"),
        (lambda x: np.r_[x[:1], x[1:] / 255], "same scale"),
        (lambda x: x * np.uint16(16), "same scale"),
        (lambda x: x[:, :, 1:], "takes 12×14×3 images, but these are 12×13×3"),
        (lambda x: x[0], "one image"),
    ],
)
def test_images_that_are_not_meant_for_the_model(model, spoil, message):
    with pytest.raises(DataError, match=message):
        model.predict(spoil(striped_set(4)[0]))


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        (lambda x: x * np.uint16(257), lambda x: x),
        (lambda x: x * np.uint16(16), lambda x: x),
        (lambda x: x * np.uint16(257), lambda x: x * 1.0),
        (lambda x: x / 255, lambda x: (x / 255 - 0.45) / 0.22),
        (lambda x: (x / 255 - 0.45) / 0.22, lambda x: x / 255),
    ],
)
def test_other_models_refuse_other_scales_too(fitted, given):
    images, labels = striped_set(20, noise=60)
    with pytest.raises(DataError, match="same scale"):
        archc.fit("AP2", fitted(images), labels).predict(given(images))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_dark_pictures_and_honest_casts_are_taken(dtype):
    images, labels = striped_set(30)
    images = images.astype(dtype) * (np.iinfo(dtype).max // 255)
    model = archc.fit(SMALL, images, labels)
    assert len(model.predict(images // (np.iinfo(dtype).max // 2))) == len(model.predict(0 * images)) == 30
    for cast in (images.astype(np.int64), images.astype(np.float32), images * 1.05 - 0.03 * images.max()):
        assert model.score(cast, labels) == 1


def test_scores_compare_labels_as_text(model):
    images, labels = striped_set(30, seed=1)
    assert model.score(images, labels.astype(str)) == model.score(images, labels) == 1
    with pytest.raises(DataError, match="no label is one of the model's classes"):
        model.score(images, ["cat"] * 30)


@each_network
def test_a_result_does_not_depend_on_the_batch(architecture):
    model, (images, _) = archc.fit(architecture, *striped_set(60, noise=100)), striped_set(70, noise=100, seed=1)
    for method in (model.predict, model.predict_proba, model.transform):
        np.testing.assert_array_equal(np.concatenate([method(image[None]) for image in images]), method(images))


def test_the_maps_of_any_layer(model):
    images = striped_set(2)[0]
    assert model.transform(images, 0).shape == (2, 10, 12, 8)
    assert model.transform(images, "Km(3,8)-AP(3,2)").shape == (2, 5, 6, 8)
    assert model.transform(images, -1).reshape(2, -1) == pytest.approx(model.transform(images), abs=1e-4)


@pytest.mark.parametrize("architecture", [*NETWORKS, None])
class TestAwkwardProblems:
    @pytest.mark.parametrize("classes", [2, 3])
    def test_five_images_a_class(self, architecture, classes):
        model = archc.fit(architecture, *striped_set(5 * classes, classes))
        assert model.score(*striped_set(60, classes, seed=1)) > 0.75

    def test_fifty_to_one(self, architecture):
        labels = np.repeat([0, 2], [250, 5])
        test = Split(stripes(labels[-25:], seed=1), labels[-25:])
        result = archc.experiment(architecture, Dataset("lopsided", Split(stripes(labels), labels), test=test))
        assert result.balanced_accuracy >= 0.9

    def test_some_blank_images(self, architecture):
        images, labels = striped_set(60)
        images[labels == 1] = 0
        assert archc.fit(architecture, images, labels).score(images, labels) == 1

    def test_only_blank_images(self, architecture):
        images = np.zeros((20, 12, 14), np.uint8)
        model = archc.fit(architecture, images, np.arange(20) % 2)
        assert model.predict_proba(images[:1]) == pytest.approx(0.5, abs=0.1)

    def test_two_hundred_classes(self, architecture):
        random = np.random.default_rng(0)
        patterns, labels = random.normal(size=(200, 12, 14, 1)), np.arange(800) % 200
        images = patterns[labels] + random.normal(0, 0.02, (800, 12, 14, 1))
        assert archc.fit(architecture, images[200:], labels[200:]).score(images[:200], labels[:200]) > 0.9

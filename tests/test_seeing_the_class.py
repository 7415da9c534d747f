"""Classes that a default could be blind to: by brightness, units, mirrors, rarity or place."""

import json

import numpy as np
import onnxruntime
import pytest
from pictures import SMALL, run, striped_set, stripes, write_folders
from PIL import Image
from sklearn.metrics import roc_curve

import archc

DIGITS = archc.load_data("sample")


def digits(split, wanted):
    return split.images[np.flatnonzero(split.labels.astype(int) == wanted)]


@pytest.mark.parametrize("preset", ["fast", "default"])
@pytest.mark.parametrize(("levels", "noise"), [([0, 255], 0), ([0, 90, 170, 255], 0), ([60, 180], 25)])
def test_presets_see_brightness(preset, levels, noise):
    labels = np.arange(120) % len(levels)
    images = np.array(levels)[labels, None, None] + np.random.default_rng(0).normal(0, noise, (120, 16, 16))
    assert archc.fit(preset, images[:60], labels[:60]).score(images[60:], labels[60:]) == 1


def test_presets_see_brightness_and_shape_together():
    (images, shapes), light = striped_set(240, 2, shape=(16, 16, 3)), np.arange(240) // 2 % 2
    images, labels = images // 2 + 100 * light[:, None, None, None].astype(np.uint8), shapes + 2 * light
    assert archc.fit("fast", images[:80], labels[:80]).score(images[80:], labels[80:]) > 0.98


@pytest.mark.parametrize("architecture", ["fast", SMALL])
@pytest.mark.parametrize("units", [lambda band: 100 * band, lambda band: band + 300])
def test_a_channel_in_other_units_hides_no_other(architecture, units, tmp_path):
    images, labels = striped_set(240, noise=60)
    band = np.random.default_rng(1).random((240, 12, 14, 1))
    cubes = np.concatenate([images / 255, units(band)], 3).astype(np.float32)
    model = archc.fit(architecture, cubes[:120], labels[:120])
    assert model.score(cubes[120:], labels[120:]) > 0.9
    model.save(tmp_path / "m"), archc.load(tmp_path / "m").export(tmp_path / "m.onnx")
    (exported,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"images": cubes[:9]})
    assert exported == pytest.approx(model.predict_proba(cubes[:9]), abs=1e-3)


@pytest.mark.parametrize("each", [0, 1, 2, 10])
def test_flip_sacrifices_no_class_however_rare(each):
    random, labels = np.random.default_rng(0), np.arange(600) % 10
    images = 40 * (random.normal(size=(10, 28, 28, 1))[labels] + 2.5 * random.normal(size=(600, 28, 28, 1))) + 100
    images = np.where(random.random((600, 1, 1, 1)) < 0.5, images, images[:, :, ::-1])
    sevens, new = digits(DIGITS.train, 7)[: 2 * each], digits(DIGITS.test, 7)
    images = np.r_[images, sevens[:each], sevens[each:, :, ::-1]]
    model = archc.fit("fast", images, np.r_[labels, np.repeat([10, 11], each)])
    assert model.architecture.flip == (each == 0)
    if each == 10:
        assert model.score(np.r_[new, new[:, :, ::-1]], np.repeat([10, 11], len(new))) > 0.9


@pytest.mark.parametrize(
    "architecture", ["fast", "Km(5,16)-AP3", "Km(5,16)-AP3-Ridge", "Km(5,16)-AP(3,2)-C(3,16)-R2-AP2"]
)
def test_a_rare_class_is_not_given_up(architecture):
    def noisy(images):
        return images + np.random.default_rng(0).normal(0, 70, images.shape)

    nines, truth, shortfalls = digits(DIGITS.train, 9), np.repeat([4, 9], 200), []
    images = noisy(np.r_[digits(DIGITS.test, 4).repeat(2, 0), nines[-200:]])
    for rare in np.split(nines[:60], 3):
        model = archc.fit(architecture, noisy(np.r_[digits(DIGITS.train, 4), rare]), np.repeat([4, 9], [400, 20]))
        probabilities = model.predict_proba(images)
        false_alarms, recalls, _ = roc_curve(truth == 9, probabilities[:, 1])
        shortfalls.append((1 + (recalls - false_alarms).max()) / 2 - model.score(images, truth))
    assert np.mean(shortfalls) < 0.03
    assert np.array_equal(model.predict(images), model.classes[probabilities.argmax(1)])
    assert model.class_frequencies.tolist() == [0.5, 0.5]


def test_class_weights_leave_three_to_one_alone_and_can_be_overridden(tmp_path):
    labels = np.repeat([0, 1], [90, 30])
    images = stripes(labels, noise=150)
    auto, none, balanced = (archc.fit(SMALL, images, labels, class_weight=w) for w in ("auto", "none", "balanced"))
    assert np.array_equal(auto.predict_proba(images), none.predict_proba(images))
    assert (none.class_frequencies.tolist(), balanced.class_frequencies.tolist()) == ([0.75, 0.25], [0.5, 0.5])
    np.savez(tmp_path / "set.npz", x_train=images[:100], y_train=labels[:100])
    assert "equally frequent" in run("fit", SMALL, "--data", tmp_path / "set.npz").stdout
    facts = json.loads(run("fit", SMALL, "--data", tmp_path / "set.npz", "--class-weight", "none", "--json").stdout)
    assert facts["class_frequencies"] == {"0": 0.9, "1": 0.1}
    with pytest.raises(archc.SettingsError, match="auto, balanced or none"):
        archc.fit(SMALL, images, labels, class_weight="even")


def test_a_stray_image_does_not_take_the_others_predictions():
    labels = np.r_[np.arange(200) % 2, 2]
    model = archc.fit(SMALL, stripes(labels, noise=100), labels)
    assert (model.predict(striped_set(200, 2, noise=100, seed=1)[0]) == 2).mean() < 0.02


def test_a_preset_keeps_a_given_size_and_says_what_the_filters_see(tmp_path):
    write_folders(tmp_path / "train", "ab", 12, shape=(96, 96, 3))
    write_folders(tmp_path / "test", "ab", 2, shape=(96, 96, 3), seed=1)
    assert "which the filters see at 48×48" in run("fit", "--preset", "fast", "--data", tmp_path).stdout
    assert (
        "which the filters see at 80×72" in run("fit", "--preset", "fast", "--data", tmp_path, "--size", "80x72").stdout
    )


def test_evidence_at_the_end_of_a_strip(tmp_path):
    random = np.random.default_rng(0)
    for name, split, count in (("train", DIGITS.train, 40), ("test", DIGITS.test, 30)):
        for label in range(2):
            (folder := tmp_path / name / str(label)).mkdir(parents=True)
            for n, digit in enumerate(digits(split, label)[:count]):
                strip = random.integers(0, 30, (28, 280), "u1")
                strip[:, 4:32] |= digit[..., 0]
                Image.fromarray(strip).save(folder / f"{n}.png")
    assert archc.experiment("fast", tmp_path).accuracy > 0.95

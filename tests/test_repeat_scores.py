"""Scores that repeats cannot flatter, and what stands beside them."""

import json

import numpy as np
import pytest
from pictures import SMALL, run, striped_set
from PIL import Image
from scipy.ndimage import gaussian_filter

import archc
from archc.data import Dataset, Split


def pictures(count, seed=0):
    """Smooth, and unrelated to each other."""
    waves = gaussian_filter(np.random.default_rng(seed).normal(size=(count, 32, 32, 3)), (0, 1.5, 1.5, 0))
    return np.clip(128 + 40 * waves / waves.std(), 0, 255).astype(np.uint8)


def save(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=90)


def first_score(output):
    return output.splitlines()[1]


def test_shots_of_one_picture_stay_on_one_side(tmp_path):
    for n, pixels in enumerate(pictures(80)):
        shots = {"a.png": pixels, "b.jpg": pixels, "c.png": (pixels * 0.7).astype("u1"), "d.png": pixels[:, ::-1]}
        for name, shot in shots.items():
            save(shot, tmp_path / "ab"[n % 2] / f"{n}{name}")
    result = archc.experiment("Kernel", tmp_path)
    assert result.accuracy < 0.65
    assert result.repeat_shots == {"images": 320, "groups": 80}
    assert np.ptp(result.accuracy_interval) > 0.16  # 320 independent images would give 0.11
    assert "320 images are shots of 80 pictures" in run("fit", "Kernel", "--data", tmp_path).stdout


@pytest.fixture
def half_copied(tmp_path):
    """Random labels, and half of the test images are darker shots of training images."""
    for n, pixels in enumerate(pictures(180)):
        if n < 120:
            save(pixels, tmp_path / "set" / "train" / "ab"[n % 2] / f"{n}.png")
        if n >= 60:
            save((pixels * 0.9).astype("u1"), tmp_path / "set" / "test" / "ab"[n % 2] / f"{n}.png")
    return tmp_path / "set"


def test_the_score_without_repeats_comes_first(half_copied, tmp_path):
    fit = ("fit", "Kernel", "--data", half_copied, "--out", tmp_path / "m.archc")
    for command in (fit, ("eval", tmp_path / "m.archc", "--data", half_copied)):
        facts = json.loads(run(*command, "--json").stdout)
        assert facts["repeats_of_training_images"] == 60
        assert facts["accuracy_without_repeats"] < 0.65
        assert facts["accuracy"] == pytest.approx((1 + facts["accuracy_without_repeats"]) / 2)
        assert first_score(run(*command).stdout).startswith("test accuracy without repeats")
    assert (
        "all 120 images are from the fit" in run("eval", tmp_path / "m.archc", "--data", half_copied / "train").stdout
    )


def test_a_sweep_has_intervals_and_balanced_accuracy(half_copied, tmp_path):
    header, *_ = lines = run(
        "sweep", "{Kernel,Ridge}", "--data", half_copied, "--csv", tmp_path / "t"
    ).stdout.splitlines()
    assert header.split()[:8] == [
        "architecture",
        "validation",
        "without",
        "repeats",
        "test",
        "95%",
        "interval",
        "balanced",
    ]
    assert any("set aside to choose" in line for line in lines)
    for row in json.loads(run("sweep", "{Kernel,Ridge}", "--data", half_copied, "--json").stdout):  # from the cache
        assert row["accuracy_interval"][0] < row["accuracy"] == pytest.approx(row["balanced_accuracy"])
    assert (tmp_path / "t").read_text().splitlines()[0].endswith("accuracy_low,accuracy_high,auc,average_precision")


def test_always_answering_the_commonest_class(tmp_path):
    images, labels = striped_set(60, 4)
    labels = np.where(labels == 3, 0, labels)
    np.savez(tmp_path / "set.npz", x_train=images, y_train=labels)
    assert archc.experiment(SMALL, tmp_path / "set.npz").to_dict()["baseline_accuracy"] == 0.5
    assert "50.00% by always answering 0" in run("fit", SMALL, "--data", tmp_path / "set.npz").stdout


@pytest.mark.parametrize("seed", range(3))
def test_a_dead_cameras_frames_do_not_mislead_validation(seed):
    digits = archc.load_data("sample")
    train, test = (split.take(split.labels.astype(int) < 2) for split in (digits.train, digits.test))
    images, zeros = train.images[:], np.flatnonzero(train.labels.astype(int) == 0)
    images[zeros[: len(zeros) * 4 // 5]] = 0
    result = archc.experiment("Km(5,16)-AP3", Dataset("dead", Split(images, train.labels), test=test), seed=seed)
    assert min(result.accuracy, result.validation_accuracy) > 0.97
    assert archc.experiment("Km(5,16)-AP3", Dataset("dead", Split(images, train.labels)), seed=seed).accuracy > 0.97


def test_a_class_of_look_alikes_is_not_taken_for_one_picture():
    images, labels = pictures(45), np.arange(45) % 3
    images[labels == 2] = images[2] // 2 + pictures(15, seed=1) // 16
    result = archc.experiment("Kernel", Dataset("parts", Split(images, labels)))
    assert (result.repeat_shots["images"], result.evaluation.per_class[2].recall) == (0, 1)

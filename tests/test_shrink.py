"""Shrinking a model to a size."""

import json
import re

import numpy as np
import onnxruntime
import pytest
from pictures import SMALL, run, striped_set, write_folders

import archc
from archc.solvers.reduced_set import ReducedSet
from archc.solvers.windows import unit_rows
from archc.support.units import parse_bytes

IMAGES, LABELS = striped_set(300, noise=90)
TEST = striped_set(600, noise=90, seed=1)
KERNEL, BLEND = "Flip-Wk(3,16)-R2-GP3-Kernel", "Wk(3,16)-R2-GP3 + Cut(1,8)-R2-AP1-Blend"


def test_the_loss_and_its_gradient_are_those_of_ridge_regression():
    random = np.random.default_rng(0)
    points, centres = (unit_rows(random.standard_normal((n, 7), "f4")) for n in (1100, 5))
    scores, direction = np.sin(3 * points[:, :2]), random.standard_normal(centres.shape)

    def kernel(rows, columns):
        return np.exp(2 * (rows[:, :4] @ columns[:, :4].T - 1)) * np.cosh(2 * rows[:, 4:] @ columns[:, 4:].T)

    def loss(step):
        own = unit_rows(centres + step * direction)
        values, square = kernel(points, own), 0.02 * kernel(own, own)
        values, aims = values - values.mean(0), scores - scores.mean(0)
        weights = np.linalg.solve(values.T @ values + square, values.T @ aims)
        return (np.square(values @ weights - aims).sum() + np.trace(weights.T @ square @ weights)) / 2

    found, slope = ReducedSet(points, scores, 4, 2, 2)._evaluated(centres), (loss(1e-5) - loss(-1e-5)) / 2e-5
    assert [found.loss, np.vdot(found.gradient, direction)] == pytest.approx([loss(0), slope], rel=2e-3)


@pytest.mark.parametrize("text", [KERNEL, BLEND])
def test_a_shrunk_model_keeps_to_its_size_and_nearly_to_its_answers(text, tmp_path):
    model = archc.fit(text, IMAGES, LABELS)
    result = archc.shrink(model, "110kB", *TEST)
    result.model.save(tmp_path / "small")
    assert (tmp_path / "small").stat().st_size == result.after.bytes <= 110_000 < result.before.bytes / 3
    assert result.after.accuracy == result.model.score(*TEST) > model.score(*TEST) - 0.03
    assert result.agreement == np.mean(result.model.predict(TEST[0]) == model.predict(TEST[0]))
    probabilities = result.model.predict_proba(TEST[0])
    assert np.array_equal(archc.load(tmp_path / "small").predict_proba(TEST[0]), probabilities)
    result.model.export(tmp_path / "small.onnx")
    (exported,) = onnxruntime.InferenceSession(tmp_path / "small.onnx").run(None, {"images": TEST[0].astype("f4")})
    assert exported == pytest.approx(probabilities, abs=1e-3)


def test_it_keeps_the_thresholds_and_the_flag_but_no_image():
    model = archc.fit(KERNEL, IMAGES, LABELS, recall={1: 0.95})
    result = archc.shrink(model, "1MB")
    small, other = result.model, striped_set(9, noise=0)[0]
    assert (result.scored_on, result.scored_images, small.thresholds) == ("training", 31, model.thresholds)
    assert result.agreement > 0.8
    assert small.unfamiliar(TEST[0]).mean() < 0.03
    assert small.unfamiliar(np.concatenate([0 * other, other])).all()
    points = small.classifier.embedding(small.transform(IMAGES), 32)
    assert np.linalg.norm(points[:, None] - small.classifier.centres, axis=2).min() > 0.1
    new, old = (each.familiarity.references.sketches.astype(float) for each in (small, model))
    assert np.square(new[:, None] - old).sum(2).min() > 0.01
    assert (small.sources, small.seen, small.familiarity.references.hashes.any()) == (None, None, False)
    with pytest.raises(archc.SettingsError, match="shrunk"):
        archc.update(small, *TEST)


@pytest.mark.parametrize("text", [KERNEL, SMALL])
def test_the_least_size_that_a_refusal_names_can_be_reached(text):
    model = archc.fit(text, IMAGES, LABELS)
    with pytest.raises(archc.SettingsError, match="the least is") as refusal:
        archc.shrink(model, 1000)
    least = re.search(r"least is (\S+ .B)", str(refusal.value))[1]
    assert 0.9 < archc.shrink(model, least).after.bytes / parse_bytes(least) <= 1


def test_the_commands(tmp_path):
    for split, count in (("train", 60), ("test", 20)):
        write_folders(tmp_path / "photos" / split, "abc", count, seed=count)
    data, full, small = ("--data", tmp_path / "photos"), tmp_path / "full", tmp_path / "small"
    assert "shrunk" not in run("fit", KERNEL, *data, "--max-size", "1GB", "--out", full).stdout
    assert "agreement" in run("shrink", full, "--max-size", "80kB", "--out", small).stdout
    shrunk = json.loads(run("shrink", full, "--max-size", "80kB", "--out", small, *data, "--json").stdout)
    fitted = json.loads(run("fit", KERNEL, *data, "--max-size", "80kB", "--out", full, "--json").stdout)
    assert max(full.stat().st_size, small.stat().st_size) <= 80_000
    assert fitted["accuracy"] == fitted["shrinkage"]["after"]["accuracy"] == shrunk["after"]["accuracy"]


@pytest.mark.usefixtures("tiny_networks")
def test_a_preset_leaves_out_a_network_that_has_no_room():
    images, labels = striped_set(24, shape=(50, 50, 1))
    assert "Dino" not in str(archc.fit(None, images, labels, max_size="10MB").architecture)


def test_a_size_for_another_task_is_refused_before_the_fit():
    with pytest.raises(archc.SettingsError, match="needs the task classes"):
        archc.fit(KERNEL, IMAGES, LABELS + 0.5, max_size="1GB")

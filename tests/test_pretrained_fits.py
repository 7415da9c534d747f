"""Pretrained networks in whole fits, and the presets that use them. The networks are tiny and random."""

import json

import numpy as np
import pytest
from pictures import run, striped_set, write_folders
from pretrained import plain, tiny

import archc
from archc.data import Dataset, Description, Split
from archc.pretrained.runner import Runner
from archc.support.settings import Settings
from archc.workflows.presets import Request, ladder
from archc.workflows.recipes import predicted_seconds, settled

pytestmark = pytest.mark.usefixtures("tiny_networks")
IMAGES, LABELS = striped_set(60, shape=(28, 42, 3))


@pytest.fixture
def pictures_run(monkeypatch):
    counts, call = [], Runner.__call__
    monkeypatch.setattr(Runner, "__call__", lambda runner, pixels: counts.append(len(pixels)) or call(runner, pixels))
    return counts


@pytest.mark.parametrize("convert", [lambda x: x, lambda x: x / 255, lambda x: x * np.uint16(257)])
def test_a_network_sees_pixels_on_its_own_scale(convert):
    network = tiny.BACKBONES["dino"]
    model = archc.fit("Dino(28,2) + DinoToken(28,5)", convert(IMAGES[:, :, :28]), LABELS)
    expected = plain.reads(network, tiny.published_weights(network), IMAGES[:3, :, :28])
    wanted = np.hstack([expected[key].reshape(3, -1) for key in ((2, "cells"), (5, "token"))])
    assert model.transform(convert(IMAGES[:3, :, :28])) == pytest.approx(wanted, abs=0.02)
    assert sorted(model.backbones.stages["dino"]) == list(range(6))


def test_the_input_keeps_its_shape():
    assert archc.shapes("Dino(126)", (500, 125, 1))[0][0].output[:2] == (20, 4)


@pytest.mark.parametrize("cache", [True, False])
def test_each_image_is_run_once_for_all_branches_folds_and_candidates(pictures_run, cache):
    data, pattern = Dataset("stripes", Split(IMAGES, LABELS)), "Dino(42,2)-Wh(1,4)-C(1,2)-R2-AP1 + DinoToken(42,4)"
    first = archc.experiment(pattern, data, cache=cache)
    assert sum(pictures_run) == 60
    archc.sweep("Dino(42,2)-{AP,MP}{1,2} + DinoToken(42,4)-{Ridge,Kernel}", data, cache=cache)
    again = archc.experiment(pattern, data, cache=cache)
    assert sum(pictures_run) == (60 if cache else 180)
    assert np.array_equal(first.model.predict_proba(IMAGES), again.model.predict_proba(IMAGES))


def test_a_model_keeps_nothing_of_what_it_predicts_and_a_damaged_checkpoint_is_a_miss(own_cache):
    model = archc.fit("Dino(42,2)-AP2", IMAGES[:30], LABELS[:30])
    (checkpoint,) = own_cache.rglob("*.db")
    before = checkpoint.read_bytes()
    expected = model.predict_proba(IMAGES)
    assert checkpoint.read_bytes() == before
    checkpoint.write_bytes(before[:100] + before[100:][::-1])
    assert np.array_equal(archc.fit("Dino(42,2)-AP2", IMAGES[:30], LABELS[:30]).predict_proba(IMAGES), expected)
    run("cache", "clear")
    assert not checkpoint.exists()


def test_a_result_depends_on_no_batch_and_a_saved_model_on_no_weights_file(tmp_path, monkeypatch):
    model = archc.fit("Dino(42,2)-Tap(Spread)-Top(2) + ConvNext(32,2)-AP1-Blend", IMAGES[..., :1], LABELS)
    model.save(tmp_path / "model")
    monkeypatch.setenv("ARCHC_WEIGHTS_DIR", str(tmp_path))
    loaded = archc.load(tmp_path / "model")
    singles = np.concatenate([loaded.predict_proba(image[None, ..., :1]) for image in IMAGES[:9]])
    assert np.array_equal(singles, model.predict_proba(IMAGES[..., :1])[:9])


def test_a_branch_with_no_weight_is_dropped(tmp_path):
    labels = np.arange(200) % 2
    images = np.random.default_rng(0).normal(128, 30, (200, 28, 28, 3)) + 6 * labels[:, None, None, None]
    model = archc.fit("Wk(3,8)-R2-GP3 + Grey-AP1-Blend", images.clip(0, 255), labels)
    assert model.choice.block_weights == (0, 1)
    model.save(tmp_path / "model")
    loaded = archc.load(tmp_path / "model")
    assert (loaded.banks, loaded.transform(images).shape) == ({}, (200, 1))
    assert loaded.score(images.clip(0, 255), labels) > 0.98


@pytest.fixture
def photos(tmp_path):
    for split, count in (("train", 24), ("test", 6)):
        write_folders(tmp_path / "photos" / split, "ab", count, shape=(140, 180, 3), seed=count)
    return tmp_path / "photos"


@pytest.mark.parametrize("options", [(), ("--no-pretrained",), ("--time", "1h"), ("--time", "1s")])
def test_the_printed_string_gives_the_same_model(photos, tmp_path, options):
    text = json.loads(run("fit", "--data", photos, *options, "--out", tmp_path / "a", "--json").stdout)["architecture"]
    assert "1s" in options or ("Dino" in text) == ("--no-pretrained" not in options)
    run("fit", text, "--data", photos, "--out", tmp_path / "b", "--no-cache")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_without_the_weights_a_preset_goes_on_and_a_string_says_what_to_do(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("ARCHC_WEIGHTS_DIR", str(tmp_path))
    result = run("fit", "--data", photos)
    assert result.stderr.count("going on without a pretrained network") == 1
    assert "Dino" not in result.stdout
    with pytest.raises(archc.ArchcError, match=r"save it as .*dinov2-small.model\.safetensors"):
        archc.fit("Dino(42)-AP1", IMAGES, LABELS)


def test_a_time_buys_the_last_recipe_that_should_finish_in_it(capsys):
    sizes, settings = Description((120, 160, 3), 10, 600, 400), Settings()
    rungs = ladder(Request(None, True, 1), sizes)
    times = [predicted_seconds(preset, sizes, settings) for preset in rungs]
    assert settled(Request(None, True, min(times) / 2), sizes, settings) == rungs[np.argmin(times)]
    assert "will be passed" in capsys.readouterr().err
    for limit in times:
        chosen = rungs.index(settled(Request(None, True, limit), sizes, settings))
        assert times[chosen] <= limit < min(times[chosen + 1 :], default=np.inf)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Dino(42)", {"pretrained": False}, "forbids"),
        ("best", {"time": 60}, "no architecture"),
        (None, {"time": "soon"}, "not a time"),
    ],
)
def test_options_that_cannot_be_met(text, options, message):
    with pytest.raises(archc.SettingsError, match=message):
        archc.fit(text, IMAGES, LABELS, **options)


def test_explain_counts_one_run_of_the_network_where_it_happens():
    plain, whitened = (archc.explain(f"Dino(224,6)-{x}Top(3)", (99, 99, 3), 2, images=500) for x in ("", "Wh(1,4)-"))
    assert whitened.flops == pytest.approx(plain.flops, rel=0.02)
    bank, features, *_ = whitened.plan.allotments
    assert bank.cost.flops > 10 * features.cost.flops

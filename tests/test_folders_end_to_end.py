"""From folders of pictures to predictions, through the command line."""

import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from pictures import SMALL, run, striped_set, write_folders
from PIL import Image

import archc
from archc.data import Dataset, Split

NAMES = ["=1+1", "café", "red\x1b[31m"]
ARCHC = [sys.executable, "-m", "archc"]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    write_folders(root, NAMES, 30)
    return root


@pytest.fixture(scope="module")
def model(photos, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "stripes.archc"
    run("fit", SMALL, "--data", photos, "--out", path)
    return path


def printed_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_with_no_string_and_no_size_both_are_chosen_and_printed(photos):
    result = run("fit", "--data", photos, "--json")
    facts = json.loads(result.stdout)
    assert f"the default preset chose {facts['architecture']}" in result.stderr
    assert "12×14×3" in result.stderr
    assert (facts["accuracy"], facts["balanced_accuracy"], facts["input"]) == (1, 1, [12, 14, 3])
    assert facts["accuracy_interval"] == pytest.approx([0.886, 1], abs=1e-3)
    assert [(figures["label"], figures["images"]) for figures in facts["per_class"]] == [(n, 10) for n in NAMES]


def test_the_text_has_the_figures_and_no_control_characters(photos):
    result = run("fit", SMALL, "--data", photos, "--quiet")
    assert "cross-validated accuracy  100.00% (95% interval 88.6 to 100.0, on 30 images)" in result.stdout
    assert r"red\x1b[31m      10  100.00%    100.00%  100.00%" in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize("command", ["fit", "explain"])
def test_a_string_and_a_preset_exclude_each_other(command):
    assert "either" in run(command, SMALL, "--preset", "fast", "--data", "sample", status=2).stderr


def test_explain_shows_a_presets_string():
    result = run("explain", "--preset", "fast", "--input", "32x32x3", "--json")
    assert json.loads(result.stdout)["architecture"].startswith("Flip-")
    assert "validation" in result.stderr


def test_predictions_are_those_of_the_arrays(model, tmp_path):
    images = write_folders(tmp_path, NAMES, 9, seed=1)
    rows = printed_json("predict", model, tmp_path)
    assert [row["label"] for row in rows] == [Path(row["path"]).parent.name for row in rows]
    assert [row["probability"] for row in rows] == archc.load(model).predict_proba(images).max(1).tolist()
    assert printed_json("predict", model, rows[4]["path"]) == [rows[4]]
    assert set(rows[0]) == {"path", "label", "probability", "unfamiliar"}


def test_top_classes_in_json_and_csv(model, photos, tmp_path):
    (row, *_) = printed_json("predict", model, photos / "=1+1", "--top", 9, "--csv", tmp_path / "out.csv")
    shares = [guess["probability"] for guess in row["top"]]
    assert (len(shares), sum(shares), shares) == (3, pytest.approx(1), sorted(shares, reverse=True))
    header, first, *_ = csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    assert header[:-1] == ["path", "label", "probability", "label_2", "probability_2", "label_3", "probability_3"]
    assert first[:3] == [row["path"], "'=1+1", str(shares[0])]


@pytest.mark.parametrize("resize", ["crop", "pad", "stretch"])
def test_predict_repeats_the_preprocessing_of_the_fit(resize, photos, tmp_path):
    dataset = archc.load_data(photos, size=8, resize=resize)
    fitted = archc.experiment(SMALL, replace(dataset, test=dataset.train)).model
    fitted.save(tmp_path / "model")
    predictions = archc.predict_files(archc.load(tmp_path / "model"), photos)
    assert predictions.probabilities[:, 0].tolist() == fitted.predict_proba(dataset.train.images).max(1).tolist()


def test_a_size_may_have_two_sides(photos):
    assert printed_json("fit", SMALL, "--data", photos, "--size", "8x20")["input"] == [8, 20, 3]
    assert "48x160" in run("explain", SMALL, "--data", photos, "--size", "8x", status=2).stderr


def test_eval_matches_folders_to_classes_with_odd_spaces(tmp_path):
    images, labels = striped_set(30, 2)
    names = ["a\u00a0b", "c"]
    write_folders(tmp_path, names, 8, seed=1)
    assert archc.evaluate(archc.fit(SMALL, images, [names[label] for label in labels]), tmp_path).accuracy == 1


def test_a_model_of_floats_takes_files_however_dark(tmp_path):
    images, labels = striped_set(30)
    model = archc.fit(SMALL, images / 255, labels)
    for name, image in (("bright.png", images[1]), ("dark.png", images[1] // 100)):
        Image.fromarray(image).save(tmp_path / name)
    assert archc.predict_files(model, tmp_path / "bright.png").labels.tolist() == [[1]]
    assert archc.predict_files(model, tmp_path / "dark.png").labels.shape == (1, 1)


def test_unreadable_files_stop_predict_unless_skipped(model, photos, tmp_path):
    shutil.copy(photos / "café/001.png", tmp_path)
    (tmp_path / "torn.jpg").write_bytes(b"\xff\xd8\xff")
    with pytest.raises(archc.DataError, match=r"torn\.jpg"):
        run("predict", model, tmp_path)
    result = run("predict", model, tmp_path, "--skip-unreadable")
    assert ("torn.jpg" in result.stderr, result.stdout.split()[1:2]) == (True, ["café"])


def test_eval_matches_folder_names_to_integer_classes(tmp_path):
    archc.fit(SMALL, *striped_set(30)).save(tmp_path / "model")
    write_folders(tmp_path / "more", ["0", "1", "other"], 12, seed=1)
    facts = printed_json("eval", tmp_path / "model", "--data", tmp_path / "more")
    assert (facts["accuracy"], facts["scored_on"]) == (pytest.approx(2 / 3), "all")
    assert {c["label"]: c["recall"] for c in facts["per_class"]} == {"0": 1, "1": 1, "other": 0, "2": None}


def test_a_test_split_is_used_though_it_lacks_a_class(tmp_path):
    write_folders(tmp_path / "train", NAMES, 30)
    write_folders(tmp_path / "test", NAMES[:2], 8, seed=1)
    fitted = printed_json("fit", SMALL, "--data", tmp_path, "--out", tmp_path / "model")
    again = printed_json("eval", tmp_path / "model", "--data", tmp_path)
    assert (again["scored_on"], again["scored_images"], again["accuracy"]) == ("test", 8, 1)
    assert again.items() <= fitted.items()


def test_outputs_are_checked_before_any_work(model, tmp_path):
    with pytest.raises(archc.SettingsError, match="cannot write"):
        run("fit", "--data", tmp_path / "no data", "--out", tmp_path / "no folder" / "model")
    with pytest.raises(archc.SettingsError, match="also uses that file"):
        run("fit", "--data", "sample", "--out", tmp_path / "same", "--report", tmp_path / "same")
    with pytest.raises(archc.SettingsError, match="also uses that file"):
        run("export", model, model)


def test_several_folds_need_a_choice_of_model(monkeypatch, tmp_path):
    split = Split(*striped_set(30))
    monkeypatch.setattr("archc.data.load", lambda *_, **__: Dataset("two", split, test=split, folds=(range(15),) * 2))
    command = ["fit", SMALL, "--data", "sample", "--out", tmp_path / "model"]
    with pytest.raises(archc.SettingsError, match="--fold"):
        run(*command)
    run(*command, "--fold", 1)
    assert archc.load(tmp_path / "model").classes.tolist() == [0, 1, 2]


def test_predict_imports_nothing_that_only_fitting_needs(model, photos):
    command = [sys.executable, "-X", "importtime", *ARCHC[1:], "predict", model, photos / "café/001.png"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert "archc.model" in imported
    assert not imported & {"archc.fitting", "archc.report", "matplotlib", "onnx", "pooch", "scipy.optimize", "sklearn"}


def test_a_closed_pipe_is_silent_and_the_model_is_kept(photos, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*ARCHC, "fit", "AP2", "--data", photos, "--quiet", "--out", tmp_path / "model"]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (1, b"")
    assert archc.load(tmp_path / "model").classes.tolist() == NAMES


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_stdout_gets_one_line():
    with Path("/dev/full").open("w") as full:
        process = subprocess.run([*ARCHC, "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, process.stderr) == (1, "error: No space left on device\n")


@pytest.mark.parametrize(("line", "offer"), [("pre", "predict"), ("fit --data cifar1", "cifar100")])
def test_shell_completion(line, offer):
    assert "_ARCHC_COMPLETE=bash_complete" in run("completion", "bash").stdout
    request = {"_ARCHC_COMPLETE": "bash_complete", "COMP_WORDS": f"archc {line}", "COMP_CWORD": str(len(line.split()))}
    assert f"plain,{offer}" in subprocess.check_output(ARCHC, env=os.environ | request, text=True).split()

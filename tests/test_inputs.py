"""Data as the workflows take it, and what they say of it."""

import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import SMALL, run, striped_set, write_folders

import archc
from archc.data import Dataset, Split, sources
from archc.data.files import batch

TRAIN, TEST = striped_set(60, noise=120), striped_set(30, noise=120, seed=1)


def test_pairs_give_what_a_data_set_gives():
    expected = archc.experiment(SMALL, Dataset("set", Split(*TRAIN), test=Split(*TEST)))
    assert archc.experiment(SMALL, (TRAIN, TEST)).accuracy == expected.accuracy
    assert archc.sweep(SMALL, (TRAIN, TEST))[0].accuracy == expected.accuracy
    assert archc.evaluate(expected.model, TEST).accuracy == expected.accuracy
    assert archc.evaluate(expected.model, *TEST).accuracy == expected.accuracy
    assert (
        archc.explain(SMALL, (TRAIN, TEST)).flops
        == archc.explain(SMALL, (12, 14, 3), 3, images=60, test_images=30).flops
    )


def test_groups_of_a_pair_stay_together():
    evaluation = archc.experiment(SMALL, *TRAIN, groups=np.arange(60) // 6).evaluation
    assert (evaluation.scored_on, len(np.unique(evaluation.split.groups))) == ("cross-validation", 10)


def test_data_options_reach_the_files(tmp_path):
    write_folders(tmp_path / "train", ["a", "b"], 20)
    write_folders(tmp_path / "test", ["a", "b"], 6)
    (tmp_path / "test" / "a" / "cut.png").write_bytes(b"\x89PNG")
    model = archc.experiment(SMALL, tmp_path, size=8, resize="pad", skip_unreadable=True).model
    assert (model.input_shape, model.preprocessing.resize) == ((8, 8, 3), "pad")
    assert len(archc.evaluate(model, tmp_path, skip_unreadable=True).split) == 6
    assert archc.explain("fast", data=tmp_path, size=8).plan.problem.shape == (8, 8, 3)
    with pytest.raises(archc.SettingsError, match="pass it to load_data"):
        archc.experiment(SMALL, archc.load_data(tmp_path / "train"), size=8)


def test_a_pair_of_paths_or_pictures_is_read_as_their_folder_is(tmp_path):
    write_folders(tmp_path, ["a", "b"], 20, noise=200)
    paths = sorted(tmp_path.rglob("*.png"))
    labels, expected = [path.parent.name for path in paths], archc.experiment(SMALL, tmp_path, size=8)
    result = archc.experiment(SMALL, (paths, labels), size=8)
    assert result.evaluation.paths == expected.evaluation.paths
    assert result.auc == expected.auc
    scored = archc.evaluate(result.model, [path.read_bytes() for path in paths], labels)
    assert_array_equal(
        scored.predictions.probabilities, archc.evaluate(expected.model, tmp_path).predictions.probabilities
    )


def test_a_command_lists_its_data_once(tmp_path, monkeypatch):
    write_folders(tmp_path / "set", ["a", "b"], 20)
    (tmp_path / "report.html").write_text("an older one")
    spies = [Mock(wraps=sources.list_files), Mock(wraps=batch.read_header)]
    monkeypatch.setattr(sources, "list_files", spies[0])
    monkeypatch.setattr(batch, "read_header", spies[1])
    run("fit", SMALL, "--data", tmp_path / "set", "--report", tmp_path / "report.html")
    assert [spy.call_count for spy in spies] == [1, 20]


def test_a_fit_says_what_archc_data_says(tmp_path):
    write_folders(tmp_path / "train", ["a", "b\x1b"], 21)
    write_folders(tmp_path / "test", ["a", "b\x1b"], 6)
    for number in range(24):
        (tmp_path / "train" / "a" / f"cut{number:02}.png").write_bytes(b"\x89PNG")
    said, _ = run("data", tmp_path).stdout.split("\n\n")
    assert "21 images: a (11), b\\x1b (10)" in said
    assert (said.count("skipped "), "and 19 more" in said) == (5, True)
    fitted = run("fit", SMALL, "--data", tmp_path, "--skip-unreadable", "--json")
    assert fitted.stderr.startswith(said)
    assert json.loads(fitted.stdout)["scored_images"] == 6
    quiet = run("fit", SMALL, "--data", tmp_path, "--skip-unreadable", "--quiet").stderr
    assert quiet.startswith("skipped ")
    found = json.loads(run("data", tmp_path, "--json").stdout)
    assert (found["splits"]["test"]["images"], len(found["passed_over"])) == (6, 24)


def test_files_and_records_that_do_not_belong_get_a_message(tmp_path):
    result = archc.experiment(SMALL, [list(TRAIN), list(TEST)], memory=2e9)
    with pytest.raises(archc.DataError, match="takes paths, not an array"):
        archc.predict_files(result.model, TEST[0])
    other = archc.fit(SMALL, TRAIN[0], TRAIN[1] + 5)
    with pytest.raises(archc.SettingsError, match="of another model"):
        archc.write_report(tmp_path / "report.html", other, result.evaluation)


def test_every_command_takes_an_archive_and_the_layouts_flags(tmp_path):
    write_folders(tmp_path / "set" / "pictures", ["a", "b"], 24)
    names = sorted(path.relative_to(tmp_path / "set" / "pictures") for path in tmp_path.rglob("*.png"))
    (tmp_path / "set" / "list.csv").write_text("x,y\n" + "".join(f"{name},{name.parent}\n" for name in names))
    flags = "--path-column", "x", "--label-column", "y", "--group-by", r"(\d)\.png"
    data = "--data", shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "set"), *flags
    for command in (
        ["data"],
        ["fit", SMALL, "--out", tmp_path / "model"],
        ["eval", tmp_path / "model"],
        ["sweep", SMALL],
    ):
        assert "24 images in 10 groups" in run(*command, *data).output
    assert json.loads(run("explain", SMALL, *data, "--json").stdout)["images"] == 24

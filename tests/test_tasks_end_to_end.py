"""Every command, for numbers, labels and anomalies."""

import csv
import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import run
from task_data import LEADING, STRINGS, WRITERS

import archc
from archc.fitting.executor import Executor
from archc.results import anomaly_evaluation

GOOD_ENOUGH = {"number": ("r2", 0.8), "labels": ("mean_average_precision", 0.95), "anomaly": ("auroc", 0.9)}
COLUMNS = {
    "number": [f"{kind}_{name}" for name in ("upright", "level") for kind in ("value", "low", "high")],
    "labels": ["probability_upright", "probability_<b>level"],
    "anomaly": ["score", "anomalous"],
}


def facts_of(*arguments):
    return json.loads(run(*arguments, "--json").stdout, parse_constant=pytest.fail)


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.fixture(scope="module", params=list(STRINGS))
def case(request, tmp_path_factory):
    task, root = request.param, tmp_path_factory.mktemp(request.param)
    data, model = WRITERS[task](root / "data"), root / "model.archc"
    outputs = "--out", model, "--report", root / "fit.html", "--scores", root / "fit.csv"
    facts = facts_of("fit", STRINGS[task], "--data", data, "--task", task, *outputs)
    images = sorted((root / "data").glob("test/*/*.png" if task == "anomaly" else "images/0[0-3]*.png"))
    return SimpleNamespace(task=task, root=root, data=data, model=model, facts=facts, images=images)


def test_a_fit_learns_and_eval_agrees(case, tmp_path):
    key, least = GOOD_ENOUGH[case.task]
    assert (case.facts["task"], case.facts[key] > least, "accuracy" in case.facts) == (case.task, True, False)
    again = facts_of("eval", case.model, "--data", case.data, "--scores", tmp_path / "scores.csv")
    evaluation = archc.evaluate(archc.load(case.model), case.data)
    for name in evaluation.overall:
        assert again[name] == getattr(evaluation, name) == pytest.approx(case.facts[name], rel=0.02)
    for path, count in ((tmp_path / "scores.csv", len(case.images)), (case.root / "fit.csv", None)):
        rows = rows_of(path)
        assert list(rows[0])[-len(COLUMNS[case.task]) :] == COLUMNS[case.task]
        assert count in (None, len(rows))


def test_predictions_agree_in_every_form(case, tmp_path):
    records = facts_of("predict", case.model, *case.images, "--csv", tmp_path / "out.csv")
    rows, said = rows_of(tmp_path / "out.csv"), archc.load(case.model).predictions(case.images)
    lines = run("predict", case.model, *case.images).stdout.splitlines()
    assert [record["path"] for record in records] == [line.split()[0] for line in lines] == list(map(str, case.images))
    for n, (record, row, line) in enumerate(zip(records, rows, lines, strict=True)):
        if case.task == "number":
            assert record["value"]["level"] == float(row["value_level"]) == said.values[n, 1]
            assert record["interval"]["upright"] == [said.low[n, 0], said.high[n, 0]]
            assert float(re.search(r"level: ([\d.]+) \(", line)[1]) == pytest.approx(said.values[n, 1], abs=0.001)
        elif case.task == "labels":
            assert record["probabilities"]["upright"] == float(row["probability_upright"]) == said.probabilities[n, 0]
            assert (
                ("upright" in record["labels"])
                == ("upright" in row["labels"])
                == ("upright" in line)
                == said.present[n, 0]
            )
        else:
            assert record["score"] == float(row["score"]) == said.scores[n]
            assert record["anomalous"] == (row["anomalous"] == "true") == (" anomalous " in line) == said.anomalous[n]
            np.testing.assert_allclose(record["heat_map"], said.maps[n], atol=1e-4)


def test_the_report_is_one_inert_page(case, tmp_path):
    run("eval", case.model, "--data", case.data, "--report", tmp_path / "eval.html")
    for page in ((case.root / "fit.html").read_text("utf-8"), (tmp_path / "eval.html").read_text("utf-8")):
        titles = re.findall("<h2>(.*?)</h2>", page)
        assert (titles[:4], titles[-1]) == (["Data", "Score", "What to do next", "Curves"], "Network")
        assert not re.search(r"<script|<b>level|\bnan\b|None", re.sub('base64,[^"]*', "", page))
        assert ("heat map of" in page) == (case.task == "anomaly")


def test_notebooks_show_tables(case):
    result = archc.experiment(STRINGS[case.task], case.data, task=case.task)
    assert getattr(result, LEADING[case.task]) == case.facts[LEADING[case.task]]
    for record in (result, result.evaluation, archc.predict_files(result.model, case.images)):
        assert ("<table" in record._repr_html_(), "<b>" in record._repr_html_()) == (True, False)
        assert repr(record).startswith("<archc ")


def test_a_sweep_is_ranked_without_the_test_images_and_resumes(case, tmp_path, monkeypatch):
    pattern, key = STRINGS[case.task].replace("(3,8)", "(3,{2,8})"), LEADING[case.task]
    command = "sweep", pattern, "Km(99,8)", "--data", case.data, "--task", case.task, "--seeds", 2
    *rows, refused = facts_of(*command, "--csv", tmp_path / "rows.csv", "--plot", tmp_path / "plot.svg")
    assert (refused["task"], "99" in refused["error"], [row["runs"] for row in rows]) == (case.task, True, [2, 2])
    if case.task == "anomaly":
        assert [row["architecture"][:7] for row in rows] == ["Wk(3,2)", "Wk(3,8)"]
    else:
        assert rows[0]["validation_score"] >= rows[1]["validation_score"]
    written = rows_of(tmp_path / "rows.csv")
    assert [float(written[0][name]) for name in (key, f"{key}_spread")] == [rows[0][key], rows[0][f"{key}_spread"]]
    monkeypatch.setattr(Executor, "_fit_head", None)
    assert facts_of(*command) == [*rows, refused]
    assert "±" in run(*command).stdout


def test_explain_and_export(case, tmp_path):
    facts = facts_of("explain", STRINGS[case.task], "--data", case.data, "--task", case.task)
    assert (facts["task"], facts["architecture"]) == (case.task, case.facts["architecture"])
    assert "classes" not in run("explain", "--input", "24x28x3", "--task", case.task, "--plan").stdout
    session = pytest.importorskip("onnxruntime").InferenceSession
    said = run("export", case.model, tmp_path / "model.onnx").stderr
    assert all(output.name in said for output in session(tmp_path / "model.onnx").get_outputs())


def test_why_gives_a_page_and_the_same_answers(case, tmp_path):
    command = "predict", case.model, *case.images[:2]
    assert run(*command, "--why", tmp_path / "why.html").stdout == run(*command).stdout
    assert (tmp_path / "why.html").read_text("utf-8").count('alt="heat map of') == 2


def test_what_makes_no_sense_is_refused(case, tmp_path):
    fit = "fit", STRINGS[case.task], "--data", case.data, "--task", case.task
    commands = [
        (*fit, "--recall", "good=0.9"),
        (*fit, "--class-weight", "balanced"),
        ("audit", *fit[2:]),
        ("predict", case.model, case.images[0], "--top", 2),
        ("predict", case.model, case.images[0], "--why", tmp_path / "why.html", "--top", 2),
        ("eval", case.model, "--data", case.data, "--task", "classes"),
        ("shrink", case.model, "--max-size", "1kB", "--out", tmp_path / "new.archc"),
        ("update", case.model, "--add", case.data, "--out", tmp_path / "new.archc"),
        *([(*fit, "--false-alarm-rate", "1%")] if case.task != "anomaly" else []),
    ]
    for command in commands:
        with pytest.raises(archc.SettingsError, match=f"(is|task) {case.task}"):
            run(*command)


def test_several_label_columns_in_either_spelling(tmp_path):
    fit = "fit", "Km(3,8)-AP2", "--data", WRITERS["number"](tmp_path, 60, 0), "--task", "number"
    for columns in (("--label-column", "level", "--label-column", "upright"), ("--label-column", "level,upright")):
        assert [each["target"] for each in facts_of(*fit, *columns)["per_target"]] == ["level", "upright"]


def test_good_parts_alone_give_a_model_and_say_what_is_not_known(tmp_path):
    good = WRITERS["anomaly"](tmp_path / "parts") / "train" / "good"
    fit = "fit", STRINGS["anomaly"], "--data", good, "--task", "anomaly", "--false-alarm-rate", "1%"
    outputs = (
        "--report",
        tmp_path / "report.html",
        "--out",
        tmp_path / "model.archc",
        "--scores",
        tmp_path / "scores.csv",
    )
    text = run(*fit, *outputs).stdout
    assert re.search("AUROC +not measured", text)
    assert "takes 99 distinct good images, and the fit had 60" in text
    assert "Try it on some defects" in (tmp_path / "report.html").read_text("utf-8")
    facts = facts_of("eval", tmp_path / "model.archc", "--data", good)
    assert len(rows_of(tmp_path / "scores.csv")) == 60
    assert (facts["auroc"], facts["repeats_of_training_images"]) == (None, 60)


def test_defects_outside_a_test_split_rank_a_sweep(tmp_path):
    parts = WRITERS["anomaly"](tmp_path, 0) / "test"
    rows = archc.sweep(["AP1", STRINGS["anomaly"]], parts, task="anomaly")
    assert [row.architecture for row in rows] == [f"{STRINGS['anomaly']}-Nearest", "AP1-Nearest"]
    assert rows[0].validation_score == archc.experiment(STRINGS["anomaly"], parts, task="anomaly").auroc
    assert re.findall("<th>(test|validation)</th>", rows._repr_html_()) == ["validation"]


def test_the_masks_are_scored_once(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(anomaly_evaluation, "pixel_auroc", lambda *given: calls.append(given) or 0.5)
    facts = facts_of("fit", STRINGS["anomaly"], "--data", WRITERS["anomaly"](tmp_path, 10, 2))
    assert (facts["pixel_auroc"], len(calls)) == (0.5, 1)


def test_a_sample_may_be_smaller_than_the_derived_classes(tmp_path):
    assert len(archc.experiment("AP1", WRITERS["number"](tmp_path), train_limit=5).model.seen) == 5

import csv
import json

import numpy as np
import onnxruntime
import pytest
from pictures import run, stripes, write_folders
from PIL import Image
from sklearn import metrics

import archc
from archc.data import Split
from archc.heads.predictions import Predictions
from archc.results.evaluation import Evaluation

KERNEL = "Wk(3,8)-R2-AP1-Kernel(8)"


def evaluation_of(shares):
    random = np.random.default_rng(0)
    labels, classes = random.choice(len(shares), 200, p=shares), np.arange(len(shares))
    scores = np.round(random.normal(size=(200, len(shares))) + (labels[:, None] == classes))  # with many ties
    return Evaluation(Split(np.zeros((200, 1, 1, 1)), labels), Predictions.of(scores, classes), "test")


def test_auc_and_average_precision_are_scikit_learns():
    many = evaluation_of([0.2, 0.3, 0.5])
    truth, shares = np.eye(3)[many.split.labels], many.predictions.class_probabilities
    assert many.auc == pytest.approx(metrics.roc_auc_score(truth, shares))
    assert many.average_precision == pytest.approx(metrics.average_precision_score(truth, shares))
    two = evaluation_of([0.1, 0.9])
    truth, shares = two.split.labels == 0, two.predictions.class_probabilities[:, 0]
    assert two.positive_class == "0"
    assert two.auc == pytest.approx(metrics.roc_auc_score(truth, shares))
    assert two.average_precision == pytest.approx(metrics.average_precision_score(truth, shares))


def test_one_class_has_no_auc():
    two = evaluation_of([0.1, 0.9])
    facts = two.take(two.split.labels == 1).to_dict()
    assert (facts["auc"], facts["average_precision"]) == (None, None)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The folder of a fit with a threshold, and its JSON."""
    folder = tmp_path_factory.mktemp("fit")
    write_folders(folder / "set" / "train", ["bad", "good"], 160, noise=400)
    write_folders(folder / "set" / "test", ["bad", "good"], 80, noise=400, seed=1)
    outputs = "--out", folder / "model", "--scores", folder / "scores.csv"
    return folder, json.loads(
        run("fit", KERNEL, "--data", folder / "set", "--recall", "bad=95%", *outputs, "--json").stdout
    )


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_the_scores_are_those_that_set_the_threshold(fitted):
    folder, facts = fitted
    rows, (threshold,) = rows_of(folder / "scores.csv"), facts["thresholds"]
    assert [row["path"] for row in rows] == sorted(map(str, (folder / "set" / "train").rglob("*.png")))
    found = [row["label"] for row in rows if float(row["probability_bad"]) >= threshold["probability"]]
    assert found == [row["label"] for row in rows if row["predicted"] == "bad"]
    assert (found.count("bad") / 80, found.count("good")) == (threshold["recall"], threshold["false_alarms"])
    assert threshold["recall"] >= 0.95 > threshold["plain_recall"]


def test_predict_and_eval_keep_to_the_threshold(fitted):
    folder, facts = fitted
    answers = json.loads(run("predict", folder / "model", folder / "set" / "test", "--top", 2, "--json").stdout)
    assert any(answer["label"] == "bad" and answer["probability"] < 0.5 for answer in answers)
    text = run("eval", folder / "model", "--data", folder / "set", "--scores", folder / "test.csv").stdout
    assert [row["predicted"] for row in rows_of(folder / "test.csv")] == [answer["label"] for answer in answers]
    assert f"{facts['per_class'][0]['false_alarms']} false alarms in 40 other images" in text
    assert f"{facts['auc']:.4f}" in text


def test_a_blank_frame_is_marked_in_every_output(fitted, tmp_path):
    folder, _ = fitted
    Image.new("RGB", (14, 12)).save(tmp_path / "blank.png")
    command = "predict", folder / "model", tmp_path / "blank.png", folder / "set" / "test" / "bad" / "000.png"
    lines = run(*command, "--csv", tmp_path / "out.csv").stdout.splitlines()
    assert [line.endswith("unfamiliar") for line in lines] == [True, False]
    assert [row.popitem() for row in rows_of(tmp_path / "out.csv")] == [("unfamiliar", "true"), ("unfamiliar", "false")]
    assert [answer["unfamiliar"] for answer in json.loads(run(*command, "--json").stdout)] == [True, False]
    run("export", folder / "model", tmp_path / "model.onnx", "--unfamiliar")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert session.run(None, {"images": np.zeros((1, 12, 14, 3), np.float32)})[1].tolist() == [True]


@pytest.mark.parametrize("recall", ["bad", "bad=95", "bad=0", "=0.9", "bad=nan"])
def test_a_malformed_recall_is_refused(recall):
    assert "like defect=0.95" in run("fit", "--data", "sample", "--recall", recall, status=2).stderr


def test_scores_of_arrays_name_their_rows(tmp_path):
    labels = np.arange(60) % 2
    result = archc.experiment(KERNEL, stripes(labels), labels, train_limit=30, out_of_fold=True)
    archc.write_scores(tmp_path / "scores.csv", result)
    rows = rows_of(tmp_path / "scores.csv")
    assert [str(labels[int(row["path"])]) for row in rows] == [row["label"] for row in rows]
    assert int(rows[-1]["path"]) >= len(rows) == 30


def test_predict_says_why_beside_its_answers(fitted, tmp_path):
    command = "predict", fitted[0] / "model", fitted[0] / "set" / "test" / "bad" / "000.png", "--json"
    assert run(*command, "--why", tmp_path / "why.html").stdout == run(*command).stdout
    assert "train/" in (tmp_path / "why.html").read_text("utf-8")

"""Scores of training images while they are left out, and what is set on them: thresholds and learning curves."""

from contextlib import closing

import numpy as np
import pytest
from pictures import striped_set

import archc
from archc.data import Dataset, Split
from archc.heads import kernel
from archc.heads.thresholds import decided, thresholds_for
from archc.runtimes.local import LocalRuntime
from archc.support.settings import Settings
from archc.workflows.trial import Trial


def blobs(count, classes=2, seed=0, apart=1.5):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=count)
    return (random.normal(size=(count, 6)) + apart * np.eye(classes, 6)[labels]).reshape(count, 1, 1, 6), labels


def result_of(text, dataset, scored=False, class_weight="auto", **options):
    trial = Trial.of("", dataset, class_weight, LocalRuntime(None), Settings(), False, **options)
    with closing(trial):
        return (trial.run_without_test if scored else trial.run)(archc.parse(text))


@pytest.mark.parametrize(("text", "most_direct"), [("Kernel", 6000), ("Blend", 6000), ("Kernel", 0), ("Logit", 0)])
def test_out_of_fold_scores_have_not_seen_an_image_or_its_copy(text, most_direct, monkeypatch):
    monkeypatch.setattr(kernel, "MOST_DIRECT_POINTS", most_direct)
    noise, labels = np.random.default_rng(0).integers(0, 256, (100, 6, 6, 1), np.uint8), np.arange(200) % 2
    split = Split(np.tile(noise, (2, 1, 1, 1)), labels, np.arange(200).astype(str))
    own = result_of(text, Dataset("copies", split), out_of_fold=True).out_of_fold
    assert own.split.names.tolist() == split.names.tolist()
    assert own.accuracy < 0.65
    assert own.predictions.class_probabilities.sum(1) == pytest.approx(1)


@pytest.mark.parametrize("text", ["Kernel", "Logit", "C(1,2)-Logit", "Kernel(6,200)"])
def test_out_of_fold_scores_foretell_the_test_and_change_no_model(text):
    dataset = Dataset("blobs", Split(*blobs(500, 3)), test=Split(*blobs(2000, 3, seed=1)))
    plain, result = result_of(text, dataset), result_of(text, dataset, out_of_fold=True)
    assert plain.out_of_fold is None
    assert np.array_equal(plain.model.classifier.weights, result.model.classifier.weights)
    assert len(result.out_of_fold.split) == {"C(1,2)-Logit": 100, "Kernel(6,200)": 150}.get(text, 500)
    assert result.out_of_fold.accuracy == pytest.approx(result.accuracy, abs=0.09)
    assert result.out_of_fold.predictions.unfamiliar.mean() < 0.04


@pytest.mark.parametrize("text", ["Kernel", "Logit"])
def test_cross_validation_gives_the_out_of_fold_scores(text):
    result = result_of(text, Dataset("blobs", Split(*blobs(120))), scored=True, out_of_fold=True)
    assert (result.out_of_fold.accuracy, len(result.out_of_fold.predictions.novelty)) == (result.accuracy, 120)


def test_a_learning_curve_rises_to_the_out_of_fold_score():
    result = result_of("Wk(3,8)-R2-GP2-Kernel", Dataset("", Split(*striped_set(240, noise=200))), out_of_fold=True)
    first, *_, last = curve = result.learning_curve
    assert [point.images for point in curve] == [30, 60, 120, 240]
    assert first.accuracy < last.accuracy == result.out_of_fold.accuracy


@pytest.mark.parametrize("text", ["Kernel", "Logit", "C(1,2)-Logit"])
@pytest.mark.parametrize("wanted", [0.6, 0.97])
def test_a_wanted_recall_holds_on_unseen_images(text, wanted, tmp_path):
    archc.fit(text, *blobs(600), recall={"1": wanted}).save(tmp_path / "model")
    model, (images, labels) = archc.load(tmp_path / "model"), blobs(4000, seed=1)
    (threshold,), found = model.thresholds, model.predict(images) == 1
    assert threshold.recall >= wanted
    assert threshold.recall_interval[0] < found[labels == 1].mean() < threshold.recall_interval[1]
    assert found[labels == 0].mean() == pytest.approx(threshold.false_alarms / threshold.other_images, abs=0.15)
    assert np.array_equal(found, model.predict_proba(images)[:, 1] >= threshold.probability)
    assert model.assumptions()["thresholds"][0]["wanted"] == wanted


def test_the_reported_score_obeys_the_threshold():
    evaluation = result_of("Kernel", Dataset("", Split(*blobs(400))), scored=True, recall={0: 0.97}).evaluation
    assert [figures.recall > 0.93 for figures in evaluation.per_class] == [True, False]


def test_a_threshold_gives_up_no_recall_for_nothing():
    scores = np.column_stack([np.zeros(20), np.r_[np.arange(10) + 3, -np.arange(10) - 1]])
    (threshold,) = thresholds_for({1: 0.5}, scores, np.repeat([1, 0], 10), np.arange(20), np.arange(2))
    assert (threshold.recall, threshold.false_alarms) == (1, 0)
    assert threshold.probability == pytest.approx(1 / (1 + np.exp(-1)))


def test_several_recalls_at_once():
    points, labels = blobs(900, 3)
    given = points.reshape(900, 6)[:, :3], labels, np.arange(900), np.arange(3)
    answers = decided(given[0], np.arange(3), thresholds_for({0: 0.82, 2: 0.8}, *given))[0]
    assert (answers[labels == 0] == 0).mean() >= 0.82
    assert (answers[labels == 2] == 2).mean() >= 0.8
    with pytest.raises(archc.SettingsError, match="at once"):
        thresholds_for({0: 0.99, 2: 0.99}, *given)


@pytest.mark.parametrize(
    ("recall", "message"),
    [({7: 0.9}, "none of the classes"), ({1: 95}, "at most 1"), ({1: "x"}, "at most 1"), ({2: 0.9}, "too few")],
)
def test_a_recall_that_cannot_be_had(recall, message):
    images, labels = blobs(40)
    with pytest.raises(archc.SettingsError, match=message):
        archc.fit("Kernel", images, np.r_[2, labels[1:]], recall=recall)

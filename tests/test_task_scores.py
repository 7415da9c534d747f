"""The scores of numbers, labels and anomalies, against scikit-learn's. No model is fitted."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from sklearn import metrics

from archc.data import Split
from archc.display.scores import score_rows
from archc.heads.anomaly import AnomalyPredictions
from archc.heads.predictions import LabelPredictions, NumberPredictions
from archc.results.evaluations import evaluated
from archc.results.result import Result


def split_of(count, labels=None, shape=(8, 8), **columns):
    return Split(np.zeros((count, *shape, 1), np.uint8), np.zeros(count, int) if labels is None else labels, **columns)


def numbers(count=60, **columns):
    random = np.random.default_rng(0)
    truth = random.normal(size=(count, 2)) * (1, 50) + (0, 300)
    values = truth + random.normal(size=truth.shape) * (0.5, 10)
    reach = np.array([0.8, 5])
    said = NumberPredictions(values, values - reach, values + reach, np.array(["a", "b"]), np.array([0.2, 310]))
    return evaluated(split_of(count, targets=truth, **columns), said, "test")


def anomalies(labels, maps, masks=None, shape=(8, 8), **more):
    scores, split = maps.max((1, 2)), split_of(len(labels), np.array(labels), shape)
    if masks is not None:
        split = replace(split, masks=np.fromiter(masks, object))
    return evaluated(split, AnomalyPredictions(scores, scores > 1, maps, 1.0, 0.05), "test", **more)


def test_numbers():
    scored = numbers()
    truth, values, facts = scored.truth, scored.predictions.values, scored.to_dict()
    measures = {"mae": metrics.mean_absolute_error, "rmse": metrics.root_mean_squared_error, "r2": metrics.r2_score}
    for name, measure in measures.items():
        for key, answers in ((name, values), (f"baseline_{name}", np.tile([0.2, 310], (60, 1)))):
            assert facts[key] == pytest.approx(measure(truth, answers))
            each = measure(truth, answers, multioutput="raw_values")
            assert [target[key] for target in facts["per_target"]] == pytest.approx(each)
    assert facts["coverage"] == pytest.approx(np.mean(np.abs(values - truth) <= (0.8, 5)))
    expected = stats.ttest_1samp(np.abs(values - truth).mean(1), 0).confidence_interval()
    assert facts["mae_interval"] == pytest.approx(expected)


def test_copies_in_a_group_do_not_narrow_the_errors_interval():
    once = numbers(groups=np.arange(60))
    assert once.take(np.arange(60).repeat(4)).interval == pytest.approx(once.interval)


def test_one_image_has_an_error_but_no_r2():
    facts = json.loads(json.dumps(numbers(1).to_dict(), allow_nan=False))
    assert (facts["mae"] > 0, facts["r2"], facts["mae_interval"]) == (True, None, None)


def test_repeats_that_flatter_the_error_give_way():
    scored = numbers()
    seen = np.arange(60) < 30
    values = np.where(seen[:, None], scored.truth, scored.predictions.values)
    scored = replace(scored, predictions=replace(scored.predictions, values=values), repeats=seen)
    assert scored.to_dict()["mae_without_repeats"] == pytest.approx(2 * scored.mae)
    assert [name for name, _ in score_rows(scored)[:3]] == ["test MAE without repeats", "with repeats", "repeats"]


def test_runs_give_means_and_spreads():
    runs = [Result("x", task="number").scored(numbers(count)) for count in (30, 60)]
    mean, errors = Result.mean_of(runs), [run.mae for run in runs]
    assert (mean.mae, mean.mae_spread) == pytest.approx((np.mean(errors), np.std(errors, ddof=1)))
    assert Result("x").having(**json.loads(json.dumps(mean.to_dict()))) == mean
    assert "accuracy" not in mean.to_dict()


def test_labels_with_ties_and_one_that_no_image_has():
    random = np.random.default_rng(0)
    truth = random.random((80, 4)) < (0.5, 0.2, 0.05, 0)
    shares, limits = (0.3 * truth + 0.7 * random.random(truth.shape)).round(1), np.array([0.5, 0.6, 0.7, 0.65])
    said = LabelPredictions(shares, shares >= limits, np.array(list("abcd")), limits, truth.mean(0))
    facts = evaluated(split_of(80, targets=truth), said, "test").to_dict()
    known, given = truth[:, :3], said.present[:, :3]
    assert facts["mean_average_precision"] == pytest.approx(metrics.average_precision_score(known, shares[:, :3]))
    assert facts["baseline_mean_average_precision"] == pytest.approx(metrics.average_precision_score(known, 0 * known))
    assert facts["auc"] == pytest.approx(metrics.roc_auc_score(known, shares[:, :3]))
    assert list(facts["f1_by_label"].values()) == pytest.approx(metrics.f1_score(truth, said.present, average=None))
    assert facts["f1"] == pytest.approx(metrics.f1_score(known, given, average="macro"))
    assert facts["baseline_f1"] == pytest.approx(metrics.f1_score(known, np.ones_like(known), average="macro"))
    assert facts["micro_f1"] == pytest.approx(metrics.f1_score(truth, said.present, average="micro"))
    assert facts["exact_match"] == pytest.approx(metrics.accuracy_score(truth, said.present))


def test_anomalies_by_image_by_kind_and_by_pixel():
    random, labels = np.random.default_rng(0), np.array(["good", "dent", "good", "crack"] * 10)
    cells = (random.random((40, 6, 5)) < 0.1) & (labels != "good")[:, None, None]
    maps, masks = (random.random(cells.shape) * 1.003 + 0.2 * cells).astype(np.float32), cells.repeat(7, 1).repeat(9, 2)
    maps[3, 0, 0] = 1e5
    has_mask = (labels != "good") & (np.arange(40) != 1)
    facts = anomalies(
        labels, maps, [mask if has else None for mask, has in zip(masks, has_mask, strict=True)]
    ).to_dict()
    scores = maps.max((1, 2))
    assert facts["auroc"] == pytest.approx(metrics.roc_auc_score(labels != "good", scores))
    assert facts["auroc_interval"][0] < facts["auroc"] < facts["auroc_interval"][1]
    assert facts["false_alarms"] == (scores[labels == "good"] > 1).sum()
    for kind in facts["per_defect"]:
        own, rows = labels == kind["label"], np.isin(labels, ["good", kind["label"]])
        assert kind["recall"] == np.mean(scores[own] > 1)
        assert kind["auroc"] == pytest.approx(metrics.roc_auc_score(own[rows], scores[rows]))
    rows = np.arange(40) != 1  # a defect without a mask says nothing about pixels
    spread = np.array([Image.fromarray(heat).resize((45, 42), Image.Resampling.BILINEAR) for heat in maps[rows]])
    assert facts["pixel_auroc"] == pytest.approx(metrics.roc_auc_score(masks[rows].ravel(), spread.ravel()), abs=1e-4)


@pytest.mark.parametrize(
    ("resize", "cells"), [("stretch", np.s_[:4, 12:16]), ("pad", np.s_[8:10, 12:16]), ("crop", np.s_[:4, 8:16])]
)
def test_masks_follow_the_resize_mode(resize, cells):
    mask, maps = np.zeros((160, 320), bool), np.zeros((1, 32, 32), np.float32)
    mask[:20, 120:160], maps[0][cells] = True, 2
    found = {
        mode: anomalies(["dent"], maps, [mask], (64, 64), resize=mode).pixel_auroc
        for mode in ("stretch", "pad", "crop")
    }
    assert found.pop(resize) > 0.9995 > max(found.values())


def test_a_perfect_auroc_of_few_images_keeps_some_doubt():
    scored = anomalies(["good"] * 5 + ["dent"] * 5, np.linspace(0, 2, 10, dtype=np.float32).reshape(10, 1, 1))
    assert (scored.auroc, 0.6 < scored.interval[0] < 0.85, scored.interval[1]) == (1, True, 1)


@pytest.mark.parametrize(
    ("label", "known", "unknown"), [("good", "false_alarm_share", "recall"), ("dent", "recall", "false_alarm_share")]
)
def test_one_kind_of_image_says_what_was_not_measured(label, known, unknown):
    scored = anomalies([label] * 4, np.array([0, 0, 0, 2], np.float32).reshape(4, 1, 1))
    facts = scored.to_dict()
    assert (facts["auroc"], facts["pixel_auroc"], facts[known], facts[unknown]) == (None, None, 0.25, None)
    assert score_rows(scored)[0][1].startswith("not measured: it needs")

"""The figures that a fit reports, and the splits that they come from where the data has no test images."""

import numpy as np
import pytest
from pictures import SMALL, striped_set
from scipy.stats import binomtest
from sklearn import metrics

import archc
from archc.data import Dataset, Split
from archc.data.grouping import grouped
from archc.data.images import scan
from archc.data.outer_folds import outer_folds
from archc.fitting.executor import Executor
from archc.heads.predictions import Predictions
from archc.results.evaluation import Evaluation


def evaluation(labels, predicted, probabilities=None):
    probabilities = np.ones(len(labels)) if probabilities is None else np.array(probabilities)
    split = Split(np.zeros((len(labels), 1, 1, 1)), np.array(labels))
    return Evaluation(split, Predictions(np.array(predicted), probabilities), "test")


def test_figures_match_scikit_learn():
    labels, predicted = np.random.default_rng(0).choice(12, (2, 300), p=np.arange(1, 13) / 78)
    figures = evaluation(labels, predicted)
    assert figures.accuracy == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert figures.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(labels, predicted))
    assert (figures.confusion == metrics.confusion_matrix(labels, predicted)).all()
    expected = np.transpose(metrics.precision_recall_fscore_support(labels, predicted))
    assert np.array([(c.precision, c.recall, c.f1, c.images) for c in figures.per_class]) == pytest.approx(expected)


@pytest.mark.parametrize("right", [0, 13, 20])
def test_the_interval_is_wilsons(right):
    figures = evaluation([1] * 20, [1] * right + [0] * (20 - right))
    assert figures.interval == pytest.approx(binomtest(right, 20).proportion_ci(method="wilson"))


def test_classes_that_one_side_lacks():
    figures = evaluation(["1", "1", "new", "new"], [1, 2, 1, 1], [0.9, 0.6, 0.8, 0.7])
    assert figures.per_class == [("1", 2, 0.5, 1 / 3, 0.4), ("new", 2, 0, None, 0), ("2", 0, None, 0, 0)]
    assert (figures.accuracy, figures.balanced_accuracy, figures.mistakes.tolist()) == (0.25, 0.25, [2, 3, 1])


@pytest.mark.parametrize(("count", "fits", "scored"), [(120, 5, 120), (1200, 1, 240)])
def test_duplicates_and_groups_stay_on_one_side(count, fits, scored):
    images, labels = striped_set(count // 2, 2, shape=(4, 4, 1))
    groups = np.concatenate([np.arange(count // 2) // 4 * 2 + labels, count + np.arange(count // 2)])
    whole = Split(np.concatenate([images, images]), np.tile(labels, 2), names=groups, groups=groups)
    parts = outer_folds(grouped([whole, Split(images, labels)], scan, 1), seed=0)
    assert (len(parts), sum(len(part.scored) for part in parts)) == (fits, scored)
    for (train, validation), rows in parts:
        seen = {image.tobytes() for split in (train, validation) for image in split.images[:]}
        assert not seen & {image.tobytes() for image in whole.images[rows]}
        assert not set(train.names) & set(groups[rows])
        assert labels[rows % len(labels)].mean() == pytest.approx(0.5, abs=0.1)


def test_copies_do_not_flatter_the_score():
    random = np.random.default_rng(0)
    noise, labels = random.integers(0, 256, (60, 6, 6, 1), np.uint8), np.arange(60) % 2
    result = archc.experiment("Ridge", Dataset("copies", Split(np.tile(noise, (3, 1, 1, 1)), np.tile(labels, 3))))
    assert result.accuracy < 0.7


@pytest.mark.parametrize(("count", "scored_on", "scored"), [(45, "cross-validation", 45), (1005, "held-out", 201)])
def test_without_a_test_split_the_model_is_fitted_on_everything(count, scored_on, scored):
    images, labels = striped_set(count)
    result = archc.experiment(SMALL, Dataset("stripes", Split(images, labels)))
    facts = result.to_dict()
    assert (facts["accuracy"], facts["scored_on"], facts["scored_images"]) == (1, scored_on, scored)
    whole = archc.fit(SMALL, images, labels)
    np.testing.assert_array_equal(result.model.predict_proba(images[:9]), whole.predict_proba(images[:9]))


@pytest.mark.parametrize("class_weight", ["none", "balanced"])
@pytest.mark.parametrize(
    ("count", "text"), [(200, "Wk(3,8)-R2-GP2 + Cut(1,8)-R2-AP1 + Tap-Blend"), (1100, "Shift-Kernel")]
)
def test_a_kernel_is_cross_validated_on_features_computed_once(count, text, class_weight, monkeypatch):
    passes, full_pass = [], Executor._full_pass
    monkeypatch.setattr(Executor, "_full_pass", lambda *given: passes.append(1) or full_pass(*given))
    images, labels = striped_set(count, 2, noise=60)
    order = np.random.default_rng(0).permutation(count)
    real, shuffled = (
        archc.experiment(text, Dataset("stripes", Split(images, each)), class_weight=class_weight)
        for each in (labels, labels[order])
    )
    assert len(passes) == 2
    assert real.accuracy > 0.75
    assert shuffled.accuracy_interval[0] < 0.5  # nothing that it chose has seen the labels that score it
    whole = archc.fit(text, images, labels, class_weight=class_weight)
    np.testing.assert_array_equal(real.model.predict_proba(images[:9]), whole.predict_proba(images[:9]))


@pytest.mark.parametrize(("images", "scored"), [(2, None), (3, 2)])
def test_too_few_images_to_leave_each_out(images, scored):
    result = archc.experiment(SMALL, Dataset("few", Split(*striped_set(images, 2))))
    assert result.to_dict().get("scored_images") == scored
    assert result.model.classes.tolist() == [0, 1]

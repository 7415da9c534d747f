from functools import partial

import numpy as np
import pytest
from scipy import optimize

from archc.results.audit import suspects
from archc.solvers import label_noise
from archc.solvers.calibration import softmax
from archc.solvers.label_noise import doubts_of, kernel_doubts, neighbourhoods
from archc.solvers.outliers import oddness


def swapped(truth, count):
    return np.where(np.arange(len(truth)) < count, (truth + 1 + np.arange(len(truth)) % 2) % 3, truth)


def clusters(count):
    truth = np.arange(count) % 3
    points = np.eye(3, 12)[truth] + np.random.default_rng(0).normal(0, 0.15, (count, 12))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float16), truth


@pytest.mark.parametrize("count", [0, 400])
def test_doubts_are_those_of_the_model_that_made_the_labels(count):
    random = np.random.default_rng(0)
    scores = random.normal(0, 1, (4000, 3))
    shares = softmax(6 * scores + [0, 1, -1])
    labels = swapped((shares.cumsum(1) < random.random((4000, 1))).sum(1), count)
    own, rate = shares[np.arange(4000), labels], max(count / 4000, 1e-3)
    expected = rate / 2 * (1 - own) / (rate / 2 * (1 - own) + (1 - rate) * own)
    assert np.abs(doubts_of(scores, labels).probabilities - expected).mean() < 0.01


def test_the_gradient_is_that_of_the_loss():
    points, truth = clusters(60)
    loss = partial(label_noise._loss, scores=points[:, :3].astype(float), labels=swapped(truth, 6))
    assert optimize.check_grad(lambda x: loss(x)[0], lambda x: loss(x)[1], [1, -2, 0.3, 0, -0.2]) < 1e-4


def test_where_classes_lie_far_apart_every_disagreement_is_a_wrong_label():
    truth = np.arange(150) % 3
    assert (doubts_of(np.eye(3)[truth], swapped(truth, 4)).log_odds > 0).tolist() == [True] * 4 + [False] * 146


@pytest.mark.parametrize("most", [300, 80])
def test_swapped_labels_come_first_with_their_true_class(monkeypatch, most):
    monkeypatch.setattr(label_noise, "MOST_AT_ONCE", most)
    points, truth = clusters(300)
    parts = list(neighbourhoods(points))
    assert (sorted(np.concatenate(parts)), max(map(len, parts)) <= most) == (list(range(300)), True)
    doubts = kernel_doubts(points, 12, 1.0, swapped(truth, 15), np.arange(300))
    assert sorted(doubts.suspects[:15]) == list(range(15))
    assert doubts.rivals[:15].tolist() == truth[:15].tolist()


def test_copies_do_not_vouch_for_each_other():
    points, truth = clusters(90)
    rows = np.r_[np.arange(90), np.zeros(6, int)]
    doubts = kernel_doubts(points[rows], 12, 4.0, swapped(truth, 1)[rows], rows)
    assert sorted(doubts.suspects[:7]) == [0, *range(90, 96)]


def test_suspects_from_probabilities():
    points, truth = clusters(90)
    classes = np.array(["a", "b", "c"])
    rows, suggested, chances = suspects(classes[swapped(truth, 3)], softmax(9 * points[:, :3].astype(float)), classes)
    assert (dict(zip(rows.tolist(), suggested, strict=True)), chances.min() > 0.5) == ({0: "a", 1: "b", 2: "c"}, True)


def test_outliers_that_resemble_each_other_are_found():
    points = np.random.default_rng(0).normal(0, 1, (5000, 20))
    points[:5] = 4 + points[:5] / 10
    points[5:40] = -4
    groups = np.r_[np.arange(5), np.full(35, 5), np.arange(6, 4966)]
    assert set(range(40)) == set(np.argsort(-oddness(points, groups))[:40])
    assert 40 <= (oddness(points, groups) > 1).sum() < 100

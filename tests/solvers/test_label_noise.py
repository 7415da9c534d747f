import numpy as np
import pytest
from scipy import optimize

from archc.results.audit import suspects
from archc.solvers import label_noise
from archc.solvers.calibration import softmax
from archc.solvers.label_noise import doubts_of, kernel_doubts, neighbourhoods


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


def test_the_gradient_is_that_of_the_loss(monkeypatch):
    minimize, errors = optimize.minimize, []

    def checking(loss, start, **options):
        errors.append(optimize.check_grad(lambda x: loss(x)[0], lambda x: loss(x)[1], start + 0.3))
        return minimize(loss, start, **options)

    monkeypatch.setattr(optimize, "minimize", checking)
    points, truth = clusters(60)
    doubts_of(points[:, :3], swapped(truth, 6))
    assert errors[0] < 1e-4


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

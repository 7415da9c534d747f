import numpy as np
import pytest
import reference
from scipy import optimize, special

import archc
from archc.solvers import direct_ridge, kernel_ridge, novelty
from archc.solvers.axes import principal_axes
from archc.solvers.blending import Blending
from archc.solvers.calibration import judge
from archc.solvers.kernel_ridge import KernelMatrix, KernelRidge
from archc.solvers.leave_out import LeaveOut
from archc.solvers.search import least_on_log_scale


def blobs(count, seed=0):
    """Overlapping classes, as 1×1 maps whose features differ in scale."""
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=count)
    points = random.normal(size=(count, 6)) + 1.2 * np.eye(3, 6)[labels]
    return (points * [1, 2, 3, 1, 2, 3] + 5).reshape(count, 1, 1, 6), labels


@pytest.mark.parametrize("name", ["Logit", "Ridge"])
def test_linear_classifiers_minimise_their_objective(name):
    images, labels = blobs(400)
    model = archc.fit(name, images, labels)
    x, truth = images.reshape(400, 6), np.eye(3)[labels]
    x = np.column_stack([(x - x.mean(0)) / x.std(0), np.ones(400)])

    def objective(flat):
        scores = x @ flat.reshape(7, 3)
        loss = (
            -(truth * special.log_softmax(scores, 1)).sum() if name == "Logit" else np.square(scores - truth).sum() / 2
        )
        return loss + model.choice.penalty / 2 * np.square(flat[:18]).sum()

    best = optimize.minimize(objective, np.zeros(21)).x.reshape(7, 3)
    assert abs(model.predict_proba(images) - special.softmax(model.choice.sharpness * x @ best, 1)).max() < 0.02


@pytest.mark.parametrize(("bank", "shared"), [("C", True), ("C_PCAW", True), ("C_PCA", False), ("Rand", False)])
def test_the_features_of_whitened_filters_share_one_scale(bank, shared):
    images, labels = reference.stripes(200)
    model = archc.fit(f"{bank}(3,6)-R2-AP2-Ridge", images, labels)
    x = model.transform(images).reshape(200, -1).astype(float)
    x = (x - x.mean(0)) / np.sqrt(x.var(0).mean() if shared else x.var(0) + 4e-4 * x.var(0).mean())
    weights = np.linalg.solve(x.T @ x + model.choice.penalty * np.eye(48), x.T @ np.eye(3)[labels])
    scores = (model.transform(images).reshape(200, -1) - model.classifier.mean) @ model.classifier.weights
    assert reference.error(scores / model.choice.sharpness, x @ weights) < 0.01


def test_wide_branches_are_fitted_apart_and_averaged():
    (images, labels), branches = reference.stripes(200, (18, 18, 4)), ("R", "MP(2,1)")
    model = archc.fit(" + ".join(branches) + "-Ridge", images, labels)
    first, truth, scores = 18 * 18 * 4, np.eye(3)[labels], []
    for x in np.split(model.transform(images).astype(float), [first], 1):
        x = (x - x.mean(0)) / x.std(0)
        gram = x @ x.T
        scores.append(gram @ np.linalg.solve(gram + model.choice.penalty * np.eye(200), truth - truth.mean(0)))
    actual = model.classifier.scores(model.transform(images), 32) / model.choice.sharpness
    assert abs(actual - np.mean(scores, 0) - truth.mean(0)).max() < 0.03


@pytest.mark.parametrize("name", ["Logit", "Ridge", "Kernel"])
def test_probabilities_are_calibrated(name):
    model, (images, labels) = archc.fit(name, *blobs(1000), validation=blobs(3000, seed=2)), blobs(4000, seed=1)
    assert model.predict_proba(images).max(1).mean() == pytest.approx(model.score(images, labels), abs=0.03)
    assert model.score(images, labels) > 0.64


@pytest.mark.parametrize(("kept", "spills", "classes"), [(1, False, 3), (0.5, True, 40), (0, False, 4)])
def test_kernel_ridge_is_exact_wherever_its_blocks_are(kept, spills, classes, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "KERNEL_BLOCK", 64)
    random = np.random.default_rng(0)
    points, targets = random.normal(size=(200, 9)), random.normal(size=(200, classes)).astype(np.float32)
    points = (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float16)
    even, odd = points[:, :6].astype(float), points[:, 6:].astype(float)
    matrix = np.exp(2 * (even @ even.T - 1)) * np.cosh(2 * odd @ odd.T)

    def solutions(*storage):
        ridge = KernelRidge(KernelMatrix(points, 6, 2, *storage), targets, 0.1, lambda _: None)
        return [ridge.solve(count, 1e-4).copy() for count in (150, 200)]

    part, whole = solutions(kept, spills, 2)
    assert reference.error(part[:150], np.linalg.solve(matrix[:150, :150] + 0.1 * np.eye(150), targets[:150])) < 5e-3
    assert not part[150:].any()
    assert reference.error(whole, np.linalg.solve(matrix + 0.1 * np.eye(200), targets)) < 5e-3
    assert np.array_equal(whole, solutions(1, False, 1)[1])


def test_what_a_mirror_negates_weighs_less_in_the_kernel():
    images = np.random.default_rng(0).normal(size=(400, 1, 2, 3))  # whose sums and differences vary alike
    embedding = archc.fit("Flip-Kernel(6)", images, np.arange(400) % 2).classifier.embedding
    assert np.linalg.norm(*embedding.odd) / np.linalg.norm(*embedding.even) == pytest.approx(0.6, rel=0.05)


def test_bounded_centres_do_better_than_as_many_images():
    digits, text = archc.load_data("sample"), "Wk(5,8)-R2-GP2-Kernel(32,300)"
    bounded = [archc.experiment(text, digits, seed=seed) for seed in range(4)]
    as_many = [archc.experiment(text, digits, seed=seed, train_limit=300) for seed in range(4)]
    assert len(bounded[0].model.classifier.centres) == 300
    assert sum(result.accuracy for result in bounded) > sum(result.accuracy for result in as_many)


@pytest.mark.parametrize("shape", [(300, 20), (20, 300), (400, 300)])
def test_principal_axes(shape):
    random = np.random.default_rng(0)
    sample = (random.normal(size=shape) * 0.8 ** np.arange(shape[1])).astype(np.float32)
    variances, axes = principal_axes(sample, 16)
    assert np.allclose(variances[:6], np.linalg.eigvalsh(sample.T @ sample / len(sample))[:-7:-1], rtol=0.02)
    assert np.allclose(axes.T @ axes, np.eye(16), atol=1e-2)


def test_judge_recovers_the_temperature():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(20_000, 4))
    score = judge(logits / 5, (logits + random.gumbel(size=logits.shape)).argmax(1))
    assert score.sharpness == pytest.approx(5, rel=0.03)


@pytest.mark.parametrize("best", [0.01, 0.8, 1.3, 90])
def test_search_finds_a_parabola_s_vertex(best):
    assert least_on_log_scale(lambda x: 1 + np.log(x / best) ** 2, 1, 4, 7) == pytest.approx(best)


def test_leaving_groups_out_needs_no_further_fit():
    random, groups = np.random.default_rng(0), np.r_[np.arange(20), np.arange(20) % 4]
    points, moved, targets = random.normal(size=(3, 40, 3))
    matrix, others = (np.exp(-np.square(a[:, None] - points).sum(2) / 4) for a in (points, moved))
    fit = LeaveOut(matrix, targets, 0.1, groups)
    for group in range(20):
        out, rest = groups == group, groups != group
        weights = np.linalg.solve(matrix[rest][:, rest] + 0.1 * np.eye(rest.sum()), targets[rest])
        assert np.allclose(fit.outputs[out], matrix[out][:, rest] @ weights)
        assert np.allclose(fit.outputs_at(others)[out], others[out][:, rest] @ weights)


@pytest.mark.parametrize("even", [6, 9])
def test_the_gradient_of_the_leave_one_out_loss_by_the_blocks_weights(even):
    random, groups = np.random.default_rng(0), np.r_[np.arange(20), np.arange(20) % 8]
    points, targets = random.normal(size=(40, 9)).astype("f4"), random.normal(size=(40, 2)).astype("f4")
    blending, weights = Blending(points, even, np.arange(9) % 3, 3, targets, groups), np.array([0.2, 0.3, 0.5])

    def loss(change):
        return np.square(blending.fit(weights * np.exp(change), 1.5, 0.3).outputs - targets).sum() / 2

    expected = [(loss(step) - loss(-step)) / 0.04 for step in 0.02 * np.eye(3)]
    assert blending.gradient(weights, 1.5, 0.3, lambda outputs: outputs - targets) == pytest.approx(expected, abs=0.02)


def test_direct_and_iterative_solutions_with_a_penalty_for_each_point(monkeypatch):
    monkeypatch.setattr(direct_ridge, "_BLOCK", 32)
    random, groups = np.random.default_rng(0), np.r_[np.arange(50), np.arange(30) % 6]
    points, targets = random.normal(size=(80, 9)), random.normal(size=(80, 2)).astype(np.float32)
    points = (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float16)
    even, odd, penalties = points[:, :6].astype(float), points[:, 6:].astype(float), 10 ** random.uniform(-1, 2, 80)
    matrix = np.exp(2 * (even @ even.T - 1)) * np.cosh(2 * odd @ odd.T)

    def solution(rows):
        return np.linalg.solve((matrix + np.diag(penalties))[np.ix_(rows, rows)], targets[rows])

    direct = direct_ridge.DirectRidge(points, 6, 2, targets, penalties, 2)
    for ridge in (direct, KernelRidge(KernelMatrix(points, 6, 2, 1, False, 1), targets, penalties, lambda _: None)):
        ridge.solve(60, 1e-4)
        assert reference.error(ridge.later_outputs, matrix[60:, :60] @ solution(np.arange(60))) < 5e-3
        assert reference.error(ridge.solve(80, 1e-4), solution(np.arange(80))) < 5e-3
    expected = [matrix[row, groups != group] @ solution(groups != group) for row, group in enumerate(groups)]
    extended = direct_ridge.ExtendedRidge(direct.inverse_root[:37, :37], points, 6, 2, targets, penalties, 2)
    for ridge in (direct, extended):
        assert reference.error(ridge.outputs_without(groups, np.ones(80, bool)), np.array(expected)) < 5e-3


def test_left_out_distances_are_those_from_the_other_groups():
    points, groups = np.random.default_rng(0).normal(size=(30, 5)) / 2, np.r_[np.arange(20), np.arange(10) % 3]
    matrix = np.exp(-novelty.RATE * np.square(points[:, None] - points).sum(2))
    explained = [
        np.square(matrix[row, groups != group] @ novelty.inverse_root(points[groups != group])).sum()
        for row, group in enumerate(groups)
    ]
    assert novelty.left_out_distances(points, groups) == pytest.approx(-np.log(explained))

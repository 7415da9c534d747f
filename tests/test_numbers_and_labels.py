import io

import numpy as np
import onnxruntime
import pytest
from sklearn import metrics
from spots import COLOURS, spots

import archc
from archc.errors import SettingsError
from archc.heads import kernel
from archc.model.heat_maps import heat_maps
from archc.solvers.figures import average_precisions, r2
from archc.solvers.stacking import fit_bumps

FEATURES = "Wk(3,8)-R2-GP3 + GP4"
KERNEL = f"{FEATURES}-Kernel"
IMAGES, NUMBERS, MARKS = spots(400)
NEW, NEW_NUMBERS, NEW_MARKS = spots(1000, seed=1)


def coverage(predictions, truth):
    return ((predictions.low <= truth) & (truth <= predictions.high)).mean(0)


def exported(model, folder, **options):
    model.export(folder / "model.onnx", **options)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {"images": NEW[:50].astype("f4")}), strict=True))


def reloaded(model):
    model.save(file := io.BytesIO())
    return archc.load(file.getvalue())


@pytest.mark.parametrize(
    "text",
    [KERNEL, f"{FEATURES}-Blend", FEATURES, f"{FEATURES}-Ridge", f"{KERNEL}(32,200)", f"{FEATURES}-C(1,3)-R2-Kernel"],
)
def test_every_word_learns_both_tasks(text):
    model = archc.fit(text, IMAGES, NUMBERS)
    assert model.task == "number" and model.score(NEW, NEW_NUMBERS) > 0.7
    assert model.choice.validation_score == pytest.approx(model.score(NEW, NEW_NUMBERS), abs=0.1)
    assert coverage(model.predictions(NEW), NEW_NUMBERS) == pytest.approx(0.9, abs=0.07)
    model = archc.fit(text, IMAGES, MARKS, task="labels")
    assert model.score(NEW, NEW_MARKS) > 0.9
    assert metrics.f1_score(NEW_MARKS, model.predict(NEW), average="macro") > 0.85
    assert model.predict_proba(NEW).mean(0) == pytest.approx(NEW_MARKS.mean(0), abs=0.04)


def test_the_iterative_solver_gives_what_the_direct_one_does(monkeypatch):
    direct = archc.fit(KERNEL, IMAGES, NUMBERS).predictions(NEW)
    monkeypatch.setattr(kernel, "MOST_DIRECT_POINTS", 0)
    iterative = archc.fit(KERNEL, IMAGES, NUMBERS).predictions(NEW)
    assert r2(iterative.values, direct.values).min() > 0.99
    assert coverage(iterative, NEW_NUMBERS) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9 + 0.5), (1e-25, 0), (1e25, 0)])
def test_targets_may_have_any_scale_and_offset(scale, offset, tmp_path):
    plain = archc.fit(KERNEL, IMAGES[:150], NUMBERS[:150, 0])
    model = reloaded(archc.fit(KERNEL, IMAGES[:150], NUMBERS[:150, 0] * scale + offset, task="number"))
    said, outputs = model.predictions(NEW[:50]), exported(model, tmp_path)
    assert (model.predict(NEW[:50]) - offset) / scale == pytest.approx(plain.predict(NEW[:50]), abs=0.01)
    assert model.score(NEW, NEW_NUMBERS[:, 0] * scale + offset) == pytest.approx(
        plain.score(NEW, NEW_NUMBERS[:, 0]), 0.01
    )
    for name, expected in (("value", said.values), ("low", said.low), ("high", said.high)):
        assert (outputs[name] - expected) / scale == pytest.approx(0, abs=1e-3)


def test_intervals_follow_the_value_and_stay_possible():
    random = np.random.default_rng(0)
    images, numbers, _ = spots(1000, seed=2)
    train, test = (np.maximum(own[:, 1] - 5, 0) * random.lognormal(0, 0.3, 1000) for own in (numbers, NEW_NUMBERS))
    said = archc.fit(KERNEL, images, train).predictions(NEW)
    assert said.low.min() == 0 and (said.low <= said.values).all() and (said.values <= said.high).all()
    large, widths = said.values[:, 0] > 3, said.high - said.low
    assert widths[large].mean() > 2 * widths[~large].mean()
    for part in (large, ~large):
        assert coverage(said.take(part), test[part, None]) == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize("parts_tell", [True, False])
def test_the_second_regression_finds_only_what_is_there(parts_tell):
    random = np.random.default_rng(0)
    scores, groups = np.repeat(random.normal(size=(600, 3)), 3, 0), np.arange(1800) // 3
    hidden = parts_tell * np.abs(scores[:, 1])
    truth = scores[:, 0] + hidden + random.normal(0, 0.2, 600)[groups]
    values = fit_bumps(scores, truth, groups, np.ones(1800))[-1]
    assert 0.19 < (truth - values).std() < (0.35 if parts_tell else 0.21)


def test_intervals_hold_with_fewer_images_than_axes():
    model = archc.fit("best", IMAGES[:120], NUMBERS[:120])
    assert coverage(model.predictions(NEW), NEW_NUMBERS).mean() > 0.83


def test_repeats_do_not_narrow_the_intervals():
    random = np.random.default_rng(0)
    train, test = (own[:, 0] + random.normal(0, 1, len(own)) for own in (NUMBERS, NEW_NUMBERS))
    model = archc.fit(KERNEL, np.tile(IMAGES, (2, 1, 1, 1)), np.tile(train, 2))
    assert coverage(model.predictions(NEW), test[:, None]) == pytest.approx(0.9, abs=0.05)


def test_a_constant_target_among_others_is_answered_exactly(tmp_path):
    model = archc.fit(KERNEL, IMAGES[:100], np.column_stack([NUMBERS[:100, 0], np.full(100, 0.1)]))
    said = reloaded(model).predictions(NEW[:5])
    assert {*said.values[:, 1], *said.low[:, 1], *said.high[:, 1]} == {0.1}
    assert exported(model, tmp_path)["value"][:, 1] == pytest.approx(0.1)


def test_labels_that_are_rare_or_never_change(tmp_path):
    odd = np.column_stack([np.ones(400), np.zeros(400), np.arange(400) == 7, np.arange(400) % 100 == 0])
    model = reloaded(archc.fit(KERNEL, IMAGES, np.hstack([MARKS, odd]), task="labels"))
    said, outputs = model.predictions(NEW), exported(model, tmp_path, unfamiliar=True)
    assert said.present[:, 3].all() and not said.present[:, 4].any() and said.present[:, 5:].mean() < 0.01
    assert average_precisions(said.probabilities[:, :3], NEW_MARKS).min() > 0.9
    assert outputs["probabilities"] == pytest.approx(said.probabilities[:50], abs=1e-3)
    assert np.array_equal(outputs["present"], said.present[:50])
    assert np.array_equal(outputs["unfamiliar"], said.unfamiliar[:50])


def test_labels_by_name():
    lists = [[name for name, mark in zip(COLOURS, row, strict=True) if mark] for row in MARKS]
    model = archc.fit(KERNEL, IMAGES, lists)
    assert model.target_names == sorted(COLOURS) and model.score(IMAGES, lists) > 0.95
    assert np.mean([set(a) == set(b) for a, b in zip(model.predictions(IMAGES).labels, lists, strict=True)]) > 0.9


@pytest.mark.parametrize("text", [KERNEL, FEATURES, f"{FEATURES}-Blend", "C(3,2)-R2-AP2", "fast"])
@pytest.mark.parametrize("count", [2, 3, 8])
def test_a_handful_of_images(text, count):
    for task, targets in (("number", NUMBERS[:count]), ("labels", np.eye(count, 3))):
        said = reloaded(archc.fit(text, IMAGES[:count], targets, task=task)).predictions(NEW[:9])
        assert np.isfinite(said.answers).all() and said.answers.shape == (9, targets.shape[1])


@pytest.mark.parametrize("text", [KERNEL, FEATURES])
def test_sample_weights(text):
    trusted = np.arange(400) % 2 == 0
    model = archc.fit(text, IMAGES, NUMBERS[:, 0] + 5 * ~trusted, sample_weight=np.where(trusted, 1, 1e-4))
    assert model.score(NEW, NEW_NUMBERS[:, 0]) > 0.6
    assert model.predictions(NEW[:1]).means == pytest.approx(NUMBERS[trusted, 0].mean(), abs=0.01)


def test_a_preset_mirrors_only_if_no_target_changes():
    assert archc.fit("fast", IMAGES, NUMBERS[:, 0]).architecture.flip
    assert not archc.fit("fast", IMAGES, NUMBERS).architecture.flip


@pytest.mark.parametrize("text", [KERNEL, FEATURES])
def test_scores_without_a_test_split(text):
    result = archc.experiment(text, IMAGES, NUMBERS, out_of_fold=True)
    assert result.evaluation.scored_on == "cross-validation" and len(result.evaluation.split) == 400
    assert result.evaluation.r2 == pytest.approx(result.model.score(NEW, NEW_NUMBERS), abs=0.05)
    assert result.evaluation.coverage == pytest.approx(0.9, abs=0.04)


def test_a_learning_curve_and_a_validation_split():
    options = {"task": "labels", "validation": (NEW[:100], NEW_MARKS[:100]), "out_of_fold": True}
    result = archc.experiment(KERNEL, (IMAGES, MARKS), (NEW[100:], NEW_MARKS[100:]), **options)
    first, *_, last = result.learning_curve
    assert first.score < last.score == pytest.approx(result.evaluation.mean_average_precision, abs=0.05)


def test_what_is_for_classes_is_refused():
    model = archc.fit(KERNEL, IMAGES[:40], NUMBERS[:40])
    for call in (
        lambda: model.predict_proba(NEW[:2]),
        lambda: model.reweighted([1, 2]),
        lambda: archc.update(model, NEW[:2], NEW_NUMBERS[:2]),
        lambda: archc.fit(KERNEL, IMAGES, NUMBERS, class_weight="balanced"),
        lambda: archc.fit(KERNEL, IMAGES, NUMBERS, recall={"a": 0.9}),
        lambda: archc.fit(KERNEL, IMAGES, NUMBERS, false_alarm_rate=0.1),
    ):
        with pytest.raises(SettingsError, match="is number"):
            call()


def test_the_figures_are_scikit_learns():
    random = np.random.default_rng(0)
    scores, truth = random.integers(0, 9, (60, 3)).astype(float), random.random((60, 3))
    assert r2(scores, truth) == pytest.approx(metrics.r2_score(truth, scores, multioutput="raw_values"))
    expected = metrics.average_precision_score(truth < 0.3, scores, average=None)
    assert average_precisions(scores, truth < 0.3) == pytest.approx(expected)


@pytest.mark.parametrize("word", ["Kernel", "Ridge"])
def test_the_heat_of_a_label_lies_on_its_spot(word):
    model, rows = archc.fit(f"Cut(1,16)-R2-AP1-{word}", IMAGES, MARKS, task="labels"), np.flatnonzero(NEW_MARKS[:60, 1])
    maps = heat_maps(model, NEW[rows], ["1"] * len(rows))
    assert np.median(np.abs(maps.sum(1).argmax(1) - NEW_NUMBERS[rows, 1])) < 1.5

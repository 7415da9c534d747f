"""Whole fits on small images."""

import numpy as np
import pytest
import reference

import archc
from archc.language import shapes
from archc.plan import problem
from archc.support.settings import Resources

IMAGES, LABELS = reference.stripes()
NEW_IMAGES, NEW_LABELS = reference.stripes(seed=1)

NETWORKS = [
    "Km(3,16)-AP(3,2)-C(2,12)-R2-AP2",
    "Rand(4,24)-R-MP(2,2)-C_EWM(2,8)-R-L2P2",
    "Km(3,12)-C(2,10)-AP(3,2)-C_PCAW(2,12)-R2-MP2(*)",
    "AP(2,1)-C(3,6)-C(2,6)-R2-GP3-Ridge",
    "Wk(3,16)-R2(0.25)-Tap(GP2-Pow(0.5))-AP(3,2)-Km(2,12)-AP2-Kernel(32)",
    "Shift(2)-Wk(3,16)-R2-GP6-Pow(0.5)-Wh(1,8)-Ex(2,24)-R(0.5)-GP2",
    "Km(3,8)-AP2 + Grey-Rand(3,8)-R-AP3 + Tap",
]


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("text", NETWORKS)
def test_networks_learn_and_compute_what_their_string_says(text, optimize):
    model = archc.fit(text, IMAGES, LABELS, optimize=optimize)
    assert model.score(NEW_IMAGES, NEW_LABELS) > 0.95
    scaled = NEW_IMAGES[:5] * model.scale.gain
    outputs = (reference.run([p.layer for p in net], scaled, model.banks) for net in shapes(text, IMAGES.shape[1:]))
    assert reference.error(model.transform(NEW_IMAGES[:5]), np.hstack([out.reshape(5, -1) for out in outputs])) < 1e-3
    assert np.array_equal(model.predict(NEW_IMAGES), model.predict_proba(NEW_IMAGES).argmax(1))


@pytest.mark.parametrize("classifier", ["Logit", "Kernel"])
@pytest.mark.parametrize(
    "layers",
    [
        "Wk(3,8)-R2-GP3",  # its features pair up
        "Wk(3,8)-R2-AP(3,2)-Wk(2,8)-R-MP2",
        "Wk(3,8)-R2-GP6-Tap(GP2)-Wh(1,6)-Ex(2,12)-R-GP2",
        "Wk(3,8)-R2-GP3 + Grey-Wk(2,4)-R2-GP3",
        "Wk(3,8)-R2-GP3 + Wk(3,8)-R2-Grey-GP3",  # a mirror leaves the one channel in its place
        "Wk(3,8)-R-AP(4,3)",  # a partial window breaks the symmetry
        "Km(3,8)-C(2,4)-R2-AP2 + Wk(2,4)-R-AP2",
    ],
)
def test_flip_gives_a_mirror_image_the_same_probabilities(layers, classifier):
    model = archc.fit(f"Flip-{layers}-{classifier}", IMAGES, LABELS)
    assert np.allclose(model.predict_proba(NEW_IMAGES), model.predict_proba(NEW_IMAGES[:, :, ::-1]), atol=2e-3)
    assert model.score(NEW_IMAGES[NEW_LABELS == 0], NEW_LABELS[NEW_LABELS == 0]) > 0.9


@pytest.mark.parametrize("text", NETWORKS[2:6])
def test_the_same_fit_gives_the_same_bits_and_threads_change_only_rounding(text):
    first, again, alone = (archc.fit(text, IMAGES, LABELS, threads=n, cache=False) for n in (3, 3, 1))
    assert np.array_equal(first.predict_proba(NEW_IMAGES), again.predict_proba(NEW_IMAGES))
    assert np.allclose(first.predict_proba(NEW_IMAGES), alone.predict_proba(NEW_IMAGES), atol=0.02)


@pytest.mark.parametrize("text", [NETWORKS[0], NETWORKS[4], NETWORKS[5], None])
def test_the_order_of_the_images_changes_only_rounding(text):
    order = np.argsort(LABELS, kind="stable")[::-1]
    given, sorted_by_class = archc.fit(text, IMAGES, LABELS), archc.fit(text, IMAGES[order], LABELS[order])
    assert reference.error(sorted_by_class.transform(NEW_IMAGES), given.transform(NEW_IMAGES)) < 5e-3
    assert np.allclose(sorted_by_class.predict_proba(NEW_IMAGES), given.predict_proba(NEW_IMAGES), atol=0.02)


@pytest.mark.parametrize("text", ["Km(5,60)-C(2,12)-AP(3,2)-C(2,40)-R2-AP2(*)", "Km(7,60)-AP(4,3)-C(1,40)-R2-Kernel"])
def test_memory_never_changes_the_model(text, monkeypatch):
    from archc.plan import compiler

    roomy, seen = archc.fit(text, IMAGES, LABELS, cache=False), set()
    for room in (0, 100_000):

        def cramped(stages, images, rooms, disk, place=compiler.place, room=room):
            placements = place(stages, images, [room] * len(rooms), disk)
            seen.update((0 < p.kept < 1, p.spills) for p in placements if p.kept < 1)
            return placements

        with monkeypatch.context() as patch:
            patch.setattr(compiler, "place", cramped)
            tight = archc.fit(text, IMAGES, LABELS, cache=False)
        assert np.array_equal(tight.predict_proba(NEW_IMAGES), roomy.predict_proba(NEW_IMAGES))
    assert {partly for partly, _ in seen} == {True, False}
    assert any(spills for _, spills in seen)


@pytest.mark.parametrize("small", [True, False])
def test_with_shuffled_labels_validation_is_chance(small, monkeypatch):
    monkeypatch.setattr(problem, "_SMALL_DATA", 10**6 * small)
    images = np.random.default_rng(0).integers(256, size=(1000, 6, 6, 16), dtype=np.uint8)
    model = archc.fit("C(6,4)-R2", images, np.arange(1000) % 2)
    assert model.score(images, np.arange(1000) % 2) > 0.75  # the filters can learn the labels by heart
    assert model.choice.validation_accuracy == pytest.approx(0.5, abs=0.1)


def test_unlabelled_images_feed_only_the_layers_without_labels():
    plain, fed = (archc.fit("Km(3,8)-AP2 + C(2,3)-R", IMAGES, LABELS, unlabeled=more) for more in (None, NEW_IMAGES))
    for (prefix, before), after in zip(plain.banks.items(), fed.banks.values(), strict=True):
        assert np.array_equal(before.weights, after.weights) == (str(prefix) == "C(2,3)")


def test_what_cannot_fit_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(archc.support.settings.Settings, "resources", lambda *_: Resources(1, 10**7, 0, 0))
    monkeypatch.setattr("archc.execution.shard.Shard.sum", None)
    with pytest.raises(archc.BudgetError, match=r"C\(5,8\) needs"):
        archc.fit("Rand(3,200)-R-C(5,8)", IMAGES, LABELS)

import numpy as np
import pytest
from pictures import SMALL, striped_set

import archc
from archc.heads import kernel

IMAGES, LABELS = striped_set(60)


def test_no_weight_leaves_an_image_out_and_a_whole_one_repeats_it():
    weights = np.arange(60) % 4
    weighted = archc.fit(SMALL, IMAGES, LABELS, sample_weight=weights)
    repeated = archc.fit(SMALL, IMAGES.repeat(weights, 0)[::-1], LABELS.repeat(weights)[::-1])
    np.testing.assert_array_equal(weighted.predict_proba(IMAGES), repeated.predict_proba(IMAGES))


@pytest.mark.parametrize(("text", "most_direct"), [("Logit", 0), ("Ridge", 0), ("Blend", 6000), ("Kernel", 0)])
@pytest.mark.parametrize("heavy", [0, 1])
def test_of_conflicting_labels_the_heavier_wins(text, most_direct, heavy, monkeypatch):
    monkeypatch.setattr(kernel, "MOST_DIRECT_POINTS", most_direct)
    points = np.random.default_rng(0).normal(size=(200, 1, 1, 3))
    truth, is_true = points[:, 0, 0, 0] > 0, np.arange(200) % 2
    model = archc.fit(text, points, truth == is_true, sample_weight=np.where(is_true == heavy, 2.5, 0.1))
    assert model.score(points, truth == heavy) > 0.85


def test_weights_that_favour_a_class_take_the_place_of_balancing():
    labels = np.arange(60) < 6
    even, favouring = (
        archc.fit(SMALL, IMAGES, labels, sample_weight=weights).class_frequencies
        for weights in (np.linspace(1, 1.1, 60), np.where(labels, 4.5, 1))
    )
    assert (even[1], favouring[1]) == pytest.approx((1 / 2, 1 / 3))


@pytest.mark.parametrize(
    ("weights", "message"),
    [(np.ones(59), "60 images"), (-np.ones(60), "from 0"), (np.nan, "finite"), (0, "zero"), ("heavy", "numbers")],
)
def test_weights_that_cannot_be_used(weights, message):
    with pytest.raises(archc.DataError, match=message):
        archc.fit(SMALL, IMAGES, LABELS, sample_weight=weights)

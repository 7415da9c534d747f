"""The default preset's second fit, on a tiny random network."""

from dataclasses import replace

import numpy as np
import pytest
from pictures import striped_set

import archc
from archc.workflows import closer_look

pytestmark = pytest.mark.usefixtures("tiny_networks")


def pictures(side):
    images, labels = striped_set(24, shape=(side, side, 1))
    return list(images[..., 0]), labels


@pytest.mark.parametrize(
    ("odd_weight", "accuracy", "expected"), [(0.5, 0.8, True), (0.05, 0.8, False), (0.9, 1, False)]
)
def test_it_takes_errors_and_a_blend_that_leans_on_the_oddest_cells(odd_weight, accuracy, expected):
    model = archc.fit("Grey-AP1 + Mh(2,4)-Peak(10) + Grey-MP1-Blend", *striped_set(24))
    weights = 0.9 - odd_weight, odd_weight, 0.1
    choice = model.choice._replace(block_weights=weights, validation_balanced_accuracy=accuracy)
    assert closer_look._leans_on_odd_cells(replace(model, choice=choice)) == expected


@pytest.mark.parametrize(
    ("side", "options", "wanted"), [(200, {}, 200), (300, {}, 266), (140, {}, 126), (300, {"time": "1h"}, 224)]
)
def test_it_is_as_close_as_the_pictures_allow_and_its_string_gives_the_same_model(monkeypatch, side, options, wanted):
    monkeypatch.setattr(closer_look, "_leans_on_odd_cells", lambda model: True)
    monkeypatch.setattr(closer_look, "_sees_better", lambda *models: True)
    images, labels = pictures(side)
    model = archc.fit(None, images, labels, **options)
    assert model.architecture.branches[0].layers[0].side == wanted
    again = archc.fit(str(model.architecture), images, labels, cache=False)
    assert np.array_equal(model.predict_proba(images), again.predict_proba(images))


def test_the_first_fit_stands_unless_the_second_is_better(monkeypatch):
    monkeypatch.setattr(closer_look, "_leans_on_odd_cells", lambda model: True)
    monkeypatch.setattr(closer_look, "_sees_better", lambda *models: False)
    assert archc.fit(None, *pictures(200)).architecture.branches[0].layers[0].side == 126

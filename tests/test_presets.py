import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import archc
from archc.data import Description
from archc.display.explanation import plan_details
from archc.language import Shape
from archc.workflows.presets import Preset, Request, ladder

sides = st.integers(1, 40) | st.integers(41, 1500)


@given(sides, sides, st.sampled_from([1, 3, 16]), st.integers(2, 10**6), st.booleans(), st.booleans())
def test_every_shape_gets_strings_that_fit_it(height, width, channels, images, both, size_is_given):
    shape = Shape(height, width, channels)
    for preset in ladder(Request(None, both, 1), Description(shape, 2, images, 0, size_is_given)):
        architecture = preset.architecture(shape, images, both, both)
        assert archc.parse(str(architecture)) == architecture
        assert archc.shapes(architecture, shape)
        assert not architecture.shifts or images * (1 + architecture.shifts) <= architecture.classifier.most_centres
        assert not preset.network_side or (both and min(height, width) > 48)


def test_validation_refuses_flip_where_left_and_right_differ():
    images, labels = reference.stripes(300, classes=4)  # the two diagonals are each other's mirror image
    model = archc.fit("fast", images, labels)
    assert not model.architecture.flip
    assert model.score(*reference.stripes(classes=4, seed=1)) > 0.95


def test_validation_takes_flip_where_a_mirror_keeps_the_class():
    random, labels = np.random.default_rng(0), np.arange(600) % 30
    images = random.normal(size=(30, 12, 12))[labels] + 1.5 * random.normal(size=(600, 12, 12))
    images = np.where(random.random((600, 1, 1)) < 0.5, images, images[:, :, ::-1])
    assert archc.fit("fast", images, labels).architecture.flip


def test_validation_refuses_shift_where_position_is_the_class():
    random, labels = np.random.default_rng(0), np.arange(300) % 4
    images = random.normal(size=(300, 8, 8))
    images[np.arange(300), 3 + labels // 2, 3 + labels % 2] += 12
    assert not archc.fit("best", images, labels).architecture.shifts


@pytest.mark.parametrize("channels", [1, 3])
def test_every_bank_of_the_best_preset_is_explained(channels):
    shape = Shape(32, 32, channels)
    details = plan_details(archc.explain(Preset("best").architecture(shape, 1000, shift=False), shape, 10, images=1000))
    assert [details.count(f"{solver} in") for solver in ("k-means", "covariance", "exemplars", "cuts")] == [2, 2, 2, 1]


def test_classes_that_differ_only_in_colour_survive_a_blank_detail_branch():
    stripes, labels = reference.stripes(90, (20, 20, 1))
    images = np.concatenate([stripes, 255 - stripes], -1)
    model = archc.fit("default", images, labels)
    assert "Grey" in str(model.architecture)
    assert np.isfinite(model.predict_proba(images)).all()
    assert model.score(images, labels) > 0.95

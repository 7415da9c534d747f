"""Size, Spread, Top, Peak, VFlip and Turn, against their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import archc

sides, few = st.integers(1, 30), settings(max_examples=30)


def features(text, maps):
    """And the maps as the layers get them."""
    model = archc.fit(text, maps, None, cache=False)
    return model.transform(maps), maps * np.float32(model.scale.gain)


def noise(*shape):
    return np.random.default_rng(shape).random(shape, np.float32)


@few
@given(sides, sides, sides, sides)
def test_size_is_pillows_bilinear_filter(height, width, new_height, new_width):
    actual, maps = features(f"Size({new_height},{new_width})", noise(2, height, width, 1))
    expected = [
        Image.fromarray(each[..., 0]).resize((new_width, new_height), Image.Resampling.BILINEAR) for each in maps
    ]
    assert actual == pytest.approx(np.reshape(expected, (2, -1)), rel=1e-4)


@few
@given(st.integers(5, 12), st.integers(5, 12), st.integers(1, 40))
def test_spread_and_top(height, width, count):
    actual, maps = features(f"Spread + Top({count})", noise(3, height, width, 2))
    cells = maps.reshape(3, -1, 2).astype(float)
    longest = [sorted(each, key=np.linalg.norm)[-count:] for each in cells]
    assert actual == pytest.approx(np.hstack([cells.std(1), np.mean(longest, 1)]), rel=1e-4)


@few
@given(st.integers(5, 12), st.integers(5, 12), st.integers(0, 40))
def test_peak(height, width, exponent):
    actual, maps = features(f"Peak({exponent})", noise(3, height, width, 2))
    cells = maps.reshape(3, -1, 2).astype(float)
    expected = [np.average(each, 0, np.linalg.norm(each, axis=1) ** exponent) for each in cells]
    assert actual == pytest.approx(np.array(expected), rel=1e-3)


def test_averaging_layers_sum_their_motions_of_their_own_branch():
    actual, maps = features("Turn-R + VFlip-R + R", noise(2, 5, 5, 2))
    parts = sum(np.rot90(maps, turns, (1, 2)) for turns in range(4)), maps + maps[:, ::-1], maps
    assert actual == pytest.approx(np.hstack([part.reshape(2, -1) for part in parts]), rel=1e-5)


@pytest.mark.parametrize("layers", ["Wk(3,8)-R2-GP2", "Km(3,8)-C(2,4)-R2-AP2"])
def test_flip_and_turn_make_all_eight_motions_alike(layers):
    images = noise(60, 9, 9, 2)
    model = archc.fit(f"Flip-Turn-{layers}-Kernel", images, np.arange(60) % 2)
    for moved in (np.rot90(images, 1, (1, 2)), images[:, ::-1], images.swapaxes(1, 2)):
        assert model.predict_proba(moved) == pytest.approx(model.predict_proba(images), abs=2e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Turn-R", "needs a square map"),
        ("VFlip-R-VFlip", "already"),
        ("Size(3000)", "2048 at most"),
        ("Grey-Dino(28)", "takes the images themselves"),
        ("Dino(28,13)", "has 12 blocks"),
        ("ConvNext(16)", "from 32 to 1024"),
        ("Dino(28)", "grey or RGB"),
    ],
)
def test_what_cannot_be(text, message):
    with pytest.raises(archc.ShapeError, match=message):
        archc.shapes(text, (8, 10, 4))

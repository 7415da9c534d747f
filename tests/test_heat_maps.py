import numpy as np
import pytest
from scipy import special

import archc
from archc.heads.evidence import Evidence
from archc.model.heat_maps import heat_maps

STRINGS = [
    "Wk(3,8)-R2-MP1-Ridge",
    "Km(3,8)-AP(2,2)-C(2,4)-R2-AP1",
    "Wk(3,8)-R2-L2P2-Pow(0.5)-Ridge",
    "Flip-Wk(3,8)-R2-GP2-Pow(0.5)-Kernel(16)",
    "Flip-Km(3,8)-C(2,4)-R2-Tap(MP(5,4))-AP1-Kernel(16)",
    "Size(12)-Turn-Wk(3,8)-R2-Tap(MP1)-Spread + Wh(3,6)-Top(3)-Blend",
    "Wh(3,6)-Peak(10)-Kernel(6)",
    "Size(20)-Turn-Wh(2,3)-R2(1)-AP1-Ridge",
]


def spotted(count, seed):
    """Every other picture has a bright spot somewhere; with its row and column."""
    rng = np.random.default_rng(seed)
    images, places = rng.integers(90, 110, (count, 20, 28, 1)).astype(np.uint8), rng.integers(4, [16, 24], (count, 2))
    for image, (row, column) in zip(images[1::2], places[1::2], strict=True):
        image[row - 1 : row + 2, column - 1 : column + 2] = 255
    return images, np.arange(count) % 2, places


def peaks(maps):
    return np.column_stack(np.unravel_index(maps.reshape(len(maps), -1).argmax(1), maps.shape[1:]))


def assert_adds_up(maps, model, images, labels):
    features = np.vstack([Evidence(model.classifier).mean, model.transform(images)])
    odds = np.diff(model.classifier.scores(features, 32))[:, 0]
    assert maps.sum((1, 2)) == pytest.approx((odds[1:] - odds[0]) * (2 * labels - 1), rel=0.01, abs=0.02)


@pytest.mark.parametrize("architecture", STRINGS)
def test_the_heat_lies_on_the_spot_and_adds_up_to_the_log_odds(architecture):
    model, (images, labels, places) = archc.fit(architecture, *spotted(120, 0)[:2]), spotted(20, 1)
    maps = heat_maps(model, images, labels)
    assert np.mean(np.abs(peaks(maps) - places)[1::2].max(1) <= 3) >= 0.8
    assert_adds_up(maps, model, images, labels)


@pytest.mark.usefixtures("tiny_networks")
@pytest.mark.parametrize(
    "architecture", ["Logit", "Pow(0.5)-Kernel(8)", "Dino(42,2)-Wh(1,4)-Top(2) + Dino(42,1)-Tap(Spread)-AP1-Blend"]
)
def test_pixels_and_a_pretrained_networks_cells_add_up_too(architecture):
    model, (images, labels, _) = archc.fit(architecture, *spotted(60, 0)[:2]), spotted(6, 1)
    assert_adds_up(heat_maps(model, images, labels), model, images, labels)


@pytest.mark.usefixtures("tiny_networks")
def test_a_class_token_gets_a_map():
    model, (images, labels, _) = archc.fit("DinoToken(28,2)", *spotted(40, 0)[:2]), spotted(2, 1)
    maps = heat_maps(model, images, labels)
    assert maps.shape == images.shape[:3] and np.ptp(maps, axis=(1, 2)).min() > 0


def test_features_that_have_no_place_are_found_by_covering():
    model, (images, labels, places) = archc.fit("MP1-R2-Ridge", *spotted(60, 0)[:2]), spotted(12, 1)
    assert (np.abs(peaks(heat_maps(model, images, labels)) - places)[1::2] <= [4, 5]).all()


def test_the_training_images_parts_add_up_to_the_preference():
    images, labels, _ = spotted(60, 0)
    model = archc.fit("Flip-Wk(3,8)-R2-GP2-Kernel(16)", images, labels + (np.arange(60) % 4 == 0) * 2)
    features, classifier = model.transform(spotted(4, 1)[0]), model.classifier
    likeness, votes = Evidence(classifier).of_centres(features, np.zeros(4, int))
    scores = classifier.scores(features, 32)
    rivals, unbiased = special.softmax(scores[:, 1:], 1), scores - classifier.bias
    assert (likeness * votes).sum(1) == pytest.approx(unbiased[:, 0] - (rivals * unbiased[:, 1:]).sum(1), abs=0.01)

import dask.array
import numpy as np
import pytest
import reference
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import trial_of

import archc
from archc.data import Dataset, Split


@settings(max_examples=25)
@given(st.integers(1, 50), st.integers(1, 50), st.integers(1, 8))
def test_each_training_image_gets_copies_moved_in_different_directions(height, width, count):
    images = np.random.default_rng(0).random((20, height, width, 2), np.float32)
    plain = trial_of(images, np.arange(20) % 2).training_set()
    training = plain.shard(count, seed=0)
    shifting, originals = training.shifting, np.flatnonzero(~plain.held_out)
    pixels = shifting.applied(training.images, training.numbers)[:]
    assert np.array_equal(pixels[:20], images)
    assert np.array_equal(training.labels[20:], np.tile(plain.targets.values[originals], count))
    assert not training.held_out[20:].any()
    assert len(set(training.numbers)) == 20 + count * len(originals)

    down, right = max(1, round(height / 16)), max(1, round(width / 16))
    padded = np.pad(images, ((0, 0), (down, down), (right, right), (0, 0)), "reflect")
    directions = shifting.directions(training.numbers[20:])
    for copy, row, (y, x) in zip(pixels[20:], np.tile(originals, count), directions, strict=True):
        assert np.array_equal(copy, padded[row, down * (1 - y) :, right * (1 - x) :][:height, :width])
    for own in directions.reshape(count, -1, 2).swapaxes(0, 1):
        assert len({*map(tuple, own), (0, 0)}) == count + 1


def shifted_patterns(count, reach, seed):
    """Four noise patterns, each seen through a frame that moves by up to `reach`."""
    random, patterns = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(4, 14, 14, 1))
    labels, corners = np.arange(count) % 4, 1 + random.integers(-reach, reach + 1, (count, 2))
    images = np.array([patterns[label, y : y + 12, x : x + 12] for label, (y, x) in zip(labels, corners, strict=True)])
    return Split(images + 0.3 * random.normal(size=images.shape), labels)


@pytest.mark.parametrize("classifier", ["Ridge", "Kernel"])
def test_a_sweep_shows_that_shift_teaches_what_the_images_do_not(classifier):
    data = Dataset("patterns", shifted_patterns(40, 0, 0), test=shifted_patterns(200, 1, 1))
    rows = {row.architecture: row.accuracy for row in archc.sweep(f"{{,Shift(8)}}-{classifier}", data)}
    assert rows[classifier] < 0.6
    assert rows[f"Shift(8)-{classifier}"] > 0.95


def test_no_copy_of_a_validation_image_is_fitted():
    images, labels = reference.stripes(600, classes=2)
    model = archc.fit("Shift(4)-Kernel", images, np.random.default_rng(0).permutation(labels))
    assert model.choice.validation_accuracy < 0.62
    assert len(model.classifier.centres) == 600 + 4 * 480
    assert archc.explain("Shift(4)-Kernel", images.shape[1:], 2, images=600).to_dict()["images"] == 600 + 4 * 480


@pytest.mark.parametrize("kind", ["zarr", "dask"])
def test_images_that_are_read_lazily_give_the_same_model(kind):
    images, labels = reference.stripes(60)
    lazy = (zarr.array if kind == "zarr" else dask.array.from_array)(images, chunks=(16, 13, 11, 2))
    plain, other = (archc.fit("Shift(3)-C(3,4)-R2-AP2", given, labels, cache=False) for given in (images, lazy))
    assert np.array_equal(other.predict_proba(images), plain.predict_proba(images))

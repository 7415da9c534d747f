import numpy as np
import pytest
from numpy.testing import assert_allclose

from archc.data import Description, describe, load
from archc.errors import DataError


def test_the_sample_is_balanced_and_as_described():
    dataset = load("sample")
    assert describe("sample") == Description(dataset.train.images.shape[1:], 10, len(dataset.train), len(dataset.test))
    assert np.bincount(dataset.train.labels).tolist() == [400] * 10
    assert dataset.train.labels[:5].tolist() == [5, 0, 4, 1, 9]


def test_names_are_described_without_files_in_any_spelling(cache):
    assert describe("CIFAR-100") == Description((32, 32, 3), 100, 50_000, 10_000)
    assert describe("fashion_mnist") == Description((28, 28, 1), 10, 60_000, 10_000)
    assert describe("STL10") == Description((96, 96, 3), 10, 1_000, 8_000)
    assert not cache.exists()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("cifr10", {}, "did you mean cifar10"),
        ("no/such/folder", {}, "the named sets are sample, cifar10"),
        ("", {}, "no data set, file or folder"),
        (__file__, {}, "is not a folder"),
        ("sample", {"size": 64}, "--size applies to image files, but sample holds arrays of 28×28"),
        ("sample", {"size": 0}, "size must be a whole number from 1"),
        ("sample", {"unlabeled": "nowhere"}, "no folder nowhere"),
        ("cifar10", {"data_dir": "nowhere"}, r"nowhere does not exist; put cifar-10-python\.tar\.gz there"),
    ],
)
def test_bad_requests_are_refused(source, options, message):
    with pytest.raises(DataError, match=message):
        load(source, **options)


def test_unlabelled_files_take_the_shape_and_scale_of_the_training_arrays(tmp_path, save):
    np.savez(tmp_path / "unit.npz", x_train=np.full((2, 6, 8), 0.9), y_train=[0, 1])
    extra = save("extra/deep/a.png", np.full((30, 30, 3), 51, np.uint8)).parents[1]
    unlabeled = load(tmp_path / "unit.npz", unlabeled=extra).unlabeled
    assert_allclose(unlabeled[:], np.full((1, 6, 8, 1), 0.2), rtol=1e-6)

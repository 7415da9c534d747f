import numpy as np
import pytest
from numpy.testing import assert_array_equal

from archc.data import Description, describe, load, npz
from archc.errors import DataError

X, Y = np.arange(4 * 6 * 7, dtype=np.uint8).reshape(4, 6, 7), np.array([0, 1, 2, 0])


@pytest.fixture
def archive(tmp_path):
    def write(**arrays):
        np.savez_compressed(tmp_path / "set.npz", **arrays)
        return tmp_path / "set.npz"

    return write


def test_keras_keys(archive):
    path = archive(x_train=X, y_train=Y, x_test=X[:2], y_test=Y[:2])
    dataset = load(path)
    assert_array_equal(dataset.train.images, X[..., None])
    assert (dataset.test.labels.tolist(), dataset.validation) == ([0, 1], None)
    assert describe(path) == Description((6, 7, 1), classes=3, train=4, test=2)


def test_medmnist_keys_and_no_test_split(archive):
    dataset = load(archive(train_images=X, train_labels=Y[:, None], val_images=X[1:], val_labels=Y[1:, None]))
    assert (dataset.validation.labels.tolist(), dataset.test) == ([1, 2, 0], None)


@pytest.mark.parametrize("dtype", ["uint8", ">f4"])
def test_a_big_array_is_read_on_demand(archive, monkeypatch, dtype):
    monkeypatch.setattr(npz, "LARGEST_IN_MEMORY", 100)
    monkeypatch.setattr("archc.data.images.CHUNK_BYTES", 130)
    images = load(archive(x_train=X.astype(dtype), y_train=Y)).train.images
    assert not isinstance(images, np.ndarray)
    assert_array_equal(images[:], X[..., None])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": X}, "needs the arrays x_train and y_train .* but holds images"),
        ({"x_train": X, "y_train": Y, "x_test": X}, "has x_test but no y_test"),
        ({"x_train": X, "y_train": Y[:3]}, "y_train: there are 4 images but 3 labels"),
        ({"x_train": X, "y_train": Y.astype(object)}, "y_train: it holds pickled"),
        ({"x_train": X * np.nan, "y_train": Y}, "x_train: image 0 contains NaN"),
        ({"x_train": X, "y_train": Y, "x_test": X[:, :5], "y_test": Y}, "x_test: these images are 5×7×1"),
        ({"x_train": X, "y_train": Y, "x_test": X, "y_test": Y.astype(str)}, "strings in one split"),
    ],
)
def test_bad_archives_are_refused(archive, arrays, message):
    with pytest.raises(DataError, match=message):
        load(archive(**arrays))


def test_a_cut_off_archive_is_refused(archive):
    path = archive(x_train=X, y_train=Y)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(DataError, match=r"cannot read .*set\.npz as an \.npz file"):
        load(path)

import gzip
import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from archc.data import load
from archc.errors import DataError

DIGITS = np.array([5, 0, 4, 1, 9, 2, 1, 3, 1, 4], np.uint8)
CLOTHES = np.array([9, 0, 0, 3, 0, 2, 7, 2, 5, 5], np.uint8)


@pytest.fixture
def pixels(noise):
    return noise(10, 28, 28)


@pytest.fixture
def write_idx(save, pixels):
    def write(folder, labels, suffix=".gz"):
        for prefix, rows in (("train", slice(None)), ("t10k", slice(3))):
            for kind, array in (("images", pixels[rows]), ("labels", labels[rows])):
                data = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
                name = f"{folder}/{prefix}-{kind}-idx{array.ndim}-ubyte{suffix}"
                path = save(name, gzip.compress(data) if suffix else data)
        return path.parent

    return write


def test_both_sets_under_one_torchvision_root(write_idx, tmp_path, pixels):
    write_idx("MNIST/raw", DIGITS, suffix="")
    write_idx("FashionMNIST/raw", CLOTHES)
    digits = load("mnist", data_dir=tmp_path)
    assert_array_equal(digits.train.images, pixels[..., None])
    assert digits.test.labels.tolist() == [5, 0, 4]
    assert load("fashion-mnist", data_dir=tmp_path).test.labels.tolist() == ["Ankle boot", "T-shirt/top", "T-shirt/top"]


def test_both_sets_under_one_keras_root(write_idx, tmp_path, pixels):
    write_idx("fashion-mnist", CLOTHES)
    np.savez(tmp_path / "mnist.npz", x_train=pixels, y_train=DIGITS, x_test=pixels, y_test=DIGITS)
    assert load("mnist", data_dir=tmp_path).train.labels[0] == 5
    assert load("fashion-mnist", data_dir=tmp_path).train.labels[0] == "Ankle boot"


@pytest.mark.parametrize(
    ("name", "folder", "labels"),
    [("mnist", "files", CLOTHES), ("fashion-mnist", "files", DIGITS), ("mnist", "FashionMNIST/raw", CLOTHES[::-1])],
)
def test_one_set_is_not_taken_for_the_other(write_idx, name, folder, labels):
    with pytest.raises(DataError, match=f"not {name}; both sets use the same names"):
        load(name, data_dir=write_idx(folder, labels))


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_a_cut_off_file_is_named(write_idx, suffix):
    path = write_idx("files", DIGITS, suffix) / f"t10k-images-idx3-ubyte{suffix}"
    path.write_bytes(path.read_bytes()[:-784])
    with pytest.raises(DataError, match=r"cannot read .*t10k-images"):
        load("mnist", data_dir=path.parent)

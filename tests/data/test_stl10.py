import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from archc.data import load
from archc.errors import DataError

REAL_LABELS = Path(__file__).parents[3] / "shared" / "data" / "stl10"


@pytest.fixture
def pixels(noise):
    return noise(4, 96, 96, 3)


@pytest.fixture
def folder(pixels, save):
    for part, rows in {"train": slice(4), "test": slice(2), "unlabeled": slice(1, 4)}.items():
        planes = (image[..., channel].tobytes(order="F") for image in pixels[rows] for channel in range(3))
        save(f"stl10_binary/{part}_X.bin", b"".join(planes))
    save("stl10_binary/train_y.bin", bytes([1, 10, 3, 2]))
    save("stl10_binary/test_y.bin", bytes([8, 4]))
    return save("stl10_binary/fold_indices.txt", b"3 0 \n1 2 \n").parent


def test_the_folder_and_its_archive(folder, pack, pixels, cache):
    archive = pack(folder, "stl10_binary.tar.gz")
    for place in (folder, folder.parent, archive.parent, archive):
        dataset = load("stl10", data_dir=place)
        assert_array_equal(dataset.train.images[:], pixels)
        assert_array_equal(dataset.unlabeled[np.array([0, 2])], pixels[[1, 3]])
        assert dataset.train.labels.tolist() == ["airplane", "truck", "car", "bird"]
        assert [fold.tolist() for fold in dataset.folds] == [[0, 3], [1, 2]]
    assert len(list((cache / "datasets" / "stl10").iterdir())) == 1


def test_a_cut_off_archive_leaves_nothing_behind(folder, pack, cache):
    archive = pack(folder, "stl10_binary.tar.gz")
    os.truncate(archive, 100_000)
    with pytest.raises(DataError, match=r"cannot read .*stl10_binary\.tar\.gz"):
        load("stl10", data_dir=archive)
    assert not list((cache / "datasets" / "stl10").iterdir())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("test_X.bin", bytes(99), "is cut off"),
        ("test_y.bin", bytes([1]), "has 1 labels"),
        ("test_y.bin", bytes([0, 1]), "labels run from 1 to 10"),
        ("fold_indices.txt", b"0 4\n", "numbered from 0 to 3"),
    ],
)
def test_a_damaged_file_is_named(folder, name, content, message):
    (folder / name).write_bytes(content)
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        load("stl10", data_dir=folder)


def test_ten_balanced_folds_at_full_size(folder):
    """With the publisher's labels and folds where they are at hand, and others of the same form where not."""
    if REAL_LABELS.is_dir():
        for name in ("train_y.bin", "test_y.bin", "fold_indices.txt"):
            (folder / name).write_bytes((REAL_LABELS / name).read_bytes())
    else:
        (folder / "train_y.bin").write_bytes(bytes(range(1, 11)) * 500)
        (folder / "test_y.bin").write_bytes(bytes(range(1, 11)) * 800)
        np.savetxt(folder / "fold_indices.txt", (np.arange(10)[:, None] * 500 + np.arange(1000)) % 5000, fmt="%d")
    for part, count in {"train": 5_000, "test": 8_000}.items():
        os.truncate(folder / f"{part}_X.bin", count * 96 * 96 * 3)
    dataset = load("stl10", data_dir=folder)
    assert (len(dataset.folds), np.max(dataset.folds), len(dataset.test)) == (10, 4999, 8000)
    for fold in dataset.folds:
        assert np.unique(dataset.train.labels[fold], return_counts=True)[1].tolist() == [100] * 10

import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from archc.data import Description, Preprocessing, describe, load, read_images
from archc.data.files.header import Header
from archc.data.files.sizing import choose_preprocessing
from archc.errors import DataError


@pytest.fixture
def photos(save, noise, tmp_path):
    """Writes a small image at each path, and returns the folder."""

    def write(*names):
        for name in names:
            save(f"photos/{name}", noise(6, 8, 3))
        return tmp_path / "photos"

    return write


@pytest.mark.parametrize("threads", [1, 3])
def test_class_folders_load_exactly_and_in_order(save, noise, tmp_path, threads):
    pixels = noise(300, 6, 8, 3)
    paths = [str(save(f"photos/{'ab'[row // 150]}/{row:03}.png", image)) for row, image in enumerate(pixels)]
    dataset = load(tmp_path / "photos", threads=threads)
    assert_array_equal(dataset.train.images[:], pixels)
    assert (dataset.train.labels.tolist(), dataset.train.names.tolist()) == (["a"] * 150 + ["b"] * 150, paths)
    assert (dataset.preprocessing, dataset.test) == (Preprocessing(6, 8, 3), None)


def test_clutter_is_passed_over(photos, save):
    root = photos("cat/1.JPG", "cat/more/2.png", "dog/1.jpeg", "preview.png", "dog/.ipynb_checkpoints/1.png")
    for name in (".DS_Store", "cat/._1.jpg", "cat/Thumbs.db", "__MACOSX/cat/1.jpg", "notes/read me.txt"):
        save(f"photos/{name}", b"junk")
    (root / "cat" / "loop").symlink_to(root)
    assert load(root).train.labels.tolist() == ["cat", "cat", "dog"]


def test_splits_may_lack_classes_and_spell_them_differently(photos):
    decomposed = unicodedata.normalize("NFD", "café")
    root = photos("Train/café/1.png", "Train/猫/1.png", "valid/猫/1.png", f"test/{decomposed}/1.png", "test/new/1.png")
    dataset = load(root)
    labels = [split.labels.tolist() for split in (dataset.train, dataset.validation, dataset.test)]
    assert labels == [["café", "猫"], ["猫"], ["café", "new"]]
    assert describe(root) == Description((6, 8, 3), classes=2, train=2, test=2)
    assert describe(root, size=20).shape == (20, 20, 3)


@pytest.mark.parametrize(
    "classes", [["car", "train"], ["invalid", "valid"], ["control", "test"], ["bullet_train", "test_tube"]]
)
def test_a_class_may_have_the_name_of_a_split(photos, classes):
    assert load(photos(*(f"{name}/1.png" for name in classes))).train.labels.tolist() == classes


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.png"], "photos holds images but no class folders"),
        (["train/1.png", "test/1.png"], "train holds images but no class folders"),
        (["train_images/1.png", "test_images/1.png", "masks/1.png"], "train_images holds images but no class folders"),
        (["data/a/1.png", "data/b/1.png", "test/a/1.png"], "no train folder"),
        (["v1/train/a/1.png", "v1/train/b/1.png", "v1/test/a/1.png", "samples/1.png"], "v1 holds split folders"),
        (["test/a/1.png"], "no train folder"),
        (["train/a/1.png", "extra/a/1.png"], "cannot tell whether"),
        (["train/a/1.png", "val/a/1.png", "valid/a/1.png"], "two folders for one split"),
        (["a/.hidden.png"], "holds no images"),
    ],
)
def test_other_layouts_are_refused(photos, names, message):
    with pytest.raises(DataError, match=message):
        load(photos(*names))


def test_unreadable_images_are_all_named_or_skipped(photos, save, noise):
    root = photos("a/1.png", "b/1.png")
    good = load(root).train.images[:]
    bad = [save("photos/a/0.png", noise(6, 8, 3)), save("photos/a/cut.jpg", noise(64, 64, 3))]
    for path in bad:
        path.write_bytes(path.read_bytes()[:-90])
    bad += [save("photos/b/empty.png", b""), save("photos/b/scan.dcm", b"DICM")]
    with pytest.raises(DataError, match="cannot read 4 of 6 images") as caught:
        load(root)
    assert all(str(path) in str(caught.value) for path in bad)
    dataset = load(root, size=(6, 8), skip_unreadable=True)
    assert [file.path for file in dataset.skipped] == list(map(str, bad))
    assert dataset.train.labels.tolist() == ["a", "b"]
    assert_array_equal(dataset.train.images[:], good)


@pytest.mark.parametrize("white", [4095, 65535])
def test_mixed_depths_share_a_scale_that_prediction_repeats(save, white):
    save("photos/a/1.png", np.full((10, 14, 3), 255, np.uint8))
    root = save("photos/b/1.png", np.full((20, 9), white, np.uint16)).parents[1]
    dataset = load(root, size=10, bit_depth=white.bit_length())
    assert dataset.preprocessing.white == white
    assert_array_equal(dataset.train.images[:], np.full((2, 10, 10, 1), white, np.uint16), strict=True)
    alone, paths, skipped = read_images([root / "a"], dataset.preprocessing)
    assert (paths, skipped) == ([str(root / "a" / "1.png")], ())
    assert_array_equal(alone[:], dataset.train.images[:1])


def test_a_models_preprocessing_applies_to_labelled_and_unlabelled_files(photos):
    root, fitted = photos("a/1.png", "b/1.png"), Preprocessing(5, 4, 1, "pad")
    dataset = load(root, preprocessing=fitted, unlabeled=root / "b")
    assert (dataset.preprocessing, dataset.train.images.shape) == (fitted, (2, 5, 4, 1))
    assert_array_equal(dataset.unlabeled[:], dataset.train.images[1:])


def test_a_missing_file_is_named():
    with pytest.raises(DataError, match=r"nowhere\.png: No such file"):
        read_images(["nowhere.png"], Preprocessing(4, 4, 3), skip_unreadable=True)


@pytest.mark.parametrize(
    ("sizes", "chosen"),
    [
        ([(40, 120)] * 9, (40, 120)),
        ([(3000, 4000)] * 9, (83, 111)),
        ([(300, 400)] * 6_000, (55, 73)),
        ([(300, 400)] * 60_000, (28, 36)),
        ([(300, 400), (400, 300)] * 9, (96, 96)),
        ([(1260, 500)] * 9, (151, 60)),
        ([(28, 420)] * 9, (28, 329)),
        ([(100, 9000)] * 9, (32, 288)),
        ([(1, 5000)] * 9, (1, 2048)),
        ([(20, 30), (28, 28), (500, 500)], (28, 30)),
    ],
)
def test_the_size_chosen(sizes, chosen):
    headers = [Header("PNG", *size, colour=False) for size in sizes]
    assert choose_preprocessing(headers, None, "crop").shape == (*chosen, 1)


@pytest.mark.parametrize("read", [load, describe])
def test_a_size_that_the_user_gave_is_marked(photos, read):
    root = photos("a/1.png", "b/1.png")
    assert (read(root).size_is_given, read(root, size=(6, 8)).size_is_given) == (False, True)


def test_by_default_the_whole_picture_is_kept(save, tmp_path):
    strip = np.zeros((28, 420), np.uint8)
    strip[:, :10] = strip[:, -10:] = 255
    dataset = load(save("set/a/1.png", strip).parents[1])
    of_arrays = read_images(tmp_path / "set", Preprocessing.like(np.zeros((1, 60, 60, 1), np.uint8)))[0]
    for images in (dataset.train.images[:], of_arrays[:]):
        assert images[0, :, [0, -1]].min() > 200


def test_folders_that_look_alike_are_one_class(photos):
    root = photos("red fox/1.png", "red\u00a0fox/1.png", "red fox /1.png", "\u200bred  fox/1.png")
    assert load(root).train.labels.tolist() == ["red fox"] * 4

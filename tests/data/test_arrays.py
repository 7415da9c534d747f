import subprocess
import sys

import numpy as np
import pytest

from archc.data import as_images, encode_labels
from archc.errors import DataError


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int64", "float16", "float32", "float64", "bool"])
def test_grey_images_gain_a_channel_and_are_not_copied(dtype):
    x = np.ones((2, 5, 7), dtype)
    images = as_images(x)
    assert images.shape == (2, 5, 7, 1)
    assert np.shares_memory(images, x)
    assert images.sum() == 70


def test_lists_and_foreign_byte_order_become_native_arrays():
    assert as_images([[[1, 2]], [[3, 4]]]).ravel().tolist() == [1, 2, 3, 4]
    images = as_images(np.full((1, 2, 2), 258, ">u2"))
    assert (images.dtype, images.max()) == (np.uint16, 258)


@pytest.mark.parametrize("shape", [(7, 7, 512), (3, 3, 256), (1, 1, 64), (3, 5, 256), (3, 32, 3), (1, 100, 1)])
def test_feature_maps_and_thin_images_are_not_taken_for_channels_first(shape):
    assert as_images(np.zeros((2, *shape))).shape == (2, *shape)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.zeros((2, 3, 32, 32)), "channels-first"),
        (np.zeros((2, 1, 28, 40)), "channels-first"),
        (np.zeros((2, 784)), "2×784; reshape"),
        ([], "no images"),
        (np.zeros((2, 0, 4)), "images are empty"),
        ([np.zeros((4, 4)), np.zeros((4, 5))], "differ in size"),
        (np.zeros((1, 2, 2), complex), "real numbers"),
        ([[["a"]]], "real numbers"),
        ([[[0.0]], [[-np.inf]]], "image 1 contains infinity"),
        ([[[1e300]]], "too large for float32"),
    ],
)
def test_bad_images_are_refused(x, message):
    with pytest.raises(DataError, match=message):
        as_images(x)


def test_nan_is_found_past_the_first_chunk():
    x = np.zeros((1500, 32, 32), np.float32)
    x[1400, 3, 4] = np.nan
    with pytest.raises(DataError, match="image 1400 contains NaN"):
        as_images(x)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["dog", "cat", "dog"], ["cat", "dog"]),
        (np.array(["dog", "cat", "dog"], object), ["cat", "dog"]),
        (np.array([b"dog", b"cat", b"dog"]), ["cat", "dog"]),
        ([900, -3, 900], [-3, 900]),
        (np.array([[7], [2], [7]], np.uint8), [2, 7]),
        ([1.0, 0.0, 1.0], [0, 1]),
        ([True, False, True], [False, True]),
    ],
)
def test_labels_are_numbered_in_sorted_order(y, classes):
    codes, found = encode_labels(y, 3)
    assert (codes.tolist(), codes.dtype) == ([1, 0, 1], np.int64)
    assert repr(found.tolist()) == repr(classes)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.array([0, np.nan, 1]), "label 1 is NaN"),
        (["a", float("nan"), "b"], "label 1 is missing"),
        ([0, None, 1], "label 1 is missing"),
        ([0, 0.5, 1], "label 1 is 0.5"),
        ([0, 1], "3 images but 2 labels"),
        (np.eye(3), "multi-label"),
        ([[0], [0, 1], [1]], "an image has one class"),
        (["a", 1, "b"], "mix strings and numbers"),
        ([4, 4, 4], "only one class"),
        (None, "must be N or N×1"),
    ],
)
def test_bad_labels_are_refused(y, message):
    with pytest.raises(DataError, match=message):
        encode_labels(y, 3)


def test_importing_the_package_is_light():
    heavy = "{'numba', 'scipy', 'PIL', 'imagecodecs', 'pooch', 'requests', 'tqdm'}"
    code = f"import sys, archc.data; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"

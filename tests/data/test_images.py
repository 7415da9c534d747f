import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from archc.data import Split, subset
from archc.data.images import FileImages, ScratchImages


@pytest.fixture
def pixels(noise):
    return noise(20, 4, 5, 3)


@pytest.fixture(params=["file", "scratch", "subset"])
def images(request, pixels, save):
    if request.param == "file":
        return FileImages(save("planes.bin", pixels.transpose(0, 3, 1, 2).tobytes()), (3, 4, 5), (0, 2, 3, 1))
    if request.param == "subset":
        return subset(np.repeat(pixels, 2, axis=0), np.arange(0, 40, 2))
    scratch = ScratchImages(pixels.shape, pixels.dtype)
    for rows in np.array_split(np.random.default_rng(0).permutation(20), 3):
        scratch.write(rows, pixels[rows])
    return scratch


@pytest.mark.parametrize(
    "rows",
    [slice(None), slice(3, 99), slice(5, 5), slice(-4, None, 2), np.array([0, 1, 2, 7, 7, 19]), np.array([], int)],
)
def test_lazy_images_read_like_an_array(images, pixels, rows):
    assert (images.shape, images.dtype, len(images)) == (pixels.shape, pixels.dtype, 20)
    assert_array_equal(images[rows], pixels[rows], strict=True)


def test_rows_past_the_end_are_refused(images):
    with pytest.raises(IndexError):
        images[np.array([20])]


def test_lazy_images_survive_pickling_and_threads(images, pixels):
    assert_array_equal(pickle.loads(pickle.dumps(images))[:], pixels)
    with ThreadPoolExecutor(4) as pool:
        singles = list(pool.map(lambda turn: images[np.array([turn % 20])], range(200)))
    assert_array_equal(np.concatenate(singles), np.tile(pixels, (10, 1, 1, 1)))


def test_take_keeps_the_columns_of_a_split_together(pixels):
    numbers = np.arange(20)
    taken = Split(pixels, numbers, numbers.astype(str), -numbers).take(numbers % 7 == 3).take([0, 2])
    assert (taken.labels.tolist(), taken.names.tolist(), taken.groups.tolist()) == ([3, 17], ["3", "17"], [-3, -17])
    assert_array_equal(taken.images[:], pixels[[3, 17]])

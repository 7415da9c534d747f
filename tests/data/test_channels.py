import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from archc.data import describe, load


@pytest.fixture
def grey_set(save, noise, tmp_path):
    for n in range(10):
        save(f"set/a/{n}.png", noise(8, 8))
    return tmp_path / "set"


def test_grey_pictures_stored_as_colour_leave_a_set_grey(grey_set, save, noise):
    grey = Image.fromarray(noise(8, 8))
    for name, mode in ("x.png", "RGB"), ("y.png", "RGBA"), ("z.gif", "P"), ("z.jpg", "RGB"), ("z.webp", "RGB"):
        save(f"set/a/{name}", grey.convert(mode))
    images = load(grey_set).train.images
    assert images.shape[1:] == describe(grey_set).shape == (8, 8, 1)
    assert_array_equal(images[:][10:13, ..., 0], [grey] * 3)


def test_one_coloured_pixel_makes_a_colour_set(grey_set, save):
    picture = np.full((8, 8, 3), 100, np.uint8)
    save("set/a/x.png", picture)
    picture[3, 3, 0] = 110
    save("set/a/y.png", picture)
    assert_array_equal(load(grey_set).train.images[:][-1], picture)


def test_a_damaged_colour_file_is_skipped_as_any_other(grey_set, save, noise):
    save("set/a/x.png", save("x.png", noise(8, 8, 3)).read_bytes()[:100])
    dataset = load(grey_set, skip_unreadable=True)
    assert (dataset.preprocessing.channels, len(dataset.skipped)) == (1, 1)

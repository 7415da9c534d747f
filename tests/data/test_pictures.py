import io

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

from archc.data import Preprocessing, load, read_images
from archc.data.files.pictures import are_pictures, describe_pictures, listed, pictures_for_fit, read_pictures
from archc.errors import DataError

TARGET = Preprocessing(8, 10, 3)


class Stream:
    def __init__(self, content):
        self.read = io.BytesIO(content).read


def loaded(path):
    with Image.open(path) as image:
        image.load()
    return image


FORMS = {
    "text": str,
    "path": lambda path: path,
    "bytes": lambda path: path.read_bytes(),
    "bytearray": lambda path: bytearray(path.read_bytes()),
    "file": lambda path: io.BytesIO(path.read_bytes()),
    "stream": lambda path: Stream(path.read_bytes()),
    "opened": lambda path: Image.open(io.BytesIO(path.read_bytes())),
    "loaded": loaded,
    "copied": lambda path: loaded(path).copy(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_pixels_of_the_file(save, noise, form):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    paths = [
        *(save(f"turned.{suffix}", noise(20, 30, 3), exif=turned) for suffix in ("jpg", "png", "tif", "webp")),
        save("clear.png", noise(9, 5, 4)),
        save("palette.gif", noise(12, 12, 3)),
        save("deep.png", noise(16, 16, white=65535)),
    ]
    expected = read_images(paths, TARGET)[0][:]
    many, one = listed(map(FORMS[form], paths)), listed(FORMS[form](paths[0]))
    assert are_pictures(many) and are_pictures(one)
    assert_array_equal(read_pictures(many, TARGET)[:], expected, strict=True)
    assert_array_equal(read_pictures(many, TARGET)[:], expected)
    assert_array_equal(read_pictures(one, TARGET)[:], expected[:1])


def test_an_opened_image_is_read_as_its_file_and_left_as_it_was(save, noise):
    deep = bytes(imagecodecs.png_encode(noise(9, 9, 3, white=65535)))
    for path in save("large.jpg", noise(200, 200, 3)), save("deep.png", deep):
        with Image.open(path) as image:
            assert_array_equal(read_pictures(image, TARGET), read_images(path, TARGET)[0][:])
            assert_array_equal(np.asarray(image), np.asarray(loaded(path)))


def test_arrays_are_not_pictures_unless_they_need_resizing(noise):
    images = noise(3, 8, 10, 3)
    for x in images, list(images), images.tolist(), images[0], [], None, 3, {"a": 1}:
        assert not are_pictures(x) and not are_pictures(x, TARGET.shape)
    assert are_pictures(list(images), (4, 4, 3)) and not are_pictures(images, (4, 4, 3))
    assert are_pictures([images[0], images[1, :5]])
    assert are_pictures(np.array(["a.png"])) and are_pictures(np.array(["a.png"], object))


def test_arrays_of_differing_sizes_are_read_as_files(save, noise):
    arrays = [noise(20, 30, 3), noise(7, 5), noise(9, 9, 4)]
    paths = [save(f"{n}.png", array) for n, array in enumerate(arrays)]
    assert_array_equal(read_pictures(arrays, TARGET)[:], read_images(paths, TARGET)[0][:])


def test_floating_point_arrays_keep_their_scale(noise):
    arrays = [noise(20, 30, 3) / 255, noise(12, 12, 3) / 255]
    images, preprocessing, _, _ = pictures_for_fit(arrays, size=(8, 10))
    assert preprocessing == Preprocessing(8, 10, 3, white=1)
    assert_array_equal(read_pictures(arrays, preprocessing)[:], images[:])
    assert_allclose(read_pictures([255 * array for array in arrays], TARGET)[:], 255 * images[:], atol=0.51)
    with pytest.raises(DataError, match=r"image 0: its values run from 0 to 1, but .* scale is 0 to 255"):
        read_pictures(arrays, TARGET)


def test_a_fit_gets_what_the_folder_gives(save, noise):
    paths = [save(f"set/a/{n}.png", noise(100 + n, 150, white=4095)) for n in range(3)]
    dataset, pictures = load(paths[0].parents[1]), pictures_for_fit(paths)
    assert pictures.preprocessing == dataset.preprocessing
    assert describe_pictures(paths) == dataset.preprocessing.shape
    assert_array_equal(pictures.images[:], dataset.train.images[:])
    assert pictures.names.tolist() == dataset.train.names.tolist()
    assert pictures_for_fit([path.read_bytes() for path in paths]).names is None


def test_bad_pictures_are_named(save, noise):
    path = save("a.png", noise(4, 4))
    with Image.open(path) as closed_image, path.open("rb") as closed_file:
        pass
    for x, message in [
        ([path, b"nonsense"], r"1 of 2 images:\n  image 1: not an image in a format that archc reads$"),
        ([path, None], "image 1 is of type NoneType"),
        (io.StringIO("a"), "opened as text"),
        (closed_image, "closed"),
        (closed_file, "closed"),
        ("missing.png", "missing.png: No such file"),
        ([b""] * 500, r"image 19: the file is empty\n  and 480 more$"),
    ]:
        with pytest.raises(DataError, match=message):
            read_pictures(x, TARGET)

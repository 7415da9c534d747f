import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from archc.data import Preprocessing, load, read_images
from archc.errors import DataError

GDAL_NODATA = 42113


@pytest.fixture
def write(tmp_path):
    def written(pixels, name="a/1.tif", **options):
        path = tmp_path / "set" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, pixels, **options)
        return path

    return written


def loaded(path, **options):
    """The pixels that a fit gets, once it is shown that a model gets the same."""
    dataset = load(path.parents[1], **options)
    stored = Preprocessing.from_dict(dataset.preprocessing.to_dict())
    assert_array_equal(read_images(dataset.train.names, stored)[0][:], dataset.train.images[:], strict=True)
    return dataset.train.images[:]


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("bands", [1, 2, 3, 4, 13])
@pytest.mark.parametrize("planar", [False, True])
def test_every_band_and_type_is_kept(write, noise, dtype, bands, planar):
    cube = noise(18, 20, bands).astype(dtype) - (100 if dtype[0] != "u" else 0)
    layout = {"planarconfig": "separate" if planar else "contig"} if bands > 1 else {}
    stored = np.moveaxis(cube, -1, 0) if planar else cube
    path = write(stored.squeeze(), photometric="minisblack", metadata=None, **layout)
    assert_array_equal(loaded(path)[0], cube)


@pytest.mark.parametrize("compression", ["lzw", "zlib", "zstd", "lzma", "packbits", "lerc"])
@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_gdal_compressions_with_tiles_and_overviews(tmp_path, noise, compression, dtype):
    cube, path = noise(20, 40, 5).astype(dtype), tmp_path / "set" / "a" / "1.tif"
    path.parent.mkdir(parents=True)
    options = {"compression": compression, "predictor": compression in ("lzw", "zlib", "zstd"), "tile": (16, 16)}
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for level, kind in (cube, 0), (cube[::2, ::2], 1):
            tiff.write(
                level, photometric="minisblack", planarconfig="contig", metadata=None, subfiletype=kind, **options
            )
    assert_array_equal(loaded(path)[0], cube)


def test_jpeg_inside_a_tiff(write):
    picture = np.full((16, 16, 3), (200, 60, 30), np.uint8)
    assert_allclose(loaded(write(picture, compression="jpeg"))[0], picture, atol=3)


@pytest.mark.parametrize(
    ("arrange", "options"),
    [
        (lambda cube: cube, {}),
        (lambda cube: cube, {"metadata": None}),
        (lambda cube: cube.transpose(2, 0, 1), {"metadata": None}),
        (lambda cube: cube.transpose(2, 0, 1), {}),
        (lambda cube: cube.transpose(2, 0, 1), {"imagej": True, "metadata": {"axes": "CYX"}}),
        (lambda cube: np.stack([cube, 0 * cube]).transpose(0, 3, 1, 2), {"imagej": True, "metadata": {"axes": "ZCYX"}}),
        (lambda cube: np.stack([cube, 0 * cube]).transpose(3, 0, 1, 2), {"ome": True, "metadata": {"axes": "CZYX"}}),
    ],
)
def test_bands_on_pages_of_their_own(write, noise, arrange, options):
    cube = noise(9, 12, 5, white=65535)
    assert_array_equal(loaded(write(arrange(cube), **options))[0], cube)


def test_pages_are_bands_only_if_most_files_have_as_many(write, noise):
    pages = noise(7, 9, 12)
    paths = [write(pages[:count], f"a/{count}.tif", metadata=None, photometric="minisblack") for count in (2, 3, 7)]
    assert_array_equal(loaded(paths[0])[..., 0], [pages[0]] * 3)
    assert_array_equal(read_images(paths[2], Preprocessing(9, 12, 3))[0][:][0, ..., 2], pages[0])


def test_a_fourth_band_is_kept_although_it_is_called_alpha(write, noise):
    cube = noise(9, 12, 4)
    assert_array_equal(loaded(write(cube, photometric="rgb", extrasamples=["unassalpha"]))[0], cube)


def test_real_transparency_is_no_band(write, noise):
    cube = noise(9, 12, 4)
    cube[..., 3] = [0] + [255] * 11
    (picture,) = loaded(write(cube, photometric="rgb", extrasamples=["unassalpha"]))
    assert_array_equal(picture[:, 1:], cube[:, 1:, :3])
    assert_array_equal(picture[:, 0], 128)


@pytest.mark.parametrize(
    ("dtype", "gap", "declared"),
    [
        ("f4", np.nan, "nan"),
        ("f4", np.nan, None),
        ("f8", -np.inf, None),
        ("f8", -1.7e308, None),
        ("f4", -3.4028235e38, "-3.4028234663852886e+38"),
        ("f4", -9999.9, "-9999.9"),
        ("i2", -32768, "-32768"),
        ("u2", 65535, "65535"),
    ],
)
def test_gaps_take_their_bands_mean(write, dtype, gap, declared):
    cube = np.array([[[10, gap], [gap, gap]], [[20, gap], [60, gap]]], dtype)
    tags = [(GDAL_NODATA, "s", 0, declared)] if declared else []
    (picture,) = loaded(write(cube, photometric="minisblack", planarconfig="contig", extratags=tags))
    assert picture.tolist() == [[[10, 0], [30, 0]], [[20, 0], [60, 0]]]


def test_measurements_are_resized_and_keep_their_values(write):
    write(np.full((30, 20), -4.25, np.float32))
    images = loaded(write(np.full((9, 9), 40_000, np.uint16), "b/1.tif"), size=4)
    assert_allclose(images[:, 1, 1, 0], [-4.25, 40_000], rtol=1e-6)


def test_files_of_another_kind_are_named(write, save, noise):
    for n in range(3):
        path = write(noise(6, 8, 5).astype("f4"), f"a/{n}.tif", planarconfig="contig")
    write(noise(6, 8, 6).astype("f4"), "a/more.tif", planarconfig="contig")
    save("set/a/preview.png", noise(6, 8, 3))
    with pytest.raises(DataError, match=r"(?s)2 of 5 .*more.tif: it has 6 bands, but .* have 5.*preview.png: it has 3"):
        load(path.parents[1])
    with pytest.raises(DataError, match="it has 5 bands, but the training images have 3"):
        read_images(path, Preprocessing(6, 8, 3))
    with pytest.raises(DataError, match="8-bit picture, but the training images hold measurements"):
        read_images(save("a.png", noise(6, 8)), Preprocessing(6, 8, 1, white=None, measured=True))
    with pytest.raises(DataError, match="its values run from -300 to -300"):
        read_images(write(np.full((6, 8), -300, np.int16)), Preprocessing(6, 8, 1))


def test_the_limit_on_bands(write):
    path = write(np.zeros((2, 2, 5000), np.uint8), photometric="minisblack", planarconfig="contig")
    with pytest.raises(DataError, match="5,000 bands is over the limit"):
        read_images(path, Preprocessing(2, 2, 1))

import struct
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps

from archc.data import Preprocessing, load, read_images
from archc.data.files import decode
from archc.data.files.decode import read_header
from archc.errors import DataError


def read(path, *shape, **options):
    return read_images(path, Preprocessing(*shape, **options))[0][:][0]


def oriented(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


@pytest.mark.parametrize("suffix", ["png", "bmp", "tif", "ppm", "webp"])
def test_lossless_files_are_exact(save, noise, suffix):
    pixels = noise(6, 8, 3)
    assert_array_equal(read(save(f"a.{suffix}", pixels, lossless=True), 6, 8, 3), pixels, strict=True)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *(("a.png", mode) for mode in ("1", "L", "LA", "P", "RGBA")),
        *(("a.tif", mode) for mode in ("1", "LA", "P", "CMYK")),
        ("a.gif", "P"),
        ("a.JPG", "L"),
        ("a.jpg", "CMYK"),
        ("a.avif", "RGB"),
    ],
)
def test_every_colour_mode_gives_its_colour(save, name, mode):
    image = Image.new("RGB", (8, 8), (204, 51, 102)).convert(mode)
    assert_allclose(read(save(name, image), 8, 8, 3), image.convert("RGB"), atol=2)


def test_colour_becomes_luma_for_a_grey_model(save, noise):
    image = Image.fromarray(noise(6, 8, 3))
    assert_allclose(read(save("a.png", image), 6, 8, 1)[..., 0], image.convert("L"), atol=1)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_black_and_white_drawings_both_show_on_transparency(save, suffix):
    pixels = np.array([[[0, 0, 0, 255], [0, 0, 0, 0], [255, 255, 255, 0], [255, 255, 255, 255]]], np.uint8)
    assert read(save(f"a.{suffix}", pixels), 1, 4, 1).ravel().tolist() == [0, 128, 128, 255]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_exif_orientation_is_applied_once(save, noise, suffix, orientation):
    stored = Image.fromarray(noise(6, 10))
    path = save(f"a.{suffix}", stored, exif=oriented(orientation), quality=100, lossless=True)
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    header = read_header(str(path))
    assert (header.height, header.width) == upright.shape
    assert_allclose(read(path, *upright.shape, 1)[..., 0], upright, atol=2)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_twelve_bits_in_a_16_bit_file_keep_their_depth(save, noise, suffix, channels):
    pixels = noise(6, 8, channels, white=4095)
    path = save(f"a.{suffix}", bytes(getattr(imagecodecs, f"{suffix}_encode")(pixels.squeeze())))
    assert_array_equal(read(path, 6, 8, channels, white=4095), pixels, strict=True)


def test_a_16_bit_tiff_in_separate_planes(save, noise):
    planes = noise(3, 6, 8, white=65535)
    path = save("a.tif", bytes(imagecodecs.tiff_encode(planes, photometric="rgb", planarconfig="separate")))
    assert_array_equal(read(path, 6, 8, 3, white=65535), planes.transpose(1, 2, 0))


@pytest.mark.parametrize(
    ("value", "white", "expected"),
    [
        (np.uint8(51), 65535, 13107),
        (np.uint8(51), 4095, 819),
        (np.uint8(51), 1, 0.2),
        (np.uint16(52428), 255, 204),
        (np.uint16(819), 65535, 819),
    ],
)
def test_a_file_of_another_depth_is_brought_to_the_models_scale(save, value, white, expected):
    assert_allclose(read(save("a.png", np.full((9, 9), value)), 4, 4, 3, white=white), expected, rtol=1e-6)


def test_the_three_ways_to_resize(save):
    path = save("a.png", np.repeat([[40, 200, 200, 80]], 2, axis=0).astype(np.uint8))
    assert read(path, 2, 2, 1, resize="crop")[..., 0].tolist() == [[200, 200]] * 2
    assert read(path, 4, 4, 1, resize="pad")[..., 0].tolist() == [[0] * 4, *[[40, 200, 200, 80]] * 2, [0] * 4]
    assert read(path, 4, 4, 1, resize="stretch")[..., 0].tolist() == [[40, 200, 200, 80]] * 4


def test_a_big_jpeg_is_decoded_at_reduced_scale(save):
    image = Image.linear_gradient("L").resize((800, 640))
    path = save("a.jpg", image)
    assert decode.decode(str(path), read_header(str(path)), (64, 64)).shape == (80, 100, 1)
    assert_allclose(
        read(path, 16, 16, 1, resize="crop")[..., 0], ImageOps.fit(image, (16, 16), Image.Resampling.BILINEAR), atol=2
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif"])
@pytest.mark.parametrize(
    "damaged",
    [
        b"not exif at all",
        b"II*\0",
        b"II*\0\xff\xff\xff\x7f",
        b"II*\0\x08\0\0\0\xff\xff\x12\x01",
        b"II*\0\x08\0\0\0\x01\0\x12\x01\x02\0\x04\0\0\0top\0\0\0\0\0",  # an orientation in words
        b"II*\0\x08\0\0\0\x01\0\x1a\x01\x05\0\x01\0\0\0\xff\xff\0\0\0\0\0\0",  # a resolution past the end
    ],
)
def test_damaged_exif_does_not_spoil_a_picture(save, suffix, damaged):
    tags = Image.Exif()
    tags[ExifTags.Base.Make] = "a maker with a long name"
    sound = tags.tobytes()[6:]
    content = save(f"a.{suffix}", np.full((8, 6), 99, np.uint8), exif=tags).read_bytes()
    assert sound in content
    path = save(f"a.{suffix}", content.replace(sound, damaged.ljust(len(sound), b"\0")))
    assert_allclose(read(path, 8, 6, 1, resize="pad"), 99, atol=2)


def test_heic_is_read_upright(save):
    pytest.importorskip("pillow_heif").register_heif_opener()
    left_dark = np.repeat([[30, 220]] * 32, 32, axis=1).astype(np.uint8)
    path = save("a.HEIC", left_dark, exif=oriented(6).tobytes())
    assert_allclose(read(path, 64, 32, 1)[[0, -1], 0, 0], [30, 220], atol=4)


def test_heic_without_the_extra_names_the_install_command(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(DataError, match=r'a\.heic: .*pip install "\.\[heic\]"'):
        read(save("a.heic", b""), 8, 8, 3)


def test_the_pixel_limit(save, noise, monkeypatch):
    monkeypatch.setattr("archc.data.files.decode.MOST_PIXELS", 47)
    with pytest.raises(DataError, match="8×6 is over the limit of 47 pixels"):
        read(save("a.png", noise(6, 8)), 6, 8, 1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *(("a.jpg", kind, f"its format is {kind}, which archc does not read") for kind in ("EPS", "PCX", "PDF")),
        ("a.jp2", "JPEG2000", "its format is JPEG 2000"),
        ("a.tga", "TGA", "its format is TGA"),
        ("a.NEF", "TIFF", r"its format is camera raw \(NEF\)"),
        ("a.png", b"\xff\x0a" + bytes(30), "its format is JPEG XL"),
        ("a.png", b'<?xml version="1.0"?>\n<svg/>', "its format is SVG"),
        ("a.jpg", b"\n<!DOCTYPE html><p>Not found", "no image but a web page"),
        ("a.jpg", b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("a.jpg", b"\xff\xd8\xff\xe0" + bytes(30), "starts as a JPEG file, but is damaged"),
        ("a.tif", b"II*\0\xff\xff\0\0", "starts as a TIFF file, but is damaged"),
        ("a.jpg", b"", "the file is empty"),
        ("a.dcm", b"words, and nothing but words", "not an image in a format that archc reads"),
    ],
)
def test_a_refused_format_is_named(save, noise, name, content, message):
    path = save(name, content) if isinstance(content, bytes) else save(name, noise(8, 8), format=content)
    with pytest.raises(DataError, match=message):
        read(path, 4, 4, 1)


@pytest.mark.parametrize(("orientation", "least"), [(1, (32, 200)), (6, (200, 32))])
def test_a_jpeg_is_reduced_as_far_as_both_sides_allow(save, orientation, least):
    path = str(save("a.jpg", np.zeros((256, 1600), np.uint8), exif=oriented(orientation)))
    assert decode.decode(path, read_header(path), least).shape[:2] == least


@pytest.mark.parametrize("resize", ["stretch", "crop"])
def test_a_large_picture_is_resized_as_if_whole(save, noise, resize):
    pixels = noise(900, 700)
    box = (0, 100, 700, 800) if resize == "crop" else None
    whole = Image.fromarray(pixels.astype(np.float32)).resize((50, 50), Image.Resampling.BILINEAR, box)
    assert_array_equal(read(save("a.png", pixels), 50, 50, 1, resize=resize)[..., 0], np.rint(whole))


def tiff(pixels, **options):
    return bytes(imagecodecs.tiff_encode(pixels, **options))


@pytest.mark.parametrize("compression", ["none", "lzw"])
@pytest.mark.parametrize("white", [255, 65535])
def test_white_is_zero(save, noise, white, compression):
    pixels = noise(6, 8, white=white)
    path = save("a.tif", tiff(white - pixels, photometric="miniswhite", compression=compression))
    assert_array_equal(read(path, 6, 8, 1, white=white)[..., 0], pixels)


@pytest.mark.parametrize("compression", ["none", "lzw"])
@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("white", [255, 65535])
def test_premultiplied_alpha_is_applied_once(save, white, planar, compression):
    pixels = np.full((5, 6, 4), np.array([0.4, 0.2, 0, 0.4]) * white).astype(np.min_scalar_type(white))
    stored = pixels if planar == "contig" else pixels.transpose(2, 0, 1).copy()
    options = {"photometric": "rgb", "extrasample": "assocalpha", "planarconfig": planar, "compression": compression}
    image = read(save("a.tif", tiff(stored, **options)), 5, 6, 3, white=white)
    assert_allclose(image[0, 0] / white, [0.7, 0.5, 0.3], atol=0.005)


@pytest.mark.parametrize("compression", ["none", "lzw"])
def test_signed_bytes_keep_their_order(save, compression):
    path = save("a.tif", tiff(np.array([[-128, -1, 0, 127]] * 2, np.int8), compression=compression))
    assert read(path, 2, 4, 1)[0, :, 0].tolist() == [0, 127, 128, 255]


@pytest.mark.parametrize("maxval", [1000, 4095, 65535])
@pytest.mark.parametrize(("magic", "channels"), [("P5", 1), ("P6", 3), ("P2", 1), ("P3", 3)])
def test_a_deep_pnm_file_keeps_its_values(save, noise, magic, channels, maxval):
    pixels = noise(6, 8, channels, white=maxval)
    body = pixels.astype(">u2").tobytes() if magic in ("P5", "P6") else " ".join(map(str, pixels.ravel())).encode()
    path = save("set/a/1.pnm", f"{magic}\n# a camera\n8 6\n{maxval}\n".encode() + body)
    dataset = load(path.parents[1])
    assert dataset.preprocessing.white == maxval
    assert_array_equal(dataset.train.images[:][0], pixels, strict=True)


def test_a_declared_depth_is_believed_however_dark_the_picture(save):
    png = save("plain.png", np.full((4, 4), 2570, np.uint16)).read_bytes()
    chunk, after_ihdr = b"sBIT\x0c", 33
    png = png[:after_ihdr] + struct.pack(">I5sI", 1, chunk, zlib.crc32(chunk)) + png[after_ihdr:]
    paths = [
        save("a.png", png),
        save("a.pgm", b"P5 4 4 1023\n" + np.full(16, 40, ">u2").tobytes()),
        save("a.tif", np.full((4, 4), 642, np.uint16), tiffinfo={ExifTags.Base.MaxSampleValue: 16383}),
    ]
    assert [read(path, 4, 4, 1)[0, 0, 0] for path in paths] == [10, 10, 10]

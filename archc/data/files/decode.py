"""One image file to upright pixels. Pillow reads every header and most pixels; imagecodecs keeps 16-bit colour."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from archc.data.files.listing import HEIF_SUFFIXES
from archc.extras import require

MOST_PIXELS = 80_000_000

# A fixed list, because some of Pillow's other formats are programs: it hands EPS to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
_TAG = ExifTags.Base
_SEPARATE_PLANES = 2

# libpng remarks on harmless flaws in metadata, once for each file.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


class Header(NamedTuple):
    format: str
    height: int  # when upright
    width: int
    colour: bool
    deep: bool  # more than 8 bits a sample
    orientation: int  # as EXIF numbers it


def read_header(path: str) -> Header:
    with _opened(path) as image:
        if image.width * image.height > MOST_PIXELS:
            raise ValueError(f"{image.width}×{image.height} is over the limit of {MOST_PIXELS:,} pixels")
        # The base class's method, because PNG's own decodes the whole file.
        orientation = Image.Image.getexif(image).get(_TAG.Orientation, 1)
        width, height = image.size
        if orientation in (5, 6, 7, 8) and image.format != "TIFF":  # Pillow gives a TIFF's size upright
            width, height = height, width
        colour = image.mode == "P" or Image.getmodebase(image.mode) != "L"
        return Header(str(image.format), height, width, colour, _is_deep(image), orientation)


def decode(path: str, header: Header, least_side: int) -> np.ndarray:
    """H×W×C of uint8 or uint16: grey or RGB, then any alpha. A JPEG is shrunk, but not below `least_side`."""
    if header.format == "PNG":  # also three times as fast as Pillow on small files
        return _upright(imagecodecs.png_decode(Path(path).read_bytes()), header.orientation)
    with _opened(path) as image:
        if header.format == "TIFF" and header.deep and header.colour:
            return _upright(_decode_deep_tiff(path, image), header.orientation)
        image.draft(None, (least_side, least_side))
        if header.deep:
            pixels = np.asarray(image).astype(np.uint16, copy=False)
        else:
            mode = ("RGB" if header.colour else "L") + ("A" if image.has_transparency_data else "")
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
        return _upright(pixels, 1 if header.format == "TIFF" else header.orientation)  # Pillow has turned a TIFF


@contextmanager
def _opened(path: str) -> Iterator[Image.Image]:
    formats: tuple[str, ...] = _FORMATS
    if path.lower().endswith(HEIF_SUFFIXES):
        require("pillow_heif", extra="heic", purpose="reading HEIC").register_heif_opener()
        formats += ("HEIF",)
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (making a Path takes a tenth of a small file's time)
            yield Image.open(file, formats=formats)
    except UnidentifiedImageError:
        raise ValueError("not an image in a format that archc reads") from None
    except Image.DecompressionBombError:
        raise ValueError(f"over the limit of {MOST_PIXELS:,} pixels") from None


def _is_deep(image: Image.Image) -> bool:
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise ValueError("its pixels are signed, 32-bit or floating-point; pass such images as arrays in an .npz file")
    if image.format == "PNG":
        return ";16" in image.tile[0].args  # type: ignore[attr-defined]
    if image.format == "TIFF" and image.mode in ("RGB", "RGBA"):
        return bool(np.max(image.getexif()[_TAG.BitsPerSample]) > 8)
    return image.mode.startswith("I")


def _decode_deep_tiff(path: str, image: Image.Image) -> np.ndarray:
    pixels = imagecodecs.tiff_decode(Path(path).read_bytes())
    if image.getexif().get(_TAG.PlanarConfiguration) == _SEPARATE_PLANES:
        pixels = np.moveaxis(pixels, 0, -1)
    return pixels[..., : len(image.getbands())]


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    pixels = np.atleast_3d(pixels)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels

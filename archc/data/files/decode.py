"""One image file to upright pixels.

Pillow reads most formats. It cuts 16-bit colour to 8 bits, so imagecodecs takes such TIFF files, and all PNG files,
on which it is also three times as fast.
"""

import io
import logging
import struct
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from archc.data.files.listing import HEIF_SUFFIXES
from archc.extras import require

MOST_PIXELS = 80_000_000

# A fixed list, because some of Pillow's other formats are programs: it hands EPS to Ghostscript.
_FORMATS = ("JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
_TAG = ExifTags.Base
_SIDEWAYS = (5, 6, 7, 8)
_SEPARATE_PLANES = 2

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_CHUNK = struct.Struct(">I4s")  # length, kind
_PNG_IHDR = struct.Struct(">8xIIBB7x")  # width, height, bits a sample, colour type
_PNG_CHECKSUM_BYTES = 4
_PNG_COLOUR_FLAG = 2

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
    with _open(path) as file:
        header = _png_header(file) if file.read(len(_PNG_SIGNATURE)) == _PNG_SIGNATURE else _pillow_header(file)
    if not header.width * header.height:
        raise ValueError("it has no pixels")
    if header.width * header.height > MOST_PIXELS:
        raise ValueError(f"{header.width}×{header.height} is over the limit of {MOST_PIXELS:,} pixels")
    if header.orientation in _SIDEWAYS and header.format != "TIFF":  # Pillow gives a TIFF's size upright
        return header._replace(height=header.width, width=header.height)
    return header


def decode(path: str, header: Header, least_side: int) -> np.ndarray:
    """H×W×C of uint8 or uint16: grey or RGB, then any alpha. A JPEG is shrunk, but not below `least_side`."""
    with _open(path) as file:
        if header.format == "PNG":
            return _upright(imagecodecs.png_decode(file.read()), header.orientation)
        image = _pillow_image(file)
        if header.format == "TIFF" and header.deep and header.colour:
            return _upright(_decode_deep_tiff(file, image), header.orientation)
        image.draft(None, (least_side, least_side))
        if header.deep:
            pixels = np.asarray(image).astype(np.uint16, copy=False)
        else:
            mode = ("RGB" if header.colour else "L") + ("A" if image.has_transparency_data else "")
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
        return _upright(pixels, 1 if header.format == "TIFF" else header.orientation)  # Pillow has turned a TIFF


def _open(path: str) -> BinaryIO:
    # Making a Path and asking the system for a buffer size would take a fifth of a small file's time.
    return open(path, "rb", buffering=io.DEFAULT_BUFFER_SIZE)  # noqa: PTH123


def _png_header(file: BinaryIO) -> Header:
    """The chunks before the pixels, of which IHDR is always the first. Pillow does not report a PNG's depth."""
    orientation = 1
    try:
        width, height, bits, colour_type = _PNG_IHDR.unpack(file.read(_PNG_IHDR.size))
        while (chunk := _PNG_CHUNK.unpack(file.read(_PNG_CHUNK.size)))[1] != b"IDAT":
            length, kind = chunk
            end = file.tell() + length + _PNG_CHECKSUM_BYTES
            if kind == b"eXIf":
                exif = Image.Exif()
                exif.load(file.read(length))
                orientation = exif.get(_TAG.Orientation, 1)
            file.seek(end)
    except struct.error:
        raise ValueError("the file is cut off") from None
    return Header("PNG", height, width, bool(colour_type & _PNG_COLOUR_FLAG), bits > 8, orientation)


def _pillow_header(file: BinaryIO) -> Header:
    image = _pillow_image(file)
    colour = image.mode == "P" or Image.getmodebase(image.mode) != "L"
    orientation = image.getexif().get(_TAG.Orientation, 1)
    return Header(str(image.format), image.height, image.width, colour, _is_deep(image), orientation)


def _pillow_image(file: BinaryIO) -> Image.Image:
    formats: tuple[str, ...] = _FORMATS
    if file.name.lower().endswith(HEIF_SUFFIXES):
        require("pillow_heif", extra="heic", purpose="reading HEIC").register_heif_opener()
        formats += ("HEIF",)
    try:
        return Image.open(file, formats=formats)
    except UnidentifiedImageError:
        raise ValueError("not an image in a format that archc reads") from None
    except Image.DecompressionBombError:
        raise ValueError(f"over the limit of {MOST_PIXELS:,} pixels") from None


def _is_deep(image: Image.Image) -> bool:
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise ValueError("its pixels are signed, 32-bit or floating-point; pass such images as arrays in an .npz file")
    if image.format == "TIFF" and image.mode in ("RGB", "RGBA"):
        return bool(np.max(image.getexif()[_TAG.BitsPerSample]) > 8)
    return image.mode.startswith("I")


def _decode_deep_tiff(file: BinaryIO, image: Image.Image) -> np.ndarray:
    file.seek(0)
    pixels = imagecodecs.tiff_decode(file.read())
    if image.getexif().get(_TAG.PlanarConfiguration) == _SEPARATE_PLANES:
        pixels = np.moveaxis(pixels, 0, -1)
    return pixels[..., : len(image.getbands())]


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    pixels = np.atleast_3d(pixels)
    if orientation in _SIDEWAYS:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels

"""What an image file says of itself, with no pixel read."""

import io
import struct
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from archc.data.files.listing import HEIF_SUFFIXES
from archc.data.preprocessing import WHITE_8, WHITE_16
from archc.support.extras import require

MOST_PIXELS = 80_000_000
SIDEWAYS = (5, 6, 7, 8)  # of EXIF's orientations

# A fixed list, because some of Pillow's other formats are programs: it hands EPS to Ghostscript.
_FORMATS = ("JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
_TAG = ExifTags.Base
_TIFF_WHITE_IS_ZERO, _TIFF_ASSOCIATED_ALPHA, _TIFF_SIGNED = 0, 1, 2
_LESSER_WHITES = [2**bits - 1 for bits in range(9, 16)]

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_CHUNK = struct.Struct(">I4s")  # length, kind
_PNG_IHDR = struct.Struct(">8xIIBB7x")  # width, height, bits a sample, colour type
_PNG_CHECKSUM_BYTES = 4
_PNG_COLOUR_FLAG, _PNG_ALPHA_FLAG = 2, 4


class Header(NamedTuple):
    format: str
    height: int  # when upright
    width: int
    colour: bool
    white: int | None = WHITE_8  # None for 16-bit samples of which the file does not say how many are used
    orientation: int = 1  # as EXIF numbers it
    alpha: bool = False
    progressive: bool = False
    # These three say what the decoders leave undone.
    signed: bool = False
    negative: bool = False
    premultiplied: bool = False

    @property
    def deep(self) -> bool:
        return self.white != WHITE_8


def read_header(path: str) -> Header:
    with open_file(path) as file:
        header = _png_header(file) if file.read(len(_PNG_SIGNATURE)) == _PNG_SIGNATURE else _pillow_header(file)
    if not header.width * header.height:
        raise ValueError("it has no pixels")
    if header.width * header.height > MOST_PIXELS:
        raise ValueError(f"{header.width}×{header.height} is over the limit of {MOST_PIXELS:,} pixels")
    if header.orientation in SIDEWAYS and header.format != "TIFF":  # Pillow gives a TIFF's size upright
        return header._replace(height=header.width, width=header.height)
    return header


def open_file(path: str) -> BinaryIO:
    # Making a Path and asking the system for a buffer size would take a fifth of a small file's time.
    return open(path, "rb", buffering=io.DEFAULT_BUFFER_SIZE)  # noqa: PTH123


def pillow_image(file: BinaryIO) -> Image.Image:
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


def _png_header(file: BinaryIO) -> Header:
    """The chunks before the pixels, of which IHDR is always the first. Pillow does not report a PNG's depth."""
    orientation = 1
    try:
        width, height, bits, colour_type = _PNG_IHDR.unpack(file.read(_PNG_IHDR.size))
        white, alpha = WHITE_8 if bits <= 8 else None, bool(colour_type & _PNG_ALPHA_FLAG)
        while (chunk := _PNG_CHUNK.unpack(file.read(_PNG_CHUNK.size)))[1] != b"IDAT":
            length, kind = chunk
            end = file.tell() + length + _PNG_CHECKSUM_BYTES
            if kind == b"eXIf":
                exif = Image.Exif()
                exif.load(file.read(length))
                orientation = exif.get(_TAG.Orientation, 1)
            elif kind == b"sBIT":  # however few bits are significant, the standard has them scaled to the full range
                white = white or WHITE_16
            elif kind == b"tRNS":
                alpha = True
            file.seek(end)
    except struct.error:
        raise ValueError("the file is cut off") from None
    return Header("PNG", height, width, bool(colour_type & _PNG_COLOUR_FLAG), white, orientation, alpha)


def _pillow_header(file: BinaryIO) -> Header:
    image = pillow_image(file)
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise ValueError(
            "its pixels are signed 16-bit, 32-bit or floating-point; pass such images as arrays in an .npz file"
        )
    tags = image.getexif()
    header = Header(
        str(image.format),
        image.height,
        image.width,
        colour=image.mode == "P" or Image.getmodebase(image.mode) != "L",
        white=_pnm_white(image) if image.format == "PPM" else WHITE_16 if image.mode.startswith("I") else WHITE_8,
        orientation=tags.get(_TAG.Orientation, 1),
        alpha=image.has_transparency_data,
        progressive="progressive" in image.info,
    )
    return _with_tiff_tags(header, image.mode, tags) if image.format == "TIFF" else header


def _pnm_white(image: Image.Image) -> int | None:
    """Programs write a maxval of 65535 for any 16-bit array, so that one declares nothing."""
    arguments = image.tile[0].args  # type: ignore[attr-defined]
    maxval = arguments[-1] if isinstance(arguments, tuple) else WHITE_16 if image.mode == "I" else WHITE_8
    return None if maxval == WHITE_16 else max(maxval, WHITE_8)


def _with_tiff_tags(header: Header, mode: str, tags: Image.Exif) -> Header:
    def value(tag: int, default: int) -> int:
        return int(np.max(tags.get(tag, default), initial=0))

    header = header._replace(premultiplied=mode == "RGBA" and value(_TAG.ExtraSamples, 0) == _TIFF_ASSOCIATED_ALPHA)
    bits = value(_TAG.BitsPerSample, 1)
    if bits <= 8 or mode == "CMYK":
        return header._replace(signed=value(_TAG.SampleFormat, 1) == _TIFF_SIGNED)
    # Some programs put the picture's own brightest value in MaxSampleValue, which is no depth.
    declared = min(value(_TAG.MaxSampleValue, WHITE_16), 2**bits - 1)
    return header._replace(
        white=next((white for white in (declared, 2**bits - 1) if white in _LESSER_WHITES), None),
        negative=value(_TAG.PhotometricInterpretation, 1) == _TIFF_WHITE_IS_ZERO,
    )

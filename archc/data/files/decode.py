"""One image file to upright pixels, and the memory that this takes.

Pillow reads most formats. It cuts 16-bit colour to 8 bits, so imagecodecs takes such TIFF files, and all PNG files,
on which it is also three times as fast. It rescales deep PNM files, so netpbmfile takes those.
"""

import logging
import os
from typing import BinaryIO

import imagecodecs
import numpy as np
from netpbmfile import NetpbmFile
from PIL import ExifTags, Image

from archc.data.files.header import SIDEWAYS, Header, open_file, pillow_image

_SEPARATE_PLANES = 2
_JPEG_FORMATS = ("JPEG", "MPO")
_JPEG_REDUCTIONS = (8, 4, 2)
_DECODER_BYTES = {"WEBP": 3, "AVIF": 3, "HEIF": 3}  # measured, for each pixel, beyond what Pillow's own decoders take
_PLAIN_PNM_BYTES = 80  # for each sample that is written as a decimal number
_MOST_PNM_HEADER_BYTES = 4096

# libpng remarks on harmless flaws in metadata, once for each file.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def decode(path: str, header: Header, least: tuple[int, int]) -> np.ndarray:
    """H×W×C of uint8 or uint16: grey or RGB, then any alpha. A JPEG is shrunk, but not below the `least` H×W."""
    with open_file(path) as file:
        if header.format == "PNG":
            return _upright(imagecodecs.png_decode(file.read()), header.orientation)
        if header.format == "PPM" and header.deep:
            return NetpbmFile(file).asarray().reshape(-1, header.height, header.width, _channels(header))[0]
        image = pillow_image(file)
        if _is_beyond_pillow(header):
            return _upright(_decode_tiff(file, image), header.orientation)
        image.draft(None, least if header.orientation in SIDEWAYS else least[::-1])  # it takes the stored W×H
        if header.deep:
            pixels = np.asarray(image)
        else:
            mode = ("RGB" if header.colour else "L") + ("A" if header.alpha else "")
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
        if header.signed:
            pixels = pixels ^ 128  # −128 to 127 becomes 0 to 255
        return _upright(pixels, 1 if header.format == "TIFF" else header.orientation)  # Pillow has turned a TIFF


def decoding_bytes(path: str, header: Header, least: tuple[int, int]) -> int:
    """The most memory that `decode` holds at once."""
    pixels, channels = header.height * header.width, _channels(header)
    array = channels * (2 if header.deep else 1)
    # Its image, perhaps a converted one, and the array, of which older releases make a second copy.
    pillow = 5 + 2 * array if channels > 1 else 3 * array
    if header.format in _JPEG_FORMATS:
        most = min(header.height // least[0], header.width // least[1])
        reduction = next((factor for factor in _JPEG_REDUCTIONS if factor <= most), 1)
        coefficients = 2 * channels if header.progressive else 0  # of the full size, kept until the last scan
        return pixels * pillow // reduction**2 + pixels * coefficients
    stored = os.path.getsize(path)  # noqa: PTH202 (see open_file)
    if header.format == "PPM" and header.deep:
        plain = abs(stored - pixels * array) > _MOST_PNM_HEADER_BYTES
        return stored + pixels * (channels * _PLAIN_PNM_BYTES if plain else array)
    if header.format == "PNG" or _is_beyond_pillow(header):
        return stored + pixels * array
    if header.format in _DECODER_BYTES:
        return stored + pixels * (pillow + _DECODER_BYTES[header.format])
    return pixels * pillow


def _channels(header: Header) -> int:
    return (3 if header.colour else 1) + (1 if header.alpha else 0)


def _is_beyond_pillow(header: Header) -> bool:
    return header.format == "TIFF" and header.colour and (header.deep or header.premultiplied)


def _decode_tiff(file: BinaryIO, image: Image.Image) -> np.ndarray:
    file.seek(0)
    pixels = imagecodecs.tiff_decode(file.read())
    if image.getexif().get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES:
        pixels = np.moveaxis(pixels, 0, -1)
    return pixels[..., : len(image.getbands())]


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    pixels = np.atleast_3d(pixels)
    if orientation in SIDEWAYS:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels

"""One picture to its header and to upright pixels, and the memory that this takes."""

from typing import BinaryIO

import numpy as np
from netpbmfile import NetpbmFile

from archc.data.files.formats import arrays, dicom, pillow, png
from archc.data.files.formats.refused import check_not_raw
from archc.data.files.header import MOST_BANDS, MOST_PIXELS, MOST_VALUES, SIDEWAYS, Header
from archc.data.files.held import decoded_content, open_file, stored_bytes
from archc.data.files.suffixes import DICOM_SUFFIXES, HEAD_BYTES, starts_as_dicom

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_FIRST_DICOM_GROUPS = (b"\2\0", b"\x08\0")  # of a file with no preamble
_JPEG_FORMATS = ("JPEG", "MPO")
_JPEG_REDUCTIONS = (8, 4, 2)
_DECODER_BYTES = {"WEBP": 3, "AVIF": 3, "HEIF": 3}  # measured, for each pixel, beyond what Pillow's own decoders take
_COPIES = {"PNG": 1, "TIFF": 3, "DICOM": 4, "array": 2}  # of the pixels, at once
_PLAIN_PNM_BYTES = 80  # for each sample that is written as a decimal number
_MOST_PNM_HEADER_BYTES = 4096


def read_header(path: str) -> Header:
    if (content := decoded_content(path)) is None:
        with open_file(path) as file:
            header = _file_header(file, path)
    elif isinstance(content, np.ndarray):
        header = arrays.header(content.shape, content.dtype)
    else:
        header = pillow.header(content)._replace(format="Pillow")
    size, pixels = f"{header.width}×{header.height}", header.width * header.height
    if not pixels:
        raise ValueError("it has no pixels")
    if pixels > MOST_PIXELS:
        raise ValueError(f"{size} is over the limit of {MOST_PIXELS:,} pixels")
    if header.bands > MOST_BANDS or pixels * header.bands > MOST_VALUES:
        raise ValueError(
            f"{size} in {header.bands:,} bands is over the limit of {MOST_BANDS:,} bands and {MOST_VALUES:,} values"
        )
    return header._replace(height=header.width, width=header.height) if header.orientation in SIDEWAYS else header


def decode(path: str, header: Header, least: tuple[int, int]) -> np.ndarray:
    """H×W×C of uint8 or uint16, or float32 for measurements. A JPEG is shrunk, but not below the `least` H×W."""
    if (content := decoded_content(path)) is None:
        with open_file(path) as file:
            pixels = _file_pixels(file, path, header, least)
    else:
        pixels = content if isinstance(content, np.ndarray) else pillow.pixels(content, header, least)
    if header.measured and header.format not in ("TIFF", "DICOM"):
        pixels = arrays.as_measurements(pixels)
    return _upright(pixels, header.orientation)


def decoding_bytes(path: str, header: Header, least: tuple[int, int]) -> int:
    """The most memory that `decode` holds at once."""
    pixels, channels = header.height * header.width, header.channels
    array = channels * header.sample_bytes
    # Its image, perhaps a converted one, and the array, of which older releases make a second copy.
    in_pillow = 5 + 2 * array if channels > 1 else 3 * array
    if header.format in _JPEG_FORMATS:
        most = min(header.height // least[0], header.width // least[1])
        reduction = next((factor for factor in _JPEG_REDUCTIONS if factor <= most), 1)
        coefficients = 2 * channels if header.progressive else 0  # of the full size, kept until the last scan
        return pixels * in_pillow // reduction**2 + pixels * coefficients
    stored = stored_bytes(path)
    if _is_deep_pnm(header):
        plain = abs(stored - pixels * array) > _MOST_PNM_HEADER_BYTES
        return stored + pixels * (channels * _PLAIN_PNM_BYTES if plain else array)
    if header.format == "TIFF":  # it may hold many more pictures, which are not read
        stored = min(stored, 2 * pixels * array)
    if not header.by_pillow:
        return stored + pixels * array * _COPIES[header.format]
    if header.format in _DECODER_BYTES:
        return stored + pixels * (in_pillow + _DECODER_BYTES[header.format])
    return pixels * in_pillow


def _file_header(file: BinaryIO, name: str) -> Header:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    if head.startswith(png.SIGNATURE):
        return png.header(file)
    if starts_as_dicom(head) or (head.startswith(_FIRST_DICOM_GROUPS) and name.lower().endswith(DICOM_SUFFIXES)):
        return dicom.header(file)
    check_not_raw(name)
    if head.startswith(_TIFF_SIGNATURES):
        from archc.data.files.formats import tiff  # slow to import

        if header := tiff.header(file):
            return header
    return pillow.header(pillow.opened(file, name))


def _file_pixels(file: BinaryIO, name: str, header: Header, least: tuple[int, int]) -> np.ndarray:
    if _is_deep_pnm(header):  # Pillow would rescale it
        return NetpbmFile(file).asarray().reshape(-1, header.height, header.width, header.channels)[0]
    if header.by_pillow:
        return pillow.pixels(pillow.opened(file, name), header, least)
    if header.format == "TIFF":
        from archc.data.files.formats import tiff

        return tiff.pixels(file, header)
    return png.pixels(file) if header.format == "PNG" else dicom.pixels(file, header)


def _is_deep_pnm(header: Header) -> bool:
    return header.format == "PPM" and header.deep and not header.measured


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    pixels = np.atleast_3d(pixels)
    if orientation in SIDEWAYS:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels

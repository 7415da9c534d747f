"""PNG, through imagecodecs. Pillow does not report its depth, cuts colour to 8 bits, and takes three times as long."""

import logging
import struct
from typing import BinaryIO

import imagecodecs
import numpy as np

from archc.data.files.formats.pillow import orientation_of
from archc.data.files.header import Header
from archc.data.preprocessing import WHITE_8, WHITE_16

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHUNK = struct.Struct(">I4s")  # length, kind
_IHDR = struct.Struct(">16xIIBB7x")  # width, height, bits a sample, colour type
_CHECKSUM_BYTES = 4
_COLOUR_FLAG, _ALPHA_FLAG = 2, 4

# libpng remarks on harmless flaws in metadata, once for each file.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def header(file: BinaryIO) -> Header:
    """From the chunks before the pixels, of which IHDR is always the first."""
    orientation = 1
    try:
        width, height, bits, colour_type = _IHDR.unpack(file.read(_IHDR.size))
        white, alpha = WHITE_8 if bits <= 8 else None, bool(colour_type & _ALPHA_FLAG)
        while (chunk := _CHUNK.unpack(file.read(_CHUNK.size)))[1] != b"IDAT":
            length, kind = chunk
            end = file.tell() + length + _CHECKSUM_BYTES
            if kind == b"eXIf":
                orientation = orientation_of(file.read(length))
            elif kind == b"sBIT":  # however few bits are significant, the standard has them scaled to the full range
                white = white or WHITE_16
            elif kind == b"tRNS":
                alpha = True
            file.seek(end)
    except struct.error:
        raise ValueError("the file is cut off") from None
    return Header("PNG", height, width, bool(colour_type & _COLOUR_FLAG), white, orientation, alpha)


def pixels(file: BinaryIO) -> np.ndarray:
    return imagecodecs.png_decode(file.read())

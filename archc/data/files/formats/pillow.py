"""The formats that Pillow reads in full, and its images in memory."""

import io
import warnings
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from archc.data.files.formats.refused import refusal
from archc.data.files.header import MOST_PIXELS, SIDEWAYS, Header
from archc.data.files.suffixes import HEAD_BYTES, HEIF_SUFFIXES
from archc.data.preprocessing import WHITE_8, WHITE_16
from archc.support.extras import require

# A fixed list, because some of Pillow's other formats are programs: it hands EPS to Ghostscript.
_FORMATS = ("JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_BYTES_TO_EXIF = 2**17

# Its remarks on damaged metadata, which name no file.
warnings.filterwarnings("ignore", ".*(exif|tag |truncated file read)", UserWarning, r"PIL\.TiffImagePlugin")


def opened(file: BinaryIO, name: str) -> Image.Image:
    file.seek(0)
    head = file.read(HEAD_BYTES)
    formats: tuple[str, ...] = _FORMATS
    if name.lower().endswith(HEIF_SUFFIXES) or (head[8:12] in _HEIF_BRANDS and b"avif" not in head[:40]):
        require("pillow_heif", extra="heic", purpose="reading HEIC").register_heif_opener()
        formats += ("HEIF",)
    try:
        return _opened_despite_exif(file, formats)
    except UnidentifiedImageError:
        raise ValueError(refusal(head, name, (*formats, "PNG"))) from None
    except Image.DecompressionBombError:
        raise ValueError(f"over the limit of {MOST_PIXELS:,} pixels") from None


def header(image: Image.Image) -> Header:
    is_pnm = image.format == "PPM" and image.mode != "F" and bool(image.tile)  # type: ignore[attr-defined]
    deep = image.mode[0] in "IF"
    return Header(
        str(image.format),
        image.height,
        image.width,
        colour=image.mode in ("P", "PA") or Image.getmodebase(image.mode) != "L",
        white=_pnm_white(image) if is_pnm else None if deep else WHITE_8,
        orientation=1 if image.format == "TIFF" else orientation_of(image),  # Pillow turns a TIFF itself
        alpha=image.has_transparency_data and not deep,
        progressive="progressive" in image.info,
        measured=image.mode in ("I", "F") and not is_pnm,
        by_pillow=True,
    )


def pixels(image: Image.Image, header: Header, least: tuple[int, int]) -> np.ndarray:
    image.draft(None, least if header.orientation in SIDEWAYS else least[::-1])  # it takes the stored W×H
    mode = image.mode if header.deep else ("RGB" if header.colour else "L") + ("A" if header.alpha else "")
    return np.asarray(image if image.mode == mode else image.convert(mode))


def orientation_of(source: Image.Image | bytes) -> int:
    """From an image or an EXIF block. A picture whose EXIF is damaged is taken as it is stored."""
    try:
        if isinstance(source, bytes):
            tags = Image.Exif()
            tags.load(source)
        else:
            tags = source.getexif()
        return int(tags.get(ExifTags.Base.Orientation, 1))
    except Exception:  # on damaged bytes, the parser raises nearly every kind
        return 1


def _opened_despite_exif(file: BinaryIO, formats: tuple[str, ...]) -> Image.Image:
    """The JPEG and AVIF readers parse EXIF as they open a file, so on a second try they are not shown it."""
    try:
        return Image.open(file, formats=formats)
    except Exception:
        file.seek(0)
        if (start := (head := file.read(_BYTES_TO_EXIF)).find(b"Exif\0")) < 0:
            raise
    image = Image.open(io.BytesIO(head.replace(b"Exif", b"Junk") + file.read()), formats=formats)
    image.info["exif"] = head[start:]  # its orientation may be sound
    return image


def _pnm_white(image: Image.Image) -> int | None:
    """Programs write a maxval of 65535 for any 16-bit array, so that one declares nothing."""
    arguments = image.tile[0].args  # type: ignore[attr-defined]
    maxval = arguments[-1] if isinstance(arguments, tuple) else WHITE_16 if image.mode == "I" else WHITE_8
    return None if maxval == WHITE_16 else max(maxval, WHITE_8)

"""Which files are images, told without the imaging libraries."""

import os

HEIF_SUFFIXES = (".heic", ".heif")
DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
READABLE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".btf", ".bmp", ".gif", ".webp", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", *HEIF_SUFFIXES, *DICOM_SUFFIXES),
)
# These are listed so that they are reported as unreadable, and do not drop out of a class unnoticed.
_OTHER_PICTURE_SUFFIXES = (".exr", ".jp2", ".jxl", ".psd", ".svg", ".tga")
HEAD_BYTES = 132  # that show a file's format


def is_image_name(name: str) -> bool:
    return name.lower().endswith(READABLE_SUFFIXES + _OTHER_PICTURE_SUFFIXES)


def is_image_file(name: str, path: str) -> bool:
    """By its name, except that scanners write DICOM files with no suffix, or name them by a dotted number."""
    if is_image_name(name):
        return True
    if ("." in name and not name.rpartition(".")[2].isdigit()) or name.upper() == "DICOMDIR":
        return False
    try:
        with open(path, "rb", buffering=0, opener=_without_waiting) as file:
            return starts_as_dicom(file.read(HEAD_BYTES) or b"")
    except OSError:
        return False


def starts_as_dicom(head: bytes) -> bool:
    return head[128:HEAD_BYTES] == b"DICM"


def _without_waiting(path: str, flags: int) -> int:
    """A named pipe would block."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))

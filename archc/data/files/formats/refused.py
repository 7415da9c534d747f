"""Names the format of a file that is not read."""

import re
from collections.abc import Collection

from PIL import Image

_RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2")
_BY_SUFFIX = {".tga": "TGA", ".nii": "NIfTI", ".nii.gz": "NIfTI", ".svg": "SVG"}
_BY_START = {  # those that Pillow does not know
    rb"\xff\x0a|....JXL ": "JPEG XL",
    rb"\x76\x2f\x31\x01": "OpenEXR",
    rb"%PDF": "PDF",
    rb"\x93NUMPY": "NumPy",
    rb"PK\x03\x04": "ZIP",
    rb"(?i).*<svg": "SVG",
    rb"(?i).*<(!doctype html|html)": "HTML",
    rb"....ftyp(isom|mp4|qt)|RIFF....AVI |\x1a\x45\xdf\xa3": "video",
    rb"version https://git-lfs": "Git LFS pointer",
}
_REMEDY = "which archc does not read; convert it to PNG or TIFF"


def check_not_raw(name: str) -> None:
    """Most raw files are TIFF inside, and would give their thumbnail."""
    if name.lower().endswith(_RAW_SUFFIXES):
        raise ValueError(f"its format is camera raw ({name[-3:].upper()}), {_REMEDY}")


def refusal(head: bytes, name: str, readable: Collection[str]) -> str:
    """From the file's first bytes and its name alone: no other parser is run on it."""
    if not head:
        return "the file is empty"
    Image.init()
    found = [
        *(kind for suffix, kind in _BY_SUFFIX.items() if name.lower().endswith(suffix)),
        *(kind for start, kind in _BY_START.items() if re.match(start, head, re.DOTALL)),
        *(kind for kind, (_, accepts) in Image.OPEN.items() if accepts and len(head) >= 16 and accepts(head[:16])),
    ]
    if not found:
        return "not an image in a format that archc reads"
    if found[0] in readable:
        return f"it starts as a {found[0]} file, but is damaged or of a kind that cannot be decoded"
    if found[0] in ("HTML", "Git LFS pointer"):
        return f"it is no image but {'a web page' if found[0] == 'HTML' else 'a Git LFS pointer'}; download it again"
    return f"its format is {found[0].replace('JPEG2000', 'JPEG 2000')}, {_REMEDY}"

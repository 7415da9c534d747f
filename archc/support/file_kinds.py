"""What a file holds, by its first bytes and whatever its name."""

import re
from enum import Enum
from pathlib import Path

_HEAD_BYTES = 4096


class Kind(Enum):
    TEXT = "text"
    MODEL = "an archc model"
    ONNX = "an ONNX model"
    PNG_PLOT = "a plot"
    SVG = "an SVG drawing"
    PDF = "a PDF document"
    OTHER = "an image or other binary data"


_OPENINGS = {  # the first that matches
    rb"PK\x03\x04.{26}header\.npy.*archc model": Kind.MODEL,
    rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a]": Kind.ONNX,  # its IR version, and the tag of a later field
    rb"\x89PNG.*Software\x00Matplotlib": Kind.PNG_PLOT,
    rb"(\xef\xbb\xbf)?\s*(?>(<\?.*?\?>|<!--.*?-->)\s*)*+<(!DOCTYPE )?svg": Kind.SVG,
    rb"%PDF": Kind.PDF,
    rb"P[1-7Ff]\s+[#\dW]": Kind.OTHER,  # Netpbm pictures can be all text
    rb"\xff\xfe|\xfe\xff": Kind.TEXT,  # UTF-16
    rb".*[\x00-\x06]": Kind.OTHER,
}


def kind_of(path: Path) -> Kind:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return next((kind for opening, kind in _OPENINGS.items() if re.match(opening, head, re.DOTALL)), Kind.TEXT)


def kind_of_plot(path: Path) -> Kind:
    """What will be written under this name. Plots in other formats cannot be told from photographs."""
    return {".png": Kind.PNG_PLOT, ".svg": Kind.SVG, ".pdf": Kind.PDF}.get(path.suffix.lower(), Kind.OTHER)

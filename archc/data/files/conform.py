"""Brings decoded pixels to the size, channels and scale that a preprocessing record asks for."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from archc.data.files.header import Header
from archc.data.preprocessing import Preprocessing

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601
_PIXELS_PER_BAND = 250_000

Box = tuple[float, float, float, float]


def conform(pixels: np.ndarray, header: Header, white: int, target: Preprocessing) -> np.ndarray:
    """Grey or RGB pixels, with or without alpha, that run to `white`, as an array of the target's shape and type."""
    assert target.white is not None
    if pixels.shape == target.shape and white == target.white and not header.negative:
        return np.minimum(pixels, white) if header.deep else pixels
    height, width, channels = pixels.shape
    (new_width, new_height), (left, top, right, bottom) = _placement(height, width, target)
    # Bands of rows are narrowed first, so that a large picture is never held in floating point.
    narrow = np.empty((3 if channels > 2 else 1, height, new_width), np.float32)
    step = max(1, _PIXELS_PER_BAND // width)
    for start in range(0, height, step):
        for channel, band in enumerate(_opaque_planes(pixels[start : start + step], header, white)):
            narrow[channel, start : start + step] = _resize(band, (new_width, len(band)), (left, 0, right, len(band)))
    image = np.stack([_resize(plane, (new_width, new_height), (0, top, new_width, bottom)) for plane in narrow], -1)
    if image.shape[2] > target.channels:
        image = (image * _LUMA).sum(axis=2, keepdims=True)
    image *= target.white / white
    if target.dtype.kind == "u":
        image = np.rint(image)
    canvas = np.zeros(target.shape, target.dtype)
    row, column = (target.height - new_height) // 2, (target.width - new_width) // 2
    canvas[row : row + new_height, column : column + new_width] = image
    return canvas


def conforming_bytes(header: Header, target: Preprocessing) -> int:
    """The most memory that `conform` takes beside its input."""
    floats = 6 * min(header.height * header.width, _PIXELS_PER_BAND) + 4 * header.height * target.width
    return 4 * (floats + 12 * target.height * target.width)


def _opaque_planes(pixels: np.ndarray, header: Header, white: int) -> Iterator[np.ndarray]:
    """Float planes, laid over mid-grey so that black and white drawings both show."""
    if header.deep:
        pixels = np.minimum(pixels, white)  # a hot pixel may lie above it
    colours, alpha = (pixels[..., :-1], pixels[..., -1]) if pixels.shape[2] in (2, 4) else (pixels, None)
    opacity = None if alpha is None else alpha / np.float32(white)
    for channel in range(colours.shape[2]):
        plane = colours[..., channel].astype(np.float32, order="C")
        if header.negative:
            plane = white - plane
        if opacity is not None:
            plane = (plane if header.premultiplied else plane * opacity) + (white + 1) // 2 * (1 - opacity)
            np.minimum(plane, white, out=plane)  # premultiplied colour may exceed its alpha
        yield plane


def _placement(height: int, width: int, target: Preprocessing) -> tuple[tuple[int, int], Box]:
    """The new W×H (for `pad`, the largest that fits inside the target), and the part of the picture that fills it."""
    if target.resize == "crop":
        kept_width = min(width, height * target.width / target.height)
        kept_height = min(height, width * target.height / target.width)
        # A whole-pixel corner, so that a crop which needs no scaling is not blurred.
        left, top = (width - kept_width) // 2, (height - kept_height) // 2
        return (target.width, target.height), (left, top, left + kept_width, top + kept_height)
    if target.resize == "pad":
        scale = min(target.width / width, target.height / height)
        return (max(1, round(width * scale)), max(1, round(height * scale))), (0, 0, width, height)
    return (target.width, target.height), (0, 0, width, height)


def _resize(plane: np.ndarray, size: tuple[int, int], box: Box) -> np.ndarray:
    if plane.shape[::-1] == size and box == (0, 0, *size):
        return plane
    # Pillow's bilinear filter averages when it shrinks, and never overshoots the range of its input.
    return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR, box))

"""Brings decoded pixels to the size, channels and scale that a preprocessing record asks for."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from archc.data.files.header import Header
from archc.data.preprocessing import Preprocessing

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601
_PIXELS_PER_STRIP = 250_000
_OVERSHOOT = 0.25  # of the range, that resampling or noise may add at either end

Box = tuple[float, float, float, float]


def check_conformable(header: Header, target: Preprocessing) -> None:
    as_picture = target.channels in (1, 3) and (header.alpha or not header.bands)
    if not as_picture and header.channels != target.channels:
        bands = f"{header.channels} band{'s' * (header.channels > 1)}"
        raise ValueError(f"it has {bands}, but the training images have {target.channels}")
    if target.white is None and header.is_ordinary:
        raise ValueError("it is an 8-bit picture, but the training images hold measurements on a scale of their own")


def conform(pixels: np.ndarray, header: Header, white: int, target: Preprocessing) -> np.ndarray:
    """Pixels that run to `white`, as an array of the target's shape and type. Measurements keep their values."""
    if header.measured:
        if header.negative:
            pixels, header = -pixels, header._replace(negative=False)
        if target.white:
            pixels = _within(pixels, white := target.white)
    gain = target.white / white if target.white else 1
    if pixels.shape == target.shape and gain == 1 and not header.negative and pixels.dtype == target.dtype:
        return np.minimum(pixels, white) if header.deep and not header.measured else pixels
    height, width, channels = pixels.shape
    has_alpha = channels in (2, 4) and channels != target.channels
    (new_width, new_height), (left, top, right, bottom) = placement(height, width, target)
    # Strips of rows are narrowed first, so that a large picture is never held in floating point.
    narrow = np.empty((channels - has_alpha, height, new_width), np.float32)
    step = max(1, _PIXELS_PER_STRIP // width)
    for start in range(0, height, step):
        rows = slice(start, start + step)
        for channel, strip in enumerate(_opaque_planes(pixels[rows], header, white, has_alpha)):
            narrow[channel, rows] = _resize(strip, (new_width, len(strip)), (left, 0, right, len(strip)))
    image = np.stack([_resize(plane, (new_width, new_height), (0, top, new_width, bottom)) for plane in narrow], -1)
    if image.shape[2] > target.channels:
        image = (image * _LUMA).sum(axis=2, keepdims=True)
    image *= gain
    if target.dtype.kind == "u":
        image = np.rint(image)
    canvas = np.zeros(target.shape, target.dtype)
    row, column = (target.height - new_height) // 2, (target.width - new_width) // 2
    canvas[row : row + new_height, column : column + new_width] = image
    return canvas


def conforming_bytes(header: Header, target: Preprocessing) -> int:
    """The most memory that `conform` takes beside its input."""
    planes = max(header.channels, 4)
    floats = (2 + planes) * min(header.height * header.width, _PIXELS_PER_STRIP) + planes * header.height * target.width
    return 4 * (floats + 3 * planes * target.height * target.width)


def _within(values: np.ndarray, white: int) -> np.ndarray:
    """Measurements for a model of ordinary pictures, unless they are plainly on another scale."""
    low, high = float(values.min()), float(values.max())
    if low < -_OVERSHOOT * white or high > (1 + _OVERSHOOT) * white or (white > 1 and 0 < high <= 1 + _OVERSHOOT):
        raise ValueError(f"its values run from {low:g} to {high:g}, but the training images' scale is 0 to {white}")
    return np.clip(values, 0, white)


def _opaque_planes(pixels: np.ndarray, header: Header, white: int, has_alpha: bool) -> Iterator[np.ndarray]:
    """Float planes, laid over mid-grey so that black and white drawings both show."""
    if header.deep and not header.measured:
        pixels = np.minimum(pixels, white)  # a hot pixel may lie above it
    colours, alpha = (pixels[..., :-1], pixels[..., -1]) if has_alpha else (pixels, None)
    opacity = None if alpha is None else alpha / np.float32(white)
    for channel in range(colours.shape[2]):
        plane = colours[..., channel].astype(np.float32, order="C")
        if header.negative:
            plane = white - plane
        if opacity is not None:
            plane = (plane if header.premultiplied else plane * opacity) + (white + 1) // 2 * (1 - opacity)
            np.minimum(plane, white, out=plane)  # premultiplied colour may exceed its alpha
        yield plane


def placement(height: int, width: int, target: Preprocessing) -> tuple[tuple[int, int], Box]:
    """The new W×H (for `pad`, the largest that fits inside the target), and the part of the picture that fills it."""
    if target.resize == "crop":
        kept_width = min(width, height * target.width / target.height)
        kept_height = min(height, width * target.height / target.width)
        # A whole-pixel corner, so that a crop which needs no scaling is not blurred.
        left, top = (width - kept_width) // 2, (height - kept_height) // 2
        return (target.width, target.height), (left, top, left + kept_width, top + kept_height)
    if target.resize == "pad":
        new_width = min(target.width, round(width * target.height / height))
        new_height = min(target.height, round(height * target.width / width))
        return (max(1, new_width), max(1, new_height)), (0, 0, width, height)
    return (target.width, target.height), (0, 0, width, height)


def _resize(plane: np.ndarray, size: tuple[int, int], box: Box) -> np.ndarray:
    if plane.shape[::-1] == size and box == (0, 0, *size):
        return plane
    # Pillow's bilinear filter averages when it shrinks, and never overshoots the range of its input.
    return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR, box))

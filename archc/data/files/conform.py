"""Brings decoded pixels to the size, channels and scale that a preprocessing record asks for."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from archc.data.preprocessing import WHITE_8, Preprocessing, white_of_16_bit

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601


def conform(pixels: np.ndarray, target: Preprocessing) -> np.ndarray:
    """Grey or RGB pixels, with or without alpha, as an array of the target's shape and type."""
    assert target.white is not None
    if pixels.shape == target.shape and pixels.dtype == target.dtype:
        return pixels
    colours, alpha = (pixels[..., :-1], pixels[..., -1]) if pixels.shape[2] in (2, 4) else (pixels, None)
    white = _white(colours)
    image = np.stack([_resize(plane, target) for plane in _opaque_planes(colours, alpha, white)], axis=-1)
    if image.shape[2] > target.channels:
        image = (image * _LUMA).sum(axis=2, keepdims=True)
    if not pixels.dtype == target.dtype == np.uint16:  # 16-bit files keep their values, so a dark one stays dark
        image *= target.white / white
    if target.dtype.kind == "u":
        image = np.rint(image)
    canvas = np.zeros(target.shape, target.dtype)
    top, left = (target.height - image.shape[0]) // 2, (target.width - image.shape[1]) // 2
    canvas[top : top + image.shape[0], left : left + image.shape[1]] = image
    return canvas


def _white(samples: np.ndarray) -> int:
    return WHITE_8 if samples.dtype == np.uint8 else white_of_16_bit(samples.max())


def _opaque_planes(colours: np.ndarray, alpha: np.ndarray | None, white: int) -> Iterator[np.ndarray]:
    """Float planes, one at a time to save memory, laid over mid-grey so that black and white drawings both show."""
    for channel in range(colours.shape[2]):
        plane = colours[..., channel].astype(np.float32, order="C")
        if alpha is not None:
            grey = (white + 1) // 2
            plane -= grey
            plane *= alpha
            plane /= _white(alpha)
            plane += grey
        yield plane


def _resize(plane: np.ndarray, target: Preprocessing) -> np.ndarray:
    """The target's size, or for `pad` the largest size that fits inside it."""
    height, width = plane.shape
    size = target.width, target.height
    if (width, height) == size:
        return plane
    box: tuple[float, float, float, float] = (0, 0, width, height)
    if target.resize == "crop":
        kept_width = min(width, height * target.width / target.height)
        kept_height = min(height, width * target.height / target.width)
        # A whole-pixel corner, so that a crop which needs no scaling is not blurred.
        left, top = (width - kept_width) // 2, (height - kept_height) // 2
        box = (left, top, left + kept_width, top + kept_height)
    elif target.resize == "pad":
        scale = min(target.width / width, target.height / height)
        size = max(1, round(width * scale)), max(1, round(height * scale))
    # Pillow's bilinear filter averages when it shrinks, and never overshoots the range of its input.
    return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR, box))

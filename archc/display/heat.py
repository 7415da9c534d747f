"""A heat map, laid over its image."""

from typing import Any

import numpy as np
from markupsafe import Markup
from numpy import ndarray
from PIL import Image

from archc.support.pictures import picture

LEGEND = "Orange parts speak for the answer, and blue parts against it."
ANOMALY_LEGEND = "Orange parts are unlike the good images. They get the full colour only above the threshold."
_FOR, _AGAINST = np.array([1, 0.4, 0]), np.array([0.05, 0.4, 1])
_MOST_OPACITY, _CONTRAST = 0.85, 1.5
_NEAR = 0.2


def heat_picture(shades: ndarray, heat: ndarray, description: str, *, least: float = 0, **attributes: Any) -> Markup:
    """Over H×W×C values from 0 to 1, which are shown in grey. The strongest evidence gets the full colour.

    That is, unless it is weaker than `least`.
    """
    height, width, _ = shades.shape
    spread = np.asarray(Image.fromarray(heat).resize((width, height), Image.Resampling.BICUBIC))[..., None]
    opacity = _MOST_OPACITY * (np.abs(spread) / (max(np.abs(spread).max(), least) or 1)) ** _CONTRAST
    grey = 0.1 + 0.8 * shades.mean(2, keepdims=True)
    return picture(grey + opacity * (np.where(spread > 0, _FOR, _AGAINST) - grey), description, **attributes)


def anomaly_picture(shades: ndarray, scores: ndarray, threshold: float, description: str, **attributes: Any) -> Markup:
    """The colour starts at the image's usual score, unless that is itself near the threshold."""
    usual = min(float(np.median(scores)), threshold - _NEAR * abs(threshold))
    excess = np.maximum(scores - usual, 0).astype(np.float32)
    return heat_picture(shades, excess, description, least=threshold - usual, **attributes)

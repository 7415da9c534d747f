"""Arrays as pictures inside a page."""

import base64
import io

import numpy as np
from markupsafe import Markup
from numpy import ndarray
from PIL import Image

from archc.support.markup import tag

_TILES_IN_A_ROW, _LEAST_TILE_SIDE = 8, 16
_MOST_EXACT_PIXELS, _MOST_LOSSY_SIDE = 48 * 48, 448


def picture(shades: ndarray, description: str, lossy: bool = False, **attributes: object) -> Markup:
    """Of H×W×C values from 0 to 1: in colour if C is 3, or else the channels' mean in grey.

    If it may be `lossy`, a large one is shrunk and stored as JPEG.
    """
    planes = shades if shades.shape[2] == 3 else shades.mean(2)
    image, file = Image.fromarray(np.rint(255 * np.clip(planes, 0, 1)).astype(np.uint8)), io.BytesIO()
    kind = "jpeg" if lossy and image.width * image.height > _MOST_EXACT_PIXELS else "png"
    if lossy:
        image.thumbnail((_MOST_LOSSY_SIDE, _MOST_LOSSY_SIDE))
    image.save(file, kind, quality=80)
    address = f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
    return tag("img", src=address, alt=description, **attributes)


def mosaic(tiles: ndarray, description: str, tile_width: int) -> Markup:
    """Of N×H×W×C shades, with thin white lines between them."""
    factor, columns = -(-_LEAST_TILE_SIDE // tiles.shape[2]), min(len(tiles), _TILES_IN_A_ROW)
    tiles = tiles.repeat(factor, 1).repeat(factor, 2)
    cells = np.pad(tiles, ((0, -len(tiles) % columns), (0, 1), (0, 1), (0, 0)), constant_values=1)
    shades = np.vstack([np.hstack(list(row)) for row in cells.reshape(-1, columns, *cells.shape[1:])])
    return picture(shades, description, width=columns * tile_width, style="image-rendering: pixelated; max-width: 100%")

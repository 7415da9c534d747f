"""The record of how image files become arrays, which a model keeps so as to repeat it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from archc.data.images import Images, Scan, scan
from archc.data.levels import levels_of, need_16_bits, usual_levels
from archc.errors import DataError

RESIZE_MODES = ("stretch", "pad", "crop")
DEFAULT_RESIZE = "stretch"
LARGEST_SIDE = 2048
WHITE_8, WHITE_16 = 255, 65535

_OVERSHOOT = 0.1  # of arrays beyond black and white, as resampling leaves it
_KEYS, _OPTIONAL_KEYS = ("height", "width", "channels", "resize", "white"), ("levels", "white_is_assumed", "measured")


@dataclass(frozen=True)
class Preprocessing:
    """`white` is the pixel value of full brightness: 1, or from 255 to 65535, or None where no scale is known."""

    height: int
    width: int
    channels: int
    resize: str = DEFAULT_RESIZE
    white: int | None = WHITE_8
    levels: tuple[int, ...] = ()  # the usual ones, of 16-bit training images that declared no depth
    white_is_assumed: bool = False  # those images may have used fewer bits, so nothing can be converted to their scale
    measured: bool = False  # the files held quantities, such as degrees, whose values are kept; `white` is None

    def __post_init__(self) -> None:
        for name, value in zip(("height", "width", "channels"), self.shape, strict=True):
            if type(value) is not int or value < 1:
                raise DataError(f"an image's {name} must be a positive whole number, not {value!r}")
        if self.resize not in RESIZE_MODES:
            raise DataError(f"resize must be one of {', '.join(RESIZE_MODES)}, not {self.resize!r}")
        is_a_scale = type(self.white) is int and (self.white == 1 or WHITE_8 <= self.white <= WHITE_16)
        if self.white is not None and not is_a_scale:
            raise DataError(f"white must be 1, or a whole number from {WHITE_8} to {WHITE_16}, not {self.white!r}")
        if type(self.levels) is not tuple or not all(type(n) is int and 0 < n <= 2 * WHITE_16 for n in self.levels):
            raise DataError(f"levels must be a list of 16-bit pixel values, not {self.levels!r}")
        if type(self.white_is_assumed) is not bool:
            raise DataError(f"white_is_assumed must be true or false, not {self.white_is_assumed!r}")
        if type(self.measured) is not bool or (self.measured and self.white is not None):
            raise DataError(f"measured must be true or false, and false if there is a white, not {self.measured!r}")

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, self.channels

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float32) if self.white is None or self.white == 1 else np.min_scalar_type(self.white)

    @classmethod
    def for_arrays(
        cls, shape: tuple[int, ...], dtype: DTypeLike, value_range: tuple[float, float] | None = None
    ) -> "Preprocessing":
        """For a model fitted on arrays of H×W×C images.

        uint8 runs to 255 and uint16 to 65535. Other types have a scale only if `value_range`, the least and greatest
        training pixel, is plainly that of 0–1, of 0–255 or of more bits.
        """
        height, width, channels = map(int, shape[-3:])
        white = {"uint8": WHITE_8, "uint16": WHITE_16}.get(np.dtype(dtype).name)
        if white is None and value_range is not None:
            low, high = value_range
            white = next((full for full in (1, WHITE_8, WHITE_16) if high <= full * (1 + _OVERSHOOT)), None)
            if low < -_OVERSHOOT * high or (white == WHITE_8 and high < WHITE_8 / 2):
                white = None
        return cls(height, width, channels, white=white)

    @classmethod
    def like(cls, images: Images, scan: Scan = scan) -> "Preprocessing":
        """Brings files to the size and scale of these arrays."""
        if images.dtype == np.uint8:
            return cls.for_arrays(images.shape, images.dtype)
        extremes = scan(lambda pixels: (pixels.min(), pixels.max()), images)
        found = cls.for_arrays(images.shape, images.dtype, (float(np.min(extremes)), float(np.max(extremes))))
        if found.white != WHITE_16:
            return found
        return found.with_levels(np.concatenate(scan(levels_of, images)), depth_is_stated=False)

    def with_levels(self, levels: np.ndarray, depth_is_stated: bool) -> "Preprocessing":
        """With a record of how bright these 16-bit training images were, which declared no depth."""
        assumed = not depth_is_stated and not need_16_bits(levels)
        return replace(self, levels=usual_levels(levels), white_is_assumed=assumed)

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value or key in _KEYS}

    @classmethod
    def from_dict(cls, record: Any) -> "Preprocessing":
        if not isinstance(record, Mapping) or set(record) - set(_OPTIONAL_KEYS) != set(_KEYS):
            raise DataError(
                f"a preprocessing record must have the keys {', '.join(_KEYS)}, "
                f"and may have {', '.join(_OPTIONAL_KEYS)}"
            )
        return cls(**{key: tuple(value) if isinstance(value, list) else value for key, value in record.items()})  # type: ignore[arg-type]

"""The record of how image files become arrays, which a model keeps so as to repeat it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from archc.data.images import Images, scan
from archc.errors import DataError

RESIZE_MODES = ("crop", "pad", "stretch")
WHITE_8, WHITE_12, WHITE_16 = 255, 4095, 65535
_DTYPE_BY_WHITE = {1: np.float32, WHITE_8: np.uint8, WHITE_12: np.uint16, WHITE_16: np.uint16}


@dataclass(frozen=True)
class Preprocessing:
    """`white` is the pixel value of full brightness: 1, 255, 4095 or 65535, or None where no scale is known."""

    height: int
    width: int
    channels: int
    resize: str = "crop"
    white: int | None = WHITE_8

    def __post_init__(self) -> None:
        for name, value in zip(("height", "width", "channels"), self.shape, strict=True):
            if type(value) is not int or value < 1:
                raise DataError(f"an image's {name} must be a positive whole number, not {value!r}")
        if self.resize not in RESIZE_MODES:
            raise DataError(f"resize must be one of {', '.join(RESIZE_MODES)}, not {self.resize!r}")
        if self.white is not None and (type(self.white) is not int or self.white not in _DTYPE_BY_WHITE):
            raise DataError(f"white must be one of {', '.join(map(str, _DTYPE_BY_WHITE))}, not {self.white!r}")

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, self.channels

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(_DTYPE_BY_WHITE[self.white or 1])

    @classmethod
    def for_arrays(
        cls, shape: tuple[int, ...], dtype: DTypeLike, value_range: tuple[float, float] | None = None
    ) -> "Preprocessing":
        """For a model fitted on arrays of H×W×C images.

        Only uint8 fixes the scale. Otherwise it comes from `value_range`, the least and greatest training pixel;
        without that, uint16 is taken to run to 65535, and other types have no known scale.
        """
        height, width, channels = map(int, shape[-3:])
        white = {"uint8": WHITE_8, "uint16": WHITE_16}.get(np.dtype(dtype).name)
        if value_range is not None and white != WHITE_8:
            low, high = value_range
            white = next((level for level in _DTYPE_BY_WHITE if low >= 0 and high <= level), None)
        return cls(height, width, channels, white=white)

    @classmethod
    def like(cls, images: Images) -> "Preprocessing":
        """Brings files to the size and scale of these arrays."""
        if images.dtype == np.uint8:
            return cls.for_arrays(images.shape, images.dtype)
        extremes = scan(lambda pixels: (pixels.min(), pixels.max()), images)
        return cls.for_arrays(images.shape, images.dtype, (float(np.min(extremes)), float(np.max(extremes))))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, record: Any) -> "Preprocessing":
        names = [field.name for field in fields(cls)]
        if not isinstance(record, Mapping) or set(record) != set(names):
            raise DataError(f"a preprocessing record must have exactly the keys {', '.join(names)}")
        return cls(**record)


def white_of_16_bit(peak: float) -> int:
    """Many cameras write 12 bits into a 16-bit file, and only the brightest pixel shows it."""
    return WHITE_12 if peak <= WHITE_12 else WHITE_16

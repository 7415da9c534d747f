"""What an image file says of itself, with no pixel read."""

from typing import NamedTuple

from archc.data.preprocessing import WHITE_8

MOST_PIXELS = 80_000_000
MOST_VALUES = 1_000_000_000  # in all bands
MOST_BANDS = 4096
SIDEWAYS = (5, 6, 7, 8)  # of EXIF's orientations


class Header(NamedTuple):
    format: str
    height: int  # when upright
    width: int
    colour: bool
    white: int | None = WHITE_8  # None for measurements, and for 16-bit samples of which not all may be in use
    orientation: int = 1  # as EXIF numbers it
    alpha: bool = False
    progressive: bool = False
    bands: int = 0  # their number, unless the pixels are plainly grey or RGB. With `alpha`, the last may be either
    paged: bool = False  # the bands are pages, which may as well be separate pictures
    measured: bool = False  # the values are quantities, such as degrees, and no share of a white
    patient: str = ""
    by_pillow: bool = False
    # These two say what the decoders leave undone.
    negative: bool = False
    premultiplied: bool = False

    def for_channels(self, channels: int) -> "Header":
        """Where a grey or colour picture is wanted, pages that make none give their first."""
        if self.paged and channels in (1, 3) and channels != self.bands:
            return self._replace(colour=False, bands=0, paged=False)
        return self

    @property
    def deep(self) -> bool:
        return self.white != WHITE_8

    @property
    def is_ordinary(self) -> bool:
        """Whether its values are mere brightness, which cannot be set beside measurements."""
        return not self.deep and self.format not in ("DICOM", "array")

    @property
    def channels(self) -> int:
        """As decoded."""
        return self.bands or (3 if self.colour else 1) + self.alpha

    @property
    def sample_bytes(self) -> int:
        return 4 if self.measured else 2 if self.deep else 1

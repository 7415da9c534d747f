"""The scale of the pixels that a model was fitted on, and whether other arrays are on it."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data.images import Images, Scan
from archc.errors import DataError

_STANDARD_SPREAD = 64  # of photographs on 0–255
_LEAST_SPREAD = 1e-6  # of the peak; less is rounding
LARGEST_SCALED_PEAK = 2 * _STANDARD_SPREAD / _LEAST_SPREAD
_UNEQUAL_SPREADS, _UNEQUAL_MEANS = 3, 2  # channels that differ by more, in spreads, are in different units
_OTHER_SCALE = 50  # brighter or darker than the training images by this factor is another scale, not another image
_OVERSHOOT = 0.25  # of the range, that resizing or noise may add at either end
_FEWEST_VALUES = 1000  # from which the very ends of a range say something


class PixelScale(NamedTuple):
    gain: float  # gives the training pixels the spread that the notation's constants are meant for
    peak: float  # their largest magnitude, before the gain
    dtype: str
    signed: bool = False  # whether any is negative
    # Only where the channels are in different units: each loses its mean and gets its factor, before the gain.
    means: tuple[float, ...] = ()
    factors: tuple[float, ...] = ()
    black: float = 0
    white: float = 255

    @classmethod
    def of(cls, means: ndarray, variances: ndarray, least: float, most: float, dtype: np.dtype) -> "PixelScale":
        """From each channel's moments, and the extremes of all."""
        peak, spreads = max(most, -least), np.sqrt(variances)
        varies = spreads > _LEAST_SPREAD * np.abs(means)
        widest = spreads.max()
        if varies.any() and (
            widest > _UNEQUAL_SPREADS * spreads[varies].min() or means.std() > _UNEQUAL_MEANS * widest
        ):
            factors = widest / np.where(varies, spreads, widest)
            gain = _STANDARD_SPREAD / float(widest)
            return cls(gain, peak, dtype.name, least < 0, tuple(means.tolist()), tuple(factors.tolist()))
        spread = max(float(np.sqrt(variances.mean() + means.var())), _LEAST_SPREAD * peak)
        return cls(_STANDARD_SPREAD / (spread or _STANDARD_SPREAD), peak, dtype.name, least < 0)

    @property
    def gains(self) -> ndarray:
        """For each channel, or one for all."""
        return self.gain * np.array(self.factors or 1.0)

    def to_bytes(self) -> "PixelScale":
        """The scale that takes `black` to 0 and `white` to 255, as a pretrained network expects."""
        return PixelScale(
            255 / (self.white - self.black), self.peak, self.dtype, means=(self.black,) if self.black else ()
        )

    def apply(self, pixels: ndarray, out: ndarray) -> None:
        centred = pixels - np.array(self.means) if self.means else pixels
        np.multiply(centred, self.gains, out=out, casting="unsafe")

    def check(self, images: Images, scan: Scan) -> None:
        """Raises DataError if the images show that they are on another scale."""
        if not self.peak or (images.dtype.kind != "f" and images.dtype.name == self.dtype):
            return  # a dark image in whole numbers of the model's own type is just a dark image
        if cause := self._mismatch(images, scan):
            kind, advice = ("pixels", "") if self.signed else ("pixels from 0", ", and do not normalise them")
            raise DataError(
                f"{cause}, but the model was fitted on {self.dtype} {kind} that reach {self.peak:g}; "
                f"bring them to the same scale{advice}"
            )

    def _mismatch(self, images: Images, scan: Scan) -> str | None:
        lows, highs, whole = np.concatenate(scan(_extremes, images), 1)
        low, high, peaks = lows.min(), highs.max(), np.maximum(highs, -lows)
        peak, own = peaks.max(), np.dtype(self.dtype)
        if images.dtype.kind != "f" and np.iinfo(images.dtype).max * (4 if own.kind == "f" else 1) < self.peak:
            return f"these pixels are {images.dtype.name}"
        if min(images.shape[1:3]) > 1 and not self.signed and -low > _OVERSHOOT * min(peak, self.peak):
            return f"these pixels go down to {low:g}"
        fills_0_to_1 = 0 <= low < 0.02 and 0.9 < high <= 1 and np.prod(images.shape) >= _FEWEST_VALUES
        if self.signed and fills_0_to_1:
            return "these pixels run from 0 to 1"
        # Against whole numbers the typical image is judged, so that a few stray pixels hide nothing.
        usual = np.median(peaks[peaks > 0]) if own.kind != "f" and peak else peak
        too_bright = peak > _OTHER_SCALE * self.peak or (own.kind != "f" and usual > 2 * np.iinfo(own).max)
        dark_but_whole = images.dtype.kind == "f" and peak > 1 and self.peak <= 255 and whole.all()
        too_dark = 0 < usual * _OTHER_SCALE < self.peak and not dark_but_whole
        return f"these pixels reach {peak if too_bright else usual:g}" if too_bright or too_dark else None


def _extremes(pixels: ndarray) -> ndarray:
    """Each image's least and greatest value, and whether those and its first row are whole numbers."""
    rows = pixels.reshape(len(pixels), -1)
    extremes = np.array([rows.min(1), rows.max(1)], np.float64)
    return np.vstack([extremes, (extremes % 1 == 0).all(0) & (pixels[:, 0] % 1 == 0).all((1, 2))])

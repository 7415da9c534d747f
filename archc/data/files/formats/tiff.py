"""TIFF with any number of bands and any type of sample, through tifffile."""

import logging
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

from archc.data.files.formats import arrays
from archc.data.files.header import Header
from archc.data.preprocessing import WHITE_8, WHITE_16

_PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
_LESSER_WHITES = [2**bits - 1 for bits in range(9, 16)]
_BAND_AXES = "SCEQ"  # in tifffile's letters: samples, channels, wavelengths, and those of a saved array

logging.getLogger("tifffile").addHandler(logging.NullHandler())


class _Stack(NamedTuple):
    """The pages that make up the first picture, whose samples have this shape."""

    pages: list[Any]
    shape: tuple[int, ...]
    bands_first: bool

    @property
    def picture_shape(self) -> tuple[int, ...]:
        return (*self.shape[1:], self.shape[0]) if self.bands_first else self.shape


def header(file: BinaryIO) -> Header | None:
    """None for palettes, inks and the like, which Pillow turns into colours."""
    with TiffFile(file) as tiff:
        if not tiff.pages:
            raise ValueError("it starts as a TIFF file, but is damaged or cut off")
        page = tiff.pages.first
        if page.photometric not in _PLAIN or page.dtype is None or np.max(page.bitspersample) < 8:
            return None
        dtype = np.dtype(np.uint8) if page.dtype == np.int8 else page.dtype
        found = arrays.header(_first_picture(tiff).picture_shape, dtype, "TIFF")
        extra = page.extrasamples[-1] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
        alpha = found.alpha and extra != EXTRASAMPLE.UNSPECIFIED and len(page.extrasamples) == 1
        premultiplied = alpha and extra == EXTRASAMPLE.ASSOCALPHA
        return found._replace(
            white=None if found.measured else WHITE_8 if dtype == np.uint8 else _declared_white(page),
            orientation=page.tags.valueof("Orientation", 1),
            alpha=alpha,
            bands=0 if premultiplied else found.bands,
            negative=page.photometric == PHOTOMETRIC.MINISWHITE,
            premultiplied=premultiplied,
        )


def pixels(file: BinaryIO, header: Header) -> np.ndarray:
    with TiffFile(file) as tiff:
        stack, no_data = _first_picture(tiff), tiff.pages.first.tags.valueof("GDAL_NODATA")
        planes = [page.asarray(maxworkers=1) for page in stack.pages]
    stored = (np.stack(planes) if planes[1:] else planes[0]).reshape(stack.shape)
    if stack.bands_first:
        stored = np.moveaxis(stored, 0, -1)
    if not header.deep:
        return stored.view(np.uint8) ^ 128 if stored.dtype == np.int8 else stored  # −128 to 127 becomes 0 to 255
    gaps = _gaps(stored, no_data)
    return arrays.as_measurements(stored, gaps) if header.measured else arrays.filled(stored, gaps)


def _first_picture(tiff: TiffFile) -> _Stack:
    """Microscopes and `tifffile.imwrite` give each band a page. Other pages are further times, depths or pictures."""
    page = tiff.pages.first
    if page.samplesperpixel == 1 and (tiff.is_shaped or tiff.is_imagej or tiff.is_ome):
        series = tiff.series[0]
        if len(series.shape) == 3 and series.axes[0] == "Q":
            first, middle, last = series.shape
            bands_first = middle == last or (first != middle and first < last)
            return _Stack(list(series), series.shape, bands_first)
        leading = list(zip(series.axes[:-2], series.shape, strict=False))
        if series.axes.endswith("YX") and any(axis in _BAND_AXES for axis, _ in leading):
            numbers = np.arange(series.size // page.size).reshape(series.shape[:-2])
            bands = numbers[tuple(slice(None) if axis in _BAND_AXES else 0 for axis, _ in leading)].ravel().tolist()
            return _Stack([series[number] for number in bands], (len(bands), *series.shape[-2:]), True)
    return _Stack([page], page.shape, len(page.shape) == 3 and page.axes[0] != "Y")


def _declared_white(page: Any) -> int | None:
    full = 2 ** int(np.max(page.bitspersample)) - 1
    # Some programs put the picture's own brightest value in MaxSampleValue, which is no depth.
    declared = min(int(np.max(page.tags.valueof("MaxSampleValue", WHITE_16))), full)
    return next((white for white in (declared, full) if white in _LESSER_WHITES), None)


def _gaps(stored: np.ndarray, no_data: str | None) -> np.ndarray:
    """The pixels that GDAL marks as having no data. Zeros stay, since dark pixels have that value too."""
    value = float(no_data.replace(",", ".")) if no_data and no_data.strip() else 0
    with np.errstate(over="ignore"):
        return stored == value if value else np.zeros((), bool)

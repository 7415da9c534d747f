"""TIFF with any number of bands and any type of sample, through tifffile."""

import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

from archc.data.files.formats import arrays
from archc.data.files.header import MOST_BANDS, MOST_VALUES, Header
from archc.data.preprocessing import WHITE_8, WHITE_16

_PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
_LESSER_WHITES = [2**bits - 1 for bits in range(9, 16)]
_BAND_AXES, _UNNAMED_AXES = "SCE", "IQ"  # in tifffile's letters: samples, channels and wavelengths; pages, and other

logging.getLogger("tifffile").addHandler(logging.NullHandler())


class _Stack(NamedTuple):
    """The pages that make up the first picture, whose samples have this shape."""

    pages: Iterable[Any]
    shape: tuple[int, ...]
    bands_first: bool
    only_pages: bool = False  # nothing says that they are bands

    @property
    def picture_shape(self) -> tuple[int, ...]:
        return (*self.shape[1:], self.shape[0]) if self.bands_first else self.shape


def header(file: BinaryIO) -> Header | None:
    """None for palettes, inks and the like, which Pillow turns into colours."""
    with _opened(file) as tiff:
        page = tiff.pages.first
        if max(page.databytecounts) > tiff.filehandle.size or math.prod(page.chunks) > MOST_VALUES:
            raise ValueError("a strip or tile is too large")
        if page.photometric not in _PLAIN or page.dtype is None or np.max(page.bitspersample) < 8:
            return None
        dtype = np.dtype(np.uint8) if page.dtype == np.int8 else page.dtype
        stack = _first_picture(tiff)
        found = arrays.header(stack.picture_shape, dtype, "TIFF")
        extra = page.extrasamples[-1] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
        alpha = found.alpha and extra != EXTRASAMPLE.UNSPECIFIED and len(page.extrasamples) == 1
        premultiplied = alpha and extra == EXTRASAMPLE.ASSOCALPHA
        return found._replace(
            white=None if found.measured else WHITE_8 if dtype == np.uint8 else _declared_white(page),
            orientation=page.tags.valueof("Orientation", 1),
            alpha=alpha,
            bands=stack.shape[0] if stack.only_pages else 0 if premultiplied else found.bands,
            paged=stack.only_pages,
            negative=page.photometric == PHOTOMETRIC.MINISWHITE,
            premultiplied=premultiplied,
        )


def pixels(file: BinaryIO, header: Header) -> np.ndarray:
    with _opened(file) as tiff:
        stack, no_data = _first_picture(tiff), tiff.pages.first.tags.valueof("GDAL_NODATA")
        if stack.only_pages and not header.paged:
            stack = _Stack([tiff.pages.first], stack.shape[1:], bands_first=False)
        planes = [page.asarray(maxworkers=1) for page in stack.pages]
    stored = (np.stack(planes) if planes[1:] else planes[0]).reshape(stack.shape)
    if stack.bands_first:
        stored = np.moveaxis(stored, 0, -1)
    if not header.deep:
        return stored.view(np.uint8) ^ 128 if stored.dtype == np.int8 else stored  # −128 to 127 becomes 0 to 255
    gaps = _gaps(stored, no_data)
    return arrays.as_measurements(stored, gaps) if header.measured else arrays.filled(stored, gaps)


@contextmanager
def _opened(file: BinaryIO) -> Iterator[TiffFile]:
    try:
        with TiffFile(file) as tiff:
            yield tiff
    except MemoryError:
        raise
    except Exception as error:  # such as a division by zero, which alone would tell nothing
        raise ValueError(f"it starts as a TIFF file, but is damaged or cannot be decoded ({error})") from error


def _first_picture(tiff: TiffFile) -> _Stack:
    """Microscopes give each band a page. So do programs that save an array, unless they give one to each row."""
    page = tiff.pages.first
    if page.samplesperpixel == 1 and len(tiff.pages) > 1:
        series = tiff.series[0]
        if len(series.shape) == 3 and series.axes[0] in _UNNAMED_AXES and series.shape[0] <= MOST_BANDS:
            first, middle, last = series.shape
            bands_last = middle != last and (first == middle or last < min(first, middle))
            if bands_last or series.size <= MOST_VALUES:
                return _Stack(series, series.shape, not bands_last, only_pages=not bands_last)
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

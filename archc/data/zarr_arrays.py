"""Images in a Zarr or Dask array, which can only be read a whole chunk at a time."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from archc.data.arrays import as_pixels, check_finite, checked_images, image_shape
from archc.data.failures import reason
from archc.data.images import Images, ScratchImages, SharedImages
from archc.errors import DataError


class ChunkedImages(SharedImages):
    """A fit reads rows in any order, so indexing unpacks each chunk that it meets, once, into a temporary file."""

    def __init__(self, array: Any) -> None:
        if np.isnan(array.shape).any():
            raise DataError("the Dask array's size is unknown; call compute_chunk_sizes() on it first")
        super().__init__((array.shape[0], *image_shape(array.shape)), as_pixels(np.empty(0, array.dtype)).dtype)
        self.array = array
        sizes = array.chunks[0]  # Dask lists them, and Zarr has one
        self.chunk_starts = np.cumsum((0, *sizes[:-1])) if isinstance(sizes, tuple) else np.arange(0, len(self), sizes)
        self._unpacked = np.zeros(len(self.chunk_starts), bool)
        self._scratch: ScratchImages | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ChunkedImages, (self.array,)

    def chunk_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.chunk_starts, rows, "right") - 1

    def reader(self, rows: np.ndarray) -> Callable[[], np.ndarray]:
        return partial(_fetched, self.array, rows)

    def _read(self, rows: np.ndarray) -> np.ndarray:
        with self._lock:
            if self._scratch is None:
                self._scratch = ScratchImages(self.shape, self.dtype)
            wanted, edges = np.unique(self.chunk_of(rows)), np.append(self.chunk_starts, len(self))
            for chunk in wanted[~self._unpacked[wanted]]:
                inside = np.arange(edges[chunk], edges[chunk + 1])
                self._scratch.write(inside, _fetched(self.array, inside))
                self._unpacked[chunk] = True
        return self._scratch[rows]


def selected(array: Any, rows: np.ndarray) -> Any:
    """By a slice where possible, which both libraries serve much faster."""
    return array[int(rows[0]) : int(rows[-1]) + 1] if (np.diff(rows) == 1).all() else array[rows]


def _fetched(array: Any, rows: np.ndarray) -> np.ndarray:
    try:
        stored = np.asarray(selected(array, rows))
    except Exception as error:  # on damaged bytes, codecs raise nearly every kind
        raise DataError(f"cannot read images {rows.min():,} to {rows.max():,}: {reason(error)}") from error
    return checked_pixels(stored, rows)


def checked_pixels(stored: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These rows of an array, as N×H×W×C."""
    pixels = as_pixels(stored).reshape(len(rows), *image_shape(stored.shape))
    check_finite(pixels, rows)
    return pixels


def as_images(x: Any) -> Images:
    """Any N×H×W or N×H×W×C array, as checked N×H×W×C images."""
    chunked = type(x).__module__.partition(".")[0] in ("dask", "zarr") and hasattr(x, "chunks")
    return ChunkedImages(x) if chunked else checked_images(x)

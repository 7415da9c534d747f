"""Stacks of images that need not be in memory."""

import math
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from archc.errors import DataError
from archc.support.threads import in_order
from archc.support.units import spans

CHUNK_BYTES = 4 << 20

Result = TypeVar("Result")


class Images(Protocol):
    """N×H×W×C pixels, read by slice or by an array of row numbers. Thread-safe and picklable; an ndarray is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice | np.ndarray, /) -> np.ndarray: ...


Scan = Callable[[Callable[[np.ndarray], Any], Images], list[Any]]  # `scan`, or a runtime's


def chunks(images: Images) -> list[slice]:
    """Slices of a few megabytes each that cover the images in order."""
    return spans(len(images), max(1, CHUNK_BYTES // bytes_per_image(images)))


def subset(images: Images, indices: ArrayLike) -> Images:
    """The images at these row numbers (or under this mask), with no pixel read or copied."""
    return _Subset(images, np.arange(len(images))[as_index(indices)])


def concatenate(parts: Sequence[Images]) -> Images:
    """The images of all parts, in order, with no pixel read or copied."""
    return _Joined(parts) if len(parts) > 1 else parts[0]


def resident_bytes(images: Images) -> int:
    """The memory that the pixels behind these images take. A memory map's pages count too, once they are read."""
    return sum(source.nbytes for source in sources(images) if isinstance(source, np.ndarray))


def sources(images: Images) -> list[Images]:
    """The arrays and files behind these images."""
    if isinstance(images, _Joined):
        return [source for part in images.parts for source in sources(part)]
    return sources(images.source) if isinstance(images, _Subset) else [images]


def origins(images: Images, rows: np.ndarray) -> Iterator[tuple[Images, np.ndarray]]:
    """The same for some rows: each stretch of them that comes from one source, and their numbers there."""
    if isinstance(images, _Joined):
        starts = np.cumsum([0, *map(len, images.parts)])
        parts = np.searchsorted(starts, rows, "right") - 1
        for start, stop in pairwise([*np.flatnonzero(np.diff(parts, prepend=-1)), len(rows)]):
            yield from origins(images.parts[parts[start]], rows[start:stop] - starts[parts[start]])
    elif isinstance(images, _Subset):
        yield from origins(images.source, images.rows[rows])
    elif len(rows):
        yield images, rows


def scan(function: Callable[[np.ndarray], Result], images: Images, threads: int = 1) -> list[Result]:
    """A cheap function of each stretch of the images, in order."""
    return list(in_order(lambda chunk: function(images[chunk]), chunks(images), threads))


def as_index(indices: ArrayLike) -> np.ndarray:
    index = np.asarray(indices)
    return index if index.size else index.astype(np.intp)  # NumPy takes an empty list for floats


class LazyImages(ABC):
    """Images that are fetched when they are indexed."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape = shape
        self.dtype = np.dtype(dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray, /) -> np.ndarray:
        if isinstance(rows, slice):
            return self._read(np.arange(*rows.indices(len(self))))
        rows = as_index(rows)
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or ((rows < 0) | (rows >= len(self))).any():
            raise IndexError(f"these images take a slice, or an array of row numbers below {len(self)}")
        return self._read(rows)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    @abstractmethod
    def _read(self, rows: np.ndarray) -> np.ndarray: ...


class SharedImages(LazyImages):
    """Images that another process or machine can read for itself. They are checked as they are read."""

    @abstractmethod
    def reader(self, rows: np.ndarray) -> Callable[[], np.ndarray]:
        """A function that reads these rows, and whose pickle is small."""


class _Subset(LazyImages):
    def __init__(self, source: Images, rows: np.ndarray) -> None:
        super().__init__((len(rows), *source.shape[1:]), source.dtype)
        self.source = source
        self.rows = rows

    def _read(self, rows: np.ndarray) -> np.ndarray:
        return self.source[self.rows[rows]]


class _Joined(LazyImages):
    def __init__(self, parts: Sequence[Images]) -> None:
        super().__init__((sum(map(len, parts)), *parts[0].shape[1:]), np.result_type(*(part.dtype for part in parts)))
        self.parts = parts

    def _read(self, rows: np.ndarray) -> np.ndarray:
        pixels, start = np.empty((len(rows), *self.shape[1:]), self.dtype), 0
        for part in self.parts:
            inside = (start <= rows) & (rows < start + len(part))
            pixels[inside] = part[rows[inside] - start]
            start += len(part)
        return pixels


class FileImages(LazyImages):
    """A headerless file of bytes. An image there has `stored_shape`, and `axes` turns N of them into N×H×W×C."""

    def __init__(self, path: Path, stored_shape: tuple[int, ...], axes: tuple[int, ...]) -> None:
        count, excess = divmod(path.stat().st_size, math.prod(stored_shape))
        if excess or not count:
            raise DataError(f"{path} is cut off: it does not hold a whole number of images")
        super().__init__(tuple((count, *stored_shape)[axis] for axis in axes), np.uint8)
        self._path = path.resolve()
        self._stored_shape = stored_shape
        self._axes = axes

    def _read(self, rows: np.ndarray) -> np.ndarray:
        with self._path.open("rb") as file:
            stored = _read_rows(file, rows, self._stored_shape, self.dtype)
        return np.ascontiguousarray(stored.transpose(self._axes))


class ScratchImages(LazyImages):
    """Images in a temporary file that has no name, so that even a killed process leaves nothing behind."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        super().__init__(shape, dtype)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def write(self, rows: np.ndarray, pixels: np.ndarray) -> None:
        pixels = np.ascontiguousarray(pixels, self.dtype)
        try:
            with self._lock:
                for run in _runs(rows):
                    self._file.seek(int(rows[run.start]) * bytes_per_image(self))
                    self._file.write(pixels[run].data)
                self._file.flush()
        except OSError as error:
            raise DataError(
                f"cannot keep the images in {tempfile.gettempdir()} ({error.strerror}); "
                f"set TMPDIR to a folder with {len(self) * bytes_per_image(self) / 1e9:.1f} GB free"
            ) from error

    def _read(self, rows: np.ndarray) -> np.ndarray:
        with self._lock:
            return _read_rows(self._file, rows, self.shape[1:], self.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """No other process can open the file, so a pickle carries the pixels."""
        return np.asarray, (self[:],)


def bytes_per_image(images: Images) -> int:
    return math.prod(images.shape[1:]) * images.dtype.itemsize


def _runs(rows: np.ndarray) -> list[slice]:
    """The stretches of `rows` that count up by one."""
    edges = [0, *(np.flatnonzero(np.diff(rows) != 1) + 1).tolist(), len(rows)]
    return list(map(slice, edges, edges[1:])) if len(rows) else []


def _read_rows(file: IO[bytes], rows: np.ndarray, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    # Plain reads, because the pages of a memory map would count towards the process's memory.
    pixels = np.empty((len(rows), *shape), dtype)
    for run in _runs(rows):
        file.seek(int(rows[run.start]) * pixels[0].nbytes)
        if file.readinto(pixels[run].data) != pixels[run].nbytes:  # type: ignore[attr-defined]
            raise DataError(f"{file.name} became shorter while it was being read")
    return pixels

"""Pictures as programs hold them: paths, Pillow images, bytes, open files, and arrays of differing sizes."""

import io
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from archc.data.files import readers
from archc.data.files.held import Held
from archc.data.images import Images
from archc.data.preprocessing import DEFAULT_RESIZE, Preprocessing
from archc.errors import DataError

if TYPE_CHECKING:
    from archc.data.files.batch import Batch

_BYTES = bytes | bytearray | memoryview
_FORMATS_AS_FILES = ("JPEG", "MPO", "PNG", "PPM", "TIFF")  # of which the file gives other pixels than Pillow does


class Pictures(NamedTuple):
    images: Images
    preprocessing: Preprocessing
    names: np.ndarray | None  # if all are paths
    groups: np.ndarray | None  # the patients of DICOM files


def listed(x: Any) -> Any:
    """The same, but generators are run and streams are read, so that it can be looked at twice."""
    x = list(x) if isinstance(x, Iterator) and not is_picture(x) else x
    items = _items(x)
    if not any(map(_is_stream, items)):
        return x
    return [item.read() if _is_stream(item) else item for item in items]


def are_pictures(x: Any, shape: tuple[int, ...] | None = None) -> bool:
    """False for what makes one array of images, each of this `shape` if that is given."""
    items = _items(x)
    if any(map(is_picture, items)):
        return True
    if not all(isinstance(item, np.ndarray) and item.ndim in (2, 3) for item in items):
        return False
    shapes = {item.shape for item in items}
    return len(shapes) > 1 or (shape is not None and any((*own, 1)[:3] != tuple(shape) for own in shapes))


def read_pictures(
    x: Any,
    preprocessing: Preprocessing,
    threads: int | None = None,
    *,
    bit_depth: int | None = None,
    memory: int | str | None = None,
) -> Images:
    """One picture or many, as a model with this preprocessing takes them."""
    return readers.read_batch(_open(x, threads), preprocessing, None, bit_depth, memory)


def pictures_for_fit(
    x: Any,
    *,
    size: tuple[int, int] | None = None,
    least_side: int = 0,
    resize: str = DEFAULT_RESIZE,
    bit_depth: int | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
) -> Pictures:
    """With the size, channels and depth that a folder of them would get."""
    batch = _open(x, threads)
    images, preprocessing = readers.read_for_fit(batch, size, least_side, resize, bit_depth, memory)
    if preprocessing.measured and readers.holds_arrays(batch):  # they may be on 0–1 or 0–255, as files can be
        preprocessing = replace(Preprocessing.like(images), resize=resize)
    names = None if any(isinstance(path, Held) for path in batch.paths) else np.array(batch.paths, object)
    return Pictures(images, preprocessing, names, batch.patients)


def describe_pictures(x: Any, least_side: int = 0) -> tuple[int, int, int]:
    """The shape that `pictures_for_fit` would give them."""
    return _open(x, None).choose(None, least_side).shape


def as_paths(x: Any) -> list[str]:
    """One for each picture, which `read_images` takes. Those in memory are named by their numbers."""
    return [path for number, item in enumerate(_items(listed(x))) for path in _paths(item, f"image {number}")]


def _open(x: Any, threads: int | None) -> "Batch":
    return readers.local_batch(as_paths(x), threads)


def _items(x: Any) -> list[Any]:
    """Those of `x` that might be pictures."""
    if is_picture(x):
        return [x]
    if hasattr(x, "dtype"):  # an array, or a column of a table
        return list(x) if getattr(x.dtype, "kind", "") in ("O", "U", "T") and getattr(x, "ndim", 0) == 1 else []
    if hasattr(x, "shape") or isinstance(x, Mapping | set) or not hasattr(x, "__len__"):
        return []
    return list(x)


def is_picture(item: Any) -> bool:
    return isinstance(item, str | PathLike | _BYTES) or hasattr(item, "read") or _is_pillow_image(item)


def _is_stream(item: Any) -> bool:
    if not hasattr(item, "read") or isinstance(item, io.TextIOBase) or getattr(item, "closed", False):
        return False
    return not (hasattr(item, "seekable") and item.seekable())


def _is_pillow_image(item: Any) -> bool:
    pillow = sys.modules.get("PIL.Image")  # without it there can be none
    return pillow is not None and isinstance(item, pillow.Image)


def _paths(item: Any, name: str) -> list[str]:
    if isinstance(item, str | PathLike):
        return readers.images_at(item)
    if not is_picture(item) and not isinstance(item, np.ndarray):
        raise DataError(
            f"{name} is of type {type(item).__name__}, and not a path, a Pillow image, bytes, a file or an array"
        )
    if isinstance(item, io.TextIOBase):
        raise DataError(f"{name} is a file that was opened as text; open it with the mode 'rb'")
    try:
        return [Held(name, _content(item))]
    except (OSError, ValueError, AssertionError, AttributeError) as error:  # Pillow's, once its file is closed
        raise DataError(f"cannot read {name}, whose file may be closed or cut off: {error!r}") from error


def _content(item: Any) -> Any:
    if isinstance(item, np.ndarray):
        return item
    if isinstance(item, _BYTES):
        return bytes(item)
    if not _is_pillow_image(item):
        return _whole(item)
    if item.format in _FORMATS_AS_FILES and item.tile and item.fp and not item.tell():  # not decoded yet
        return _whole(item.fp)
    item.load()
    return item


def _whole(file: Any) -> bytes:
    """From its start, as Pillow reads a file, and leaving it where it was."""
    place = file.tell()
    file.seek(0)
    content = file.read()
    file.seek(place)
    return bytes(content)

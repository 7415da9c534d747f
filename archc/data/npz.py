"""NumPy archives, with the keys that Keras or MedMNIST write."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from archc.data.archives import Keys, about, check_shape, find_keys, truth_in
from archc.data.arrays import image_shape
from archc.data.dataset import Dataset, Description, Split
from archc.data.failures import reading
from archc.data.images import Images, ScratchImages, chunks
from archc.data.truth import AS_GIVEN, Asked, Truth
from archc.data.zarr_arrays import as_images
from archc.errors import DataError

LARGEST_IN_MEMORY = 256 << 20  # bytes; a larger array is copied to a temporary file and read on demand


def read_npz(path: Path, name: str, asked: Asked = AS_GIVEN) -> Dataset:
    with _opened(path) as (archive, keys):
        splits, truth = {}, _read_truth(archive, keys, path, asked)
        for part, labels in truth.labels.items():
            with about(path, keys[part].images):
                splits[part] = Split(as_images(_read_pixels(archive, keys[part].images)), labels)
    return truth.applied(Dataset(name, splits["train"], splits.get("validation"), splits.get("test")), asked.fitting)


def describe_npz(path: Path, asked: Asked) -> Description:
    with _opened(path) as (archive, keys):
        truth = _read_truth(archive, keys, path, asked)
        return truth.description(image_shape(_stored_shape(archive, keys["train"].images)))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Keys]]]:
    with reading(path, "an .npz file"), zipfile.ZipFile(path) as archive:
        yield archive, find_keys((name[:-4] for name in archive.namelist() if name.endswith(".npy")), path)


def _read_truth(archive: zipfile.ZipFile, keys: dict[str, Keys], path: Path, asked: Asked) -> Truth:
    """Once the labels and the images' headers are known to agree."""
    shapes, counts, labels = {}, {}, {}
    for part, (images_key, labels_key) in keys.items():
        with about(path, images_key):
            stored = _stored_shape(archive, images_key)
            shapes[part], counts[part] = image_shape(stored), stored[0]
            check_shape(shapes[part], shapes["train"])
        with about(path, labels_key):
            labels[part] = _read_array(archive, labels_key)
    return truth_in(path, keys, labels, counts, asked)


def _stored_shape(archive: zipfile.ZipFile, key: str) -> tuple[int, ...]:
    with archive.open(f"{key}.npy") as member:
        return _read_header(member)[0]


def _read_header(member: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    read = npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = read(member)
    if dtype.hasobject:
        raise DataError(
            "it holds pickled Python objects, which could run code; save numbers, or strings with .astype(str)"
        )
    return shape, fortran_order, dtype


def _read_array(archive: zipfile.ZipFile, key: str) -> np.ndarray:
    with archive.open(f"{key}.npy") as member:
        _read_header(member)
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def _read_pixels(archive: zipfile.ZipFile, key: str) -> Images:
    with archive.open(f"{key}.npy") as member:
        shape, fortran_order, dtype = _read_header(member)
        if fortran_order or dtype.kind not in "iuf" or math.prod(shape) * dtype.itemsize <= LARGEST_IN_MEMORY:
            return _read_array(archive, key)
        images = ScratchImages((shape[0], *image_shape(shape)), dtype.newbyteorder("="))
        for chunk in chunks(images):
            rows = np.arange(chunk.start, chunk.stop)
            pixels = np.frombuffer(member.read(len(rows) * math.prod(shape[1:]) * dtype.itemsize), dtype)
            images.write(rows, pixels.reshape(len(rows), *images.shape[1:]))
        return images

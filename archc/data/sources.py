"""From what follows `--data` to a data set."""

import difflib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from archc.data.arrays import format_shape
from archc.data.dataset import Dataset, Description
from archc.data.failures import reading
from archc.data.files.listing import Entry, list_folder
from archc.data.files.readers import BatchOpener, PathName, describe_entries, local_batch, read_entries, read_images
from archc.data.files.table import TABLE_SUFFIXES, list_table
from archc.data.inventory import Inventory
from archc.data.layout import Layout
from archc.data.named import NAMED_SETS, NamedSet
from archc.data.npz import describe_npz, read_npz
from archc.data.preprocessing import DEFAULT_RESIZE, LARGEST_SIDE, Preprocessing
from archc.data.zarr_store import describe_zarr, is_zarr, read_zarr
from archc.errors import DataError

Size = int | tuple[int, int]


def load(
    source: PathName,
    *,
    data_dir: PathName | None = None,
    size: Size | None = None,
    least_side: int = 0,
    resize: str = DEFAULT_RESIZE,
    bit_depth: int | None = None,
    unlabeled: PathName | None = None,
    skip_unreadable: bool = False,
    preprocessing: Preprocessing | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    open_batch: BatchOpener = local_batch,
    **layout: Any,
) -> Dataset:
    """Reads a named data set, an .npz file, a Zarr store, a folder of class folders, or a CSV file of paths and labels.

    `data_dir` holds a named set's files, which are otherwise downloaded. `size` (a side, or a height and a width)
    and `resize` apply to image files, and a fitted model's `preprocessing` takes the place of both. Without
    a size, files that have them keep at least `least_side`² pixels. `bit_depth` is
    that of 16-bit files which declare none, and `encoding` that of a CSV file. `unlabeled` is a folder of further
    images, and takes the place of a named set's own. Decoding keeps to `threads` and to the budget `memory`, as a
    fit does. `open_batch` is how a cluster takes it over.
    """
    sides = _as_sides(size)
    if unlabeled is not None and not Path(unlabeled).exists():
        raise DataError(f"there is no folder {unlabeled} of unlabelled images")
    found = _identify(source, Layout.of(layout).encoding)
    if bit_depth is not None and unlabeled is None and not isinstance(found, list):
        raise DataError(f"--bit-depth applies to image files, but {source} holds arrays")
    match found:
        case NamedSet() as named:
            _check_native_size(named.description, sides, source)
            dataset = named.load(None if data_dir is None else Path(data_dir).expanduser())
        case Path() as archive:
            _check_native_size(_describe_archive(archive), sides, source)
            dataset = (read_zarr if archive.is_dir() else read_npz)(archive, str(source))
        case entries:
            dataset = read_entries(
                str(source),
                entries,
                open_batch([entry.path for entry in entries], threads),
                size=sides,
                least_side=least_side,
                resize=resize,
                preprocessing=preprocessing,
                skip_unreadable=skip_unreadable,
                bit_depth=bit_depth,
                memory=memory,
            )
    dataset = replace(dataset, size_is_given=size is not None)
    if unlabeled is None:
        return dataset
    like_training = dataset.preprocessing or replace(Preprocessing.like(dataset.train.images), resize=resize)
    images, _, skipped = read_images(
        unlabeled, like_training, skip_unreadable, threads, open_batch, bit_depth=bit_depth, memory=memory
    )
    return replace(dataset, unlabeled=images, skipped=dataset.skipped + skipped)


def describe(source: PathName, *, size: Size | None = None, least_side: int = 0, **layout: Any) -> Description:
    """What `load` would give, with no download and no pixel read. For STL-10, `train` is the size of one fold."""
    sides = _as_sides(size)
    match _identify(source, Layout.of(layout).encoding):
        case NamedSet(description=description):
            pass
        case Path() as archive:
            description = _describe_archive(archive)
        case entries:
            description = describe_entries(entries, local_batch([e.path for e in entries], None), sides, least_side)
    _check_native_size(description, sides, source)
    return replace(description, size_is_given=size is not None)


def survey(
    source: PathName, *, data_dir: PathName | None = None, size: Size | None = None, least_side: int = 0, **layout: Any
) -> Inventory:
    """What `load` would read, and what it would pass over."""
    return load(source, data_dir=data_dir, size=size, least_side=least_side, skip_unreadable=True, **layout).inventory


def files_of(source: PathName, **layout: Any) -> list[str]:
    """The files that `load` would read."""
    found = _identify(source, Layout.of(layout).encoding)
    return [entry.path for entry in found] if isinstance(found, list) else []


def _identify(source: PathName, encoding: str | None) -> NamedSet | Path | list[Entry]:
    """A named set, the path of an .npz file or a Zarr store, or the files that a folder or a table lists."""
    if isinstance(source, str):
        for name, named in NAMED_SETS.items():
            if _plain(source) == _plain(name):
                return named
    path = Path(source)
    with reading(path, "a data set"):
        exists = source != "" and path.exists()
    if not exists:
        close = difflib.get_close_matches(str(source).lower(), NAMED_SETS, n=1, cutoff=0.7)
        hint = f"did you mean {close[0]}?" if close else f"the named sets are {', '.join(NAMED_SETS)}"
        raise DataError(f"there is no data set, file or folder called {str(source)!r}; {hint}")
    if path.is_dir():
        return path if is_zarr(path) else list_folder(path)
    if path.suffix.lower() in TABLE_SUFFIXES:
        return list_table(path, encoding)
    if path.suffix.lower() == ".npz":
        return path
    raise DataError(f"{path} is not a folder, an .npz file or a .csv file")


def _describe_archive(path: Path) -> Description:
    return describe_zarr(path) if path.is_dir() else describe_npz(path)


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


def _as_sides(size: Size | None) -> tuple[int, int] | None:
    if size is None:
        return None
    height, width = size if isinstance(size, tuple) else (size, size)
    if not all(isinstance(side, int | np.integer) and 1 <= side <= LARGEST_SIDE for side in (height, width)):
        raise DataError(f"size must be a whole number from 1 to {LARGEST_SIDE}, not {size!r}")
    return int(height), int(width)


def _check_native_size(description: Description, sides: tuple[int, int] | None, source: PathName) -> None:
    native = description.shape[:2]
    if sides not in (None, native):
        raise DataError(f"--size applies to image files, but {source} holds arrays of {format_shape(native)}")

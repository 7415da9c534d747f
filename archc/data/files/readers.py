"""From lists of image files to data sets, and to a model's input."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from archc.data.dataset import Dataset, Description, Split, Unreadable
from archc.data.files import depth
from archc.data.files.listing import Entry, find_images, no_images_error
from archc.data.files.sizing import choose_size
from archc.data.images import Images, subset
from archc.data.preprocessing import DEFAULT_RESIZE, Preprocessing
from archc.errors import DataError

if TYPE_CHECKING:
    from archc.data.files.batch import Batch

PathName = str | PathLike[str]
BatchOpener = Callable[[Sequence[str], int | None], "Batch"]  # from paths and a number of threads


def local_batch(paths: Sequence[str], threads: int | None) -> "Batch":
    from archc.data.files.batch import Batch  # brings in the imaging libraries

    return Batch(paths, threads)


def read_images(
    paths_or_folders: PathName | Iterable[PathName],
    preprocessing: Preprocessing,
    skip_unreadable: bool = False,
    threads: int | None = None,
    open_batch: BatchOpener = local_batch,
    *,
    bit_depth: int | None = None,
    memory: int | str | None = None,
) -> tuple[Images, list[str], tuple[Unreadable, ...]]:
    """The files, and all images below the folders, as a model wants them; their paths; and the files skipped."""
    _check_repeatable(preprocessing)
    sources = [paths_or_folders] if isinstance(paths_or_folders, str | PathLike) else list(paths_or_folders)
    if not sources:
        raise DataError("no image files or folders were given")
    paths = [path for source in sources for path in _expand(Path(source))]
    stated, batch = depth.stated_white(bit_depth), open_batch(paths, threads)
    target = depth.with_stated_depth(preprocessing, batch.declared_whites, stated)
    images = batch.decode(target, depth.undeclared_white(target, stated), memory)
    batch.check(skip_unreadable)
    rows = batch.readable_rows
    depth.check_files(batch, rows, target, stated)
    return subset(images, rows), [paths[row] for row in rows], batch.unreadable


def read_entries(
    name: str,
    entries: Sequence[Entry],
    *,
    size: tuple[int, int] | None,
    least_side: int,
    resize: str,
    preprocessing: Preprocessing | None,
    skip_unreadable: bool,
    threads: int | None,
    open_batch: BatchOpener,
    bit_depth: int | None,
    memory: int | str | None,
) -> Dataset:
    if preprocessing is not None:
        _check_repeatable(preprocessing)
    paths, labels, parts, groups = zip(*entries, strict=True)
    stated, batch = depth.stated_white(bit_depth), open_batch(paths, threads)
    if preprocessing is None:
        target = batch.choose(size or choose_size(batch.headers.values(), least_side), resize, stated)
    else:
        target = depth.with_stated_depth(preprocessing, batch.declared_whites, stated)
    images = batch.decode(target, depth.undeclared_white(target, stated), memory)
    batch.check(skip_unreadable)
    whole = Split(images, np.array(labels), np.array(paths, object), None if groups[0] is None else np.array(groups))
    rows = batch.readable_rows
    part_of_row = np.array(parts)[rows]
    rows_of_part = {part: rows[part_of_row == part] for part in np.unique(part_of_row).tolist()}
    if "train" not in rows_of_part:
        raise DataError(f"none of the training images of {name} can be read")
    if preprocessing is None:
        target = depth.with_training_levels(batch, rows_of_part["train"], target, stated)
    for part_rows in rows_of_part.values():
        depth.check_files(batch, part_rows, target, stated)
    splits = {part: whole.take(part_rows) for part, part_rows in rows_of_part.items()}
    return Dataset(
        name,
        splits["train"],
        splits.get("validation"),
        splits.get("test"),
        preprocessing=preprocessing or target,
        skipped=batch.unreadable,
    )


def describe_entries(entries: Sequence[Entry], size: tuple[int, int] | None, least_side: int) -> Description:
    batch = local_batch([entry.path for entry in entries], threads=None)
    readable = [entries[row] for row in batch.readable_rows]
    labels = [entry.label for entry in readable if entry.part == "train"]
    test_count = sum(entry.part == "test" for entry in readable)
    shape = batch.choose(size or choose_size(batch.headers.values(), least_side), DEFAULT_RESIZE).shape
    pixels = sum(header.height * header.width for header in batch.headers.values())
    return Description(shape, len(set(labels)), len(labels), test_count, file_pixels=pixels)


def _expand(source: Path) -> list[str]:
    if not source.is_dir():
        return [str(source)]
    if paths := find_images(source):
        return paths
    raise no_images_error(source)


def _check_repeatable(preprocessing: Preprocessing) -> None:
    if preprocessing.channels not in (1, 3):
        raise DataError(f"image files give 1 or 3 channels, but the training images have {preprocessing.channels}")
    if preprocessing.white is None:
        raise DataError(
            "image files cannot be brought to the scale of the training arrays, which is none of 0–1, 0–255 "
            "and 0–65535; pass arrays that are prepared in the same way"
        )

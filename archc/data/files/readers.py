"""From lists of image files to data sets, and to a model's input."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from archc.data.dataset import Dataset, Split, Unreadable
from archc.data.files import depth
from archc.data.files.held import Held
from archc.data.files.listing import Entry, find_images, no_images_error
from archc.data.images import Images, subset
from archc.data.preprocessing import Preprocessing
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
    sources = [paths_or_folders] if isinstance(paths_or_folders, str | PathLike) else list(paths_or_folders)
    if not sources:
        raise DataError("no image files or folders were given")
    batch = open_batch([path for source in sources for path in images_at(source)], threads)
    images, rows = read_batch(batch, preprocessing, skip_unreadable, bit_depth, memory), batch.readable_rows
    return subset(images, rows), [batch.paths[row] for row in rows], batch.unreadable


def read_batch(
    batch: "Batch", fitted: Preprocessing, skip_unreadable: bool | None, bit_depth: int | None, memory: int | str | None
) -> Images:
    """An image for each row, as a model wants it."""
    stated = depth.stated_white(bit_depth)
    target = _repeated(fitted, batch, stated)
    images = _decoded(batch, target, stated, skip_unreadable, memory)
    depth.check_files(batch, batch.readable_rows, target, stated)
    return images


def read_for_fit(
    batch: "Batch",
    size: tuple[int, int] | None,
    least_side: int,
    resize: str,
    bit_depth: int | None,
    memory: int | str | None,
) -> tuple[Images, Preprocessing]:
    """All rows are training images, and none may be unreadable."""
    stated = depth.stated_white(bit_depth)
    target = batch.choose(size, least_side, resize, stated)
    images = _decoded(batch, target, stated, None, memory)
    target = depth.with_training_levels(batch, batch.readable_rows, target, stated)
    depth.check_files(batch, batch.readable_rows, target, stated)
    return images, target


def read_entries(
    name: str,
    entries: Sequence[Entry],
    batch: "Batch",
    *,
    size: tuple[int, int] | None,
    least_side: int,
    resize: str,
    preprocessing: Preprocessing | None,
    skip_unreadable: bool,
    bit_depth: int | None,
    memory: int | str | None,
) -> Dataset:
    """`batch` holds the entries' paths."""
    stated = depth.stated_white(bit_depth)
    if preprocessing is None:
        target = batch.choose(size, least_side, resize, stated)
    else:
        target = _repeated(preprocessing, batch, stated)
    images = _decoded(batch, target, stated, skip_unreadable, memory)
    labels, parts = [entry.label for entry in entries], [entry.part for entry in entries]
    whole = Split(images, np.array(labels), np.array(batch.paths, object), groups_of(entries, batch))
    if any(masks := [entry.mask for entry in entries]):
        whole = replace(whole, masks=np.array(masks, object))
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


def groups_of(entries: Sequence[Entry], batch: "Batch") -> np.ndarray | None:
    """Those that the user gave, or else the patients of DICOM files."""
    return batch.patients if entries[0].group is None else np.array([entry.group for entry in entries])


def images_at(path: PathName) -> list[str]:
    """The file itself, or all images below a folder."""
    if isinstance(path, Held):
        return [path]
    source = Path(path)
    if not os.path.isdir(source):  # noqa: PTH112 (`is_dir` raises on a name that is too long)
        return [str(source)]
    if paths := find_images(source):
        return paths
    raise no_images_error(source)


def holds_arrays(batch: "Batch") -> bool:
    return all(header.format == "array" for header in batch.headers.values())


def _repeated(fitted: Preprocessing, batch: "Batch", stated: int | None) -> Preprocessing:
    """What to bring the batch to, so that it is like the images of that fit."""
    if fitted.white is None and not fitted.measured and not holds_arrays(batch):
        raise DataError(
            "image files cannot be brought to the scale of the training arrays, which is none of 0–1, 0–255 "
            "and 0–65535; pass arrays that are prepared in the same way"
        )
    return depth.with_stated_depth(fitted, batch.declared_whites, stated)


def _decoded(
    batch: "Batch", target: Preprocessing, stated: int | None, skip_unreadable: bool | None, memory: int | str | None
) -> Images:
    images = batch.decode(target, depth.undeclared_white(target, stated), memory)
    batch.check(skip_unreadable)
    return images

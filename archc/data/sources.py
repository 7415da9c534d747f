"""From what follows `--data` to a data set."""

import difflib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from archc.data.arrays import format_shape
from archc.data.dataset import Dataset, Description, Split
from archc.data.failures import reading
from archc.data.files.readers import (
    BatchOpener,
    PathName,
    groups_of,
    local_batch,
    read_entries,
    read_images,
)
from archc.data.inventory import FileSizes, Inventory, Origin
from archc.data.layout import Layout
from archc.data.layouts.listings import Listing, archive_of, list_files
from archc.data.named import NAMED_SETS, NamedSet
from archc.data.npz import describe_npz, read_npz
from archc.data.preprocessing import DEFAULT_RESIZE, LARGEST_SIDE, Preprocessing
from archc.data.tasks import VALUE, check_task
from archc.data.truth import Asked, Truth
from archc.data.zarr_store import is_zarr, read_zarr
from archc.errors import DataError, SettingsError
from archc.support.arguments import public

if TYPE_CHECKING:
    from archc.data.files.batch import Batch

Size = int | tuple[int, int]


@dataclass(frozen=True, eq=False)
class Source:
    """Data that has been found. Its files are listed, and their headers read, only once."""

    name: str
    content: NamedSet | Path | Listing = field(repr=False)  # a path is that of an .npz file or a Zarr store
    layout: Layout = field(default_factory=Layout, repr=False)
    _batches: dict[tuple[BatchOpener, int | None], "Batch"] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def files(self) -> list[str]:
        """Those that loading reads."""
        match self.content:
            case Listing(found=found, naming=naming) if not naming.archive:
                return [*found.tables, *(path for entry in found.entries for path in (entry.path, entry.mask) if path)]
            case Listing(naming=naming):
                return [str(naming.archive)]
            case Path() as path:
                return [str(file) for file in (path, *path.rglob("*"))]
        return []

    def asked(self, fitting: bool = True) -> Asked:
        return Asked(self.layout.task, self.layout.target_names, fitting)

    @contextmanager
    def batch(self, open_batch: BatchOpener = local_batch, threads: int | None = None) -> Iterator["Batch"]:
        assert isinstance(self.content, Listing)
        key = open_batch, threads
        with self.content.naming.in_errors():
            if key not in self._batches:
                self._batches[key] = open_batch([entry.path for entry in self.content.found.entries], threads)
            yield self._batches[key]


@public(Layout)
def find(source: Source | PathName, **layout: Any) -> Source:
    """What `load`, `describe` and `survey` start with. They take the result in the place of a path."""
    options = Layout(**layout)
    check_task(options.task)
    if isinstance(source, Source):
        if options.given() or options.encoding:
            raise SettingsError(f"{source} is listed already; give the layout's options to find")
        wanted = replace(source.layout, **{name: value for name, value in layout.items() if value is not None})
        return source if wanted == source.layout else find(source.name, **vars(wanted))
    content = _content_of(source, options)
    if (flags := options.given()) and not isinstance(content, Listing):
        raise DataError(f"{flags[0]} applies to image files, but {source} holds arrays")
    return Source(str(source), content, options)


@public(Layout)
def load(
    source: Source | PathName,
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
    """Reads a named data set, an .npz file, a Zarr store, or a folder, table or archive of image files.

    `data_dir` holds a named set's files, which are otherwise downloaded. `size` (a side, or a height and a width)
    and `resize` apply to image files, and a fitted model's `preprocessing` takes the place of both. Without
    a size, files that have them keep at least `least_side`² pixels. `bit_depth` is
    that of 16-bit files which declare none. `unlabeled` is a folder of further
    images, and takes the place of a named set's own. Decoding keeps to `threads` and to the budget `memory`, as a
    fit does. `open_batch` is how a cluster takes it over. `layout` holds the fields of a `Layout`.
    """
    sides = as_sides(size)
    if unlabeled is not None and not Path(unlabeled).exists():
        raise DataError(f"there is no folder {unlabeled} of unlabelled images")
    source = find(source, **layout)
    if bit_depth is not None and unlabeled is None and not isinstance(source.content, Listing):
        raise DataError(f"--bit-depth applies to image files, but {source} holds arrays")
    asked = source.asked(fitting=preprocessing is None)
    match source.content:
        case NamedSet() as named:
            _check_native_size(named.description, sides, source)
            dataset = named.load(None if data_dir is None else Path(data_dir).expanduser())
            if asked.task not in (None, "classes"):
                truth = Truth.of({part: split.labels for part, split in dataset.splits.items()}, asked)
                dataset = truth.applied(replace(dataset, folds=()), asked.fitting)
        case Path() as archive:
            _check_native_size(_describe_archive(archive, asked), sides, source)
            dataset = (read_zarr if archive.is_dir() else read_npz)(archive, source.name, asked)
        case listing:
            with source.batch(open_batch, threads) as batch:
                dataset = read_entries(
                    source.name,
                    listing.found.entries,
                    batch,
                    size=sides,
                    least_side=least_side,
                    resize=resize,
                    preprocessing=preprocessing,
                    skip_unreadable=skip_unreadable,
                    bit_depth=bit_depth,
                    memory=memory,
                )
            dataset = replace(listing.naming.renamed(dataset), origin=_origin(listing, batch))
            dataset = listing.found.truth(batch.readable_rows, asked.fitting).applied(dataset, asked.fitting)
    dataset = replace(dataset, size_is_given=size is not None)
    if unlabeled is None:
        return dataset
    like_training = dataset.preprocessing or replace(Preprocessing.like(dataset.train.images), resize=resize)
    images, _, skipped = read_images(
        unlabeled, like_training, skip_unreadable, threads, open_batch, bit_depth=bit_depth, memory=memory
    )
    return replace(dataset, unlabeled=images, skipped=dataset.skipped + skipped)


@public(Layout)
def describe(
    source: Source | PathName,
    *,
    size: Size | None = None,
    least_side: int = 0,
    threads: int | None = None,
    **layout: Any,
) -> Description:
    """What `load` would give, with no download and no pixel read. For STL-10, `train` is the size of one fold."""
    sides, source = as_sides(size), find(source, **layout)
    match source.content:
        case NamedSet(description=description):
            task = source.layout.task or "classes"
            names = {"number": (VALUE,), "labels": tuple(map(str, range(description.classes)))}.get(task, ())
            description = replace(description, task=task, target_names=names)
        case Path() as archive:
            description = _describe_archive(archive, source.asked())
        case listing:
            with source.batch(threads=threads) as batch:
                shape = batch.choose(sides, least_side).shape
                pixels = sum(header.height * header.width for header in batch.headers.values())
                description = listing.found.truth(batch.readable_rows).description(shape, file_pixels=pixels)
    _check_native_size(description, sides, source)
    return replace(description, size_is_given=size is not None)


@public(Layout)
def survey(
    source: Source | PathName,
    *,
    data_dir: PathName | None = None,
    size: Size | None = None,
    least_side: int = 0,
    **layout: Any,
) -> Inventory:
    """What `load` would read, and what it would pass over. Of image files, only the headers are read."""
    source = find(source, **layout)
    if not isinstance(listing := source.content, Listing):
        return load(source, data_dir=data_dir, size=size).inventory
    with source.batch() as batch:
        shape = describe(source, size=size, least_side=least_side).shape
    entries, rows = listing.found.entries, batch.readable_rows
    parts, groups = np.array([entry.part for entry in entries])[rows], groups_of(entries, batch)
    if "train" not in parts:
        raise DataError(f"none of the training images of {source} can be read")
    # Images without pixels are enough to count them.
    whole = Split(np.broadcast_to(np.uint8(0), (len(entries), *shape)), np.zeros(len(entries)), groups=groups)
    splits: dict[str, Any] = {part: whole.take(rows[parts == part]) for part in np.unique(parts).tolist()}
    skipped = tuple(map(listing.naming.of_file, batch.unreadable))
    dataset = Dataset(source.name, **splits, skipped=skipped, origin=_origin(listing, batch))
    return listing.found.truth(rows).applied(dataset).inventory


def files_of(source: PathName, **layout: Any) -> list[str]:
    return find(source, **layout).files


def _origin(listing: Listing, batch: "Batch") -> Origin:
    sizes = FileSizes.of((header.height, header.width) for header in batch.headers.values())
    return listing.origin._replace(file_sizes=sizes)


def _content_of(source: PathName, layout: Layout) -> NamedSet | Path | Listing:
    if isinstance(source, str):
        for name, named in NAMED_SETS.items():
            if _plain(source) == _plain(name):
                return named
    path = Path(source)
    with reading(path, "a data set"):
        exists = source != "" and (path.exists() or archive_of(path))
    if not exists:
        close = difflib.get_close_matches(str(source).lower(), NAMED_SETS, n=1, cutoff=0.7)
        hint = f"did you mean {close[0]}?" if close else f"the named sets are {', '.join(NAMED_SETS)}"
        raise DataError(f"there is no data set, file or folder called {str(source)!r}; {hint}")
    holds_arrays = is_zarr(path) if path.is_dir() else path.suffix.lower() == ".npz"
    return path if holds_arrays else list_files(path, layout)


def _describe_archive(path: Path, asked: Asked) -> Description:
    return read_zarr(path, str(path), asked).description if path.is_dir() else describe_npz(path, asked)


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


def as_sides(size: Size | None) -> tuple[int, int] | None:
    if size is None:
        return None
    height, width = size if isinstance(size, tuple) else (size, size)
    if not all(isinstance(side, int | np.integer) and 1 <= side <= LARGEST_SIDE for side in (height, width)):
        raise DataError(f"size must be a whole number from 1 to {LARGEST_SIDE}, not {size!r}")
    return int(height), int(width)


def _check_native_size(description: Description, sides: tuple[int, int] | None, source: Source) -> None:
    native = description.shape[:2]
    if sides not in (None, native):
        raise DataError(f"--size applies to image files, but {source} holds arrays of {format_shape(native)}")
